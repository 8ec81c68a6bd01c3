"""A ramp in a framework's own operations, in the order of src/rules/formulas.hpp."""

import math
from typing import Any

import numpy as np

from ndpad._calls.symbolic import Size, larger
from ndpad._lowering import numbers
from ndpad._lowering.host import Host


class Ramp:
    """From the value with the bytes ``end``, at distance 0, towards each of the cells ``edge``."""

    def __init__(self, host: Host, edge: Any, end: bytes, width: Size) -> None:
        self._host, self._name = host, host.dtype(edge)[0]
        count = 2 if self._name.startswith("complex") else 1
        # The size of the end says whether NumPy works in the array's type or in float64.
        if len(end) in (0, 8 * count):
            self._precision = numbers.wide_float(host, self._name)
            edges = numbers.to_parts(host, edge, self._precision)
            given = np.frombuffer(end or bytes(8 * count)).tolist()
            ends = [numbers.scalar(host, edges[0], each) for each in given]
        else:
            self._precision = numbers.part_type(self._name)
            work = numbers.carrier(self._precision)
            edges = numbers.to_parts(host, edge, work)
            ends = numbers.to_parts(host, host.constant(edge, end), work)
        self._zeros = numbers.hidden_zeros(host, edges[0])
        self._ends = [each - self._zeros for each in ends]
        self._width = self._rounded(numbers.as_array(host, edges[0], larger(host, width, 1)))
        self._width = self._width - self._zeros
        self._rises = [self._rounded(a - b) for a, b in zip(edges, ends, strict=True)]
        if not numbers.is_whole(self._name):
            # This is for two infinities. A finite rise of 0 must keep its derivative.
            is_level = _all([a == b for a, b in zip(edges, ends, strict=True)])
            self._rises = [
                host.where(is_level & (abs(part) == math.inf), 0, rise)
                for part, rise in zip(edges, self._rises, strict=True)
            ]
        self._steps = [self._rounded(each) for each in numbers.divided(self._rises, self._width)]

    def any_flat(self) -> Any:
        """If any line is flat, NumPy divides the distance by the width on all of them."""
        return self._host.any(_all([step == 0 for step in self._steps]))

    def values(self, distances: Any, any_flat: Any) -> Any:
        host = self._host
        along = self._rounded(host.cast(distances, numbers.carrier(self._precision)))
        share = along / self._width if len(self._ends) == 1 else along * (1 / self._width)
        along = host.where(any_flat, self._rounded(share), along)
        slopes = zip(self._rises, self._steps, strict=True)
        parts = [
            self._rounded(along * slope) - self._zeros + end
            for slope, end in zip(
                numbers.crossed([host.where(any_flat, *each) for each in slopes]),
                self._ends,
                strict=True,
            )
        ]
        parts = [host.floor(parts[0])] if "int" in self._name else parts
        return numbers.from_parts(host, parts, self._name)

    def _rounded(self, value: Any) -> Any:
        """A 16-bit float is carried in 32 bits, and rounded after each step."""
        if self._precision not in numbers.HALVES:
            return value
        return self._host.cast(self._host.cast(value, self._precision), "float32")


def _all(conditions: list[Any]) -> Any:
    return conditions[0] if len(conditions) == 1 else conditions[0] & conditions[1]
