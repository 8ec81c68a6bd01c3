"""A ramp in a framework's own operations, in the order of src/rules/formulas.hpp."""

import math
from typing import Any

import numpy as np

from ndpad._calls.symbolic import Size, larger
from ndpad._lowering import numbers
from ndpad._lowering.ops import Ops


class Ramp:
    """Runs from the end value, whose bytes are ``end``, at distance 0 to each cell of ``edge``."""

    def __init__(self, ops: Ops, edge: Any, end: bytes, width: Size) -> None:
        self._ops, self._name = ops, ops.dtype(edge)[0]
        count = 2 if self._name.startswith("complex") else 1
        # The size of the end says whether NumPy works in the array's type or in float64.
        if len(end) in (0, 8 * count):
            self._precision = numbers.wide_float(ops, self._name)
            edges = numbers.to_parts(ops, edge, self._precision)
            given = np.frombuffer(end or bytes(8 * count)).tolist()
            ends = [numbers.scalar(ops, edges[0], each) for each in given]
        else:
            self._precision = numbers.part_type(self._name)
            work = numbers.carrier(self._precision)
            edges = numbers.to_parts(ops, edge, work)
            ends = numbers.to_parts(ops, ops.constant(edge, end), work)
        self._zeros = numbers.hidden_zeros(ops, edges[0])
        self._ends = [each - self._zeros for each in ends]
        self._width = self._rounded(numbers.as_array(ops, edges[0], larger(ops, width, 1)))
        self._width = self._width - self._zeros
        self._rises = [self._rounded(a - b) for a, b in zip(edges, ends, strict=True)]
        if not numbers.is_whole(self._name):
            # Two equal infinities rise by 0, not NaN. A finite rise must keep its derivative.
            is_level = _all([a == b for a, b in zip(edges, ends, strict=True)])
            self._rises = [
                ops.where(is_level & (abs(part) == math.inf), 0, rise)
                for part, rise in zip(edges, self._rises, strict=True)
            ]
        self._steps = [self._rounded(each) for each in numbers.divided(self._rises, self._width)]

    def any_flat(self) -> Any:
        """If any line is flat, NumPy divides the distance by the width on all of them."""
        return self._ops.any(_all([step == 0 for step in self._steps]))

    def values(self, distances: Any, any_flat: Any) -> Any:
        ops = self._ops
        along = self._rounded(ops.cast(distances, numbers.carrier(self._precision)))
        fraction = along / self._width if len(self._ends) == 1 else along * (1 / self._width)
        along = ops.where(any_flat, self._rounded(fraction), along)
        slopes = zip(self._rises, self._steps, strict=True)
        parts = [
            self._rounded(along * slope) - self._zeros + end
            for slope, end in zip(
                numbers.crossed([ops.where(any_flat, *each) for each in slopes]),
                self._ends,
                strict=True,
            )
        ]
        parts = [ops.functions.floor(parts[0])] if "int" in self._name else parts
        return numbers.from_parts(ops, parts, self._name)

    def _rounded(self, value: Any) -> Any:
        """A 16-bit float is carried in 32 bits, and rounded after each step."""
        if self._precision not in numbers.HALVES:
            return value
        return self._ops.cast(self._ops.cast(value, self._precision), "float32")


def _all(conditions: list[Any]) -> Any:
    return conditions[0] if len(conditions) == 1 else conditions[0] & conditions[1]
