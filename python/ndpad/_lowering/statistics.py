"""The statistics of src/rules/statistics.hpp, in a framework's own operations.

Runtimes differ in what their reductions and sorts make of NaN and of -0.0, so none is trusted with
those.
"""

import math
from typing import Any

from ndpad._calls.errors import refusal
from ndpad._calls.symbolic import are_known, is_zero, quotient
from ndpad._lowering import numbers
from ndpad._lowering.ops import Ops, counting

# The square of this count fits in 32 bits.
_MOST_CELLS_IN_INTEGERS = 46340


def statistic(ops: Ops, mode: str, values: Any, axis: int) -> Any:
    """Keep the axis, with size 1."""
    if mode == "mean" or (mode == "median" and is_zero(values.shape[axis])):
        return _mean(ops, values, axis)
    name, is_largest = ops.dtype(values)[0], mode == "maximum"
    keys = _with_sign_flipped(ops, ops.cast(values, numbers.carrier(name)), name)
    if mode == "median" or name.startswith("complex"):
        return _by_rank(ops, mode, keys, axis, name)
    if numbers.is_whole(name):
        return _values(ops, ops.reduce("max" if is_largest else "min", keys, axis), name)
    extreme = _largest(ops, keys, axis) if is_largest else -_largest(ops, -keys, axis)
    return ops.cast(extreme, name)


def _values(ops: Ops, keys: Any, name: str) -> Any:
    return ops.cast(_with_sign_flipped(ops, keys, name), name)


def _with_sign_flipped(ops: Ops, keys: Any, name: str) -> Any:
    """Unsigned numbers that are cast to a signed type of their size keep their order this way."""
    if name not in ("uint32", "uint64"):
        return keys
    return keys + numbers.scalar(ops, keys, -(2 ** (int(name[-2:]) - 1)))


def _largest(ops: Ops, values: Any, axis: int) -> Any:
    # The term that is added is NaN if a value is NaN, and 0.0 if one is 0.0 or more. Otherwise it
    # is -0.0, which changes nothing.
    signs = ops.cast(1 / values > 0, ops.dtype(values)[0]) - 0.5
    marks = ops.reduce("max", ops.where(values != values, math.inf, signs), axis)
    return ops.reduce("max", values, axis) + marks * 0


def _mean(ops: Ops, values: Any, axis: int) -> Any:
    name, cells = ops.dtype(values)[0], values.shape[axis]
    if "int" in name and not ops.has_float64:
        return _mean_in_integers(ops, values, axis)
    parts = numbers.to_parts(ops, values, numbers.wide_float(ops, name))
    if not ops.has_float64 and not is_zero(cells):  # A sum in 32 bits could overflow.
        count = numbers.as_array(ops, parts[0], cells)
        means = [ops.reduce("sum", part, axis) for part in numbers.divided(parts, count)]
        return numbers.from_parts(ops, means, name)
    return _of_sums(ops, [ops.reduce("sum", part, axis) for part in parts], cells, name)


def _of_sums(ops: Ops, sums: list[Any], count: Any, name: str) -> Any:
    zeros = numbers.hidden_zeros(ops, sums[0])
    # NumPy's sums start at 0.0, so that none is -0.0.
    sums = [each + zeros for each in sums]
    means = numbers.divided(sums, numbers.as_array(ops, zeros, count) - zeros)
    return numbers.from_parts(
        ops, [ops.functions.round(means[0])] if "int" in name else means, name
    )


def _mean_in_integers(ops: Ops, values: Any, axis: int) -> Any:
    name, cells = ops.dtype(values)[0], values.shape[axis]
    if name.endswith("64") or not are_known(cells) or cells > _MOST_CELLS_IN_INTEGERS:
        raise refusal(
            TypeError,
            f"a mean or a median from {cells} values of {name} needs float64, which this "
            "device lacks; pad on the CPU, or convert the array to floats",
        )
    values = ops.cast(values, "uint32" if name == "uint32" else "int32")
    # The whole sum could overflow. That of the quotients can only wrap around and back.
    rests = ops.reduce("sum", values % cells, axis)
    below = ops.reduce("sum", values // cells, axis) + rests // cells
    # A half goes to the even neighbour.
    goes_up = 2 * (rests % cells) + below % 2 > cells
    return ops.cast(below + ops.cast(goes_up, ops.dtype(below)[0]), name)


def _by_rank(ops: Ops, mode: str, keys: Any, axis: int, name: str) -> Any:
    if numbers.is_whole(name):
        middles = ops.concatenate(_middles(ops, ops.sort(keys, axis), axis), axis)
        return _mean(ops, _values(ops, middles, name), axis)
    is_nan = keys != keys
    keys = ops.where(is_nan, 0, keys)
    if mode == "median":
        result = _median(ops, ops.sort(keys, axis), axis)
    elif mode == "minimum":
        result = ops.slice(ops.sort(keys, axis), axis, 0, 1)
    else:  # Take the first of the largest, since values that tie can differ in a zero's sign.
        result = ops.negative(ops.slice(ops.sort(ops.negative(keys), axis), axis, 0, 1))
    has_nan = ops.reduce("max", ops.cast(is_nan, "int32"), axis) > 0
    return ops.cast(ops.where(has_nan, math.nan, result), name)


def _middles(ops: Ops, ranked: Any, axis: int) -> list[Any]:
    cells = ranked.shape[axis]
    places = [quotient(ops, each, 2) for each in (cells - 1, cells)]
    if are_known(cells):
        return [ops.slice(ranked, axis, place, 1) for place in places]
    # Compilers cannot tell that such a slice has one cell.
    return [ops.take(ranked, axis, ops.arange(ranked, 1) + place) for place in places]


def _median(ops: Ops, ranked: Any, axis: int) -> Any:
    name, count = ops.dtype(ranked)[0], 2 - ranked.shape[axis] % 2
    lower, upper = _middles(ops, ranked, axis)
    if are_known(count):
        total = lower + upper if count == 2 else upper
    else:  # Doubling a lone middle value could overflow.
        total = ops.where(counting(ops, ranked, axis, 1) + count == 2, lower + upper, upper)
    return _of_sums(ops, numbers.to_parts(ops, total, numbers.part_type(name)), count, name)
