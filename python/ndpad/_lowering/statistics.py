"""The statistics of src/rules/statistics.hpp, in a framework's own operations.

Runtimes differ in what their reductions and sorts make of NaN and of -0.0, so none is trusted with
those.
"""

import math
from typing import Any

from ndpad._calls.symbolic import are_known, is_zero, quotient
from ndpad._lowering import numbers
from ndpad._lowering.host import Host, counting

# The square of this count fits in 32 bits.
_MOST_CELLS_IN_INTEGERS = 46340


def statistic(host: Host, mode: str, values: Any, axis: int) -> Any:
    """Keep the axis, with size 1."""
    if mode == "mean" or (mode == "median" and is_zero(values.shape[axis])):
        return _mean(host, values, axis)
    name, is_largest = host.dtype(values)[0], mode == "maximum"
    keys = _with_sign_flipped(host, host.cast(values, numbers.carrier(name)), name)
    if mode == "median" or name.startswith("complex"):
        return _by_rank(host, mode, keys, axis, name)
    if numbers.is_whole(name):
        return _values(host, host.reduce("max" if is_largest else "min", keys, axis), name)
    extreme = _largest(host, keys, axis) if is_largest else -_largest(host, -keys, axis)
    return host.cast(extreme, name)


def _values(host: Host, keys: Any, name: str) -> Any:
    return host.cast(_with_sign_flipped(host, keys, name), name)


def _with_sign_flipped(host: Host, keys: Any, name: str) -> Any:
    """Keeps the order of the unsigned types that fill their signed carrier."""
    if name not in ("uint32", "uint64"):
        return keys
    return keys + numbers.scalar(host, keys, -(2 ** (int(name[-2:]) - 1)))


def _largest(host: Host, values: Any, axis: int) -> Any:
    # Times 0, the largest mark is NaN if a value is, 0.0 if a value is, and else harmless: -0.0.
    signs = host.cast(1 / values > 0, host.dtype(values)[0]) - 0.5
    marks = host.reduce("max", host.where(values != values, math.inf, signs), axis)
    return host.reduce("max", values, axis) + marks * 0


def _mean(host: Host, values: Any, axis: int) -> Any:
    name, cells = host.dtype(values)[0], values.shape[axis]
    if "int" in name and not host.has_float64:
        return _mean_in_integers(host, values, axis)
    parts = numbers.to_parts(host, values, numbers.wide_float(host, name))
    if not host.has_float64 and not is_zero(cells):  # A sum in 32 bits could overflow.
        count = numbers.as_array(host, parts[0], cells)
        means = [host.reduce("sum", part, axis) for part in numbers.divided(parts, count)]
        return numbers.from_parts(host, means, name)
    return _of_sums(host, [host.reduce("sum", part, axis) for part in parts], cells, name)


def _of_sums(host: Host, sums: list[Any], count: Any, name: str) -> Any:
    zeros = numbers.hidden_zeros(host, sums[0])
    # NumPy's sums start at 0.0, so that none is -0.0.
    sums = [each + zeros for each in sums]
    means = numbers.divided(sums, numbers.as_array(host, zeros, count) - zeros)
    return numbers.from_parts(host, [host.round(means[0])] if "int" in name else means, name)


def _mean_in_integers(host: Host, values: Any, axis: int) -> Any:
    name, cells = host.dtype(values)[0], values.shape[axis]
    if name.endswith("64") or not are_known(cells) or cells > _MOST_CELLS_IN_INTEGERS:
        raise TypeError(
            f"pad: a mean or a median from {cells} values of {name} needs float64, which this "
            "device lacks; pad on the CPU, or convert the array to floats"
        )
    values = host.cast(values, "uint32" if name == "uint32" else "int32")
    # The whole sum could overflow. That of the quotients can only wrap around and back.
    rests = host.reduce("sum", values % cells, axis)
    below = host.reduce("sum", values // cells, axis) + rests // cells
    # A half goes to the even neighbour.
    goes_up = 2 * (rests % cells) + below % 2 > cells
    return host.cast(below + host.cast(goes_up, host.dtype(below)[0]), name)


def _by_rank(host: Host, mode: str, keys: Any, axis: int, name: str) -> Any:
    if numbers.is_whole(name):
        middles = host.concatenate(_middles(host, host.sort(keys, axis), axis), axis)
        return _mean(host, _values(host, middles, name), axis)
    is_nan = keys != keys
    keys = host.where(is_nan, 0, keys)
    if mode == "median":
        result = _median(host, host.sort(keys, axis), axis)
    elif mode == "minimum":
        result = host.slice(host.sort(keys, axis), axis, 0, 1)
    else:  # The first of those that tie, which can differ in the signs of their zeros.
        result = host.negative(host.slice(host.sort(host.negative(keys), axis), axis, 0, 1))
    has_nan = host.reduce("max", host.cast(is_nan, "int32"), axis) > 0
    return host.cast(host.where(has_nan, math.nan, result), name)


def _middles(host: Host, ranked: Any, axis: int) -> list[Any]:
    cells = ranked.shape[axis]
    places = [quotient(host, each, 2) for each in (cells - 1, cells)]
    if are_known(cells):
        return [host.slice(ranked, axis, place, 1) for place in places]
    # Compilers cannot tell that such a slice has one cell.
    return [host.take(ranked, axis, host.arange(ranked, 1) + place) for place in places]


def _median(host: Host, ranked: Any, axis: int) -> Any:
    name, count = host.dtype(ranked)[0], 2 - ranked.shape[axis] % 2
    lower, upper = _middles(host, ranked, axis)
    if are_known(count):
        total = lower + upper if count == 2 else upper
    else:  # Doubling a lone middle value could overflow.
        total = host.where(counting(host, ranked, axis, 1) + count == 2, lower + upper, upper)
    return _of_sums(host, numbers.to_parts(host, total, numbers.part_type(name)), count, name)
