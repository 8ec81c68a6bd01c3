"""A pad or its gradient in a framework's own operations, for memory that our kernels can't reach.

The number of operations does not grow with the widths, and an index or a weight is never longer
than one border.
"""

from typing import Any

from ndpad._calls.padding import Padding, read_rule, selects_by_value
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import are_known, may_be_positive, result_shape
from ndpad._lowering.borders import pad_axis, spread_axis
from ndpad._lowering.checks import margins
from ndpad._lowering.crops import find_flats, trimmed
from ndpad._lowering.folds import fold_axis, gather_axis
from ndpad._lowering.host import Host
from ndpad._lowering.numbers import carrier, is_whole
from ndpad._lowering.turns import axis_turns


def lower(host: Host, operation: Operation, array: Any, padding: Padding, primal: Any) -> Any:
    """Check the request and carry it out. If all widths are 0, the result is ``array`` itself."""
    dtype = host.dtype(array)
    result_shape(operation, dtype, array.shape, padding, None if primal is None else primal.shape)
    gaps = padding.gaps()
    if operation == "pad":
        if not host.has_float64 and "int" in dtype[0] and has_ramp(padding):
            raise TypeError(
                f"pad: mode 'linear_ramp' on {dtype[0]} needs float64, which this device lacks; "
                "pad on the CPU, or convert the array to floats"
            )
        waiting = [
            each for each in margins(host, dtype, array.shape, padding) if not are_known(each)
        ]
        array = host.checked(array, waiting) if waiting else array
        for axis, gap in gaps.items():
            array = spread_axis(host, array, padding, axis, gap)
        flats = find_flats(host, array, padding) if has_ramp(padding) else None
        array, padding = trimmed(host, array, padding)
        for axis, turn in axis_turns(padding):
            array = pad_axis(host, array, turn, axis, flats)
        return array

    turns = axis_turns(padding)
    flats = find_flats(host, primal, padding) if primal is not None and has_ramp(padding) else None
    values = []
    for axis, turn in turns:
        values.append(primal)
        if any(_selects(*later) for later in turns[len(values) :]):
            primal = pad_axis(host, primal, turn, axis, flats)
    adds = any(word not in ("constant", "empty") for turn in turns for word in _shown_words(*turn))
    # As in the kernels, 16-bit floats are rounded once.
    widens = adds and carrier(dtype[0]) != dtype[0]
    grad = host.cast(array, carrier(dtype[0])) if widens else array
    for axis, turn in reversed(turns):
        grad = fold_axis(host, grad, turn, axis, values.pop())
    for axis, gap in gaps.items():
        grad = gather_axis(host, grad, axis, gap)
    return host.cast(grad, dtype[0]) if widens else grad


def has_ramp(padding: Padding) -> bool:
    """If so, the last bit of one line of the result can depend on all the others."""
    return "linear_ramp" in _shown_modes(padding)


def rounds_to_integers(name: str, padding: Padding) -> bool:
    """If so, a last bit that differs from float64's can cost a whole unit."""
    return is_whole(name) and bool(_shown_modes(padding) & {"linear_ramp", "mean", "median"})


def _shown_modes(padding: Padding) -> set[str]:
    axes = range(len(padding.widths) // 2)
    return {read_rule(word).mode for axis in axes for word in _shown_words(axis, padding)}


def _shown_words(axis: int, padding: Padding) -> list[str]:
    sides = zip(*padding.without_fills().of_axis(axis), strict=True)
    return [word for width, word in sides if may_be_positive(width)]


def _selects(axis: int, padding: Padding) -> bool:
    return any(map(selects_by_value, _shown_words(axis, padding)))
