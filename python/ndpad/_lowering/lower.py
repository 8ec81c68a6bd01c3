"""A pad or its gradient in a framework's own operations, for memory that our kernels can't reach.

The number of operations does not grow with the widths, and an index or a weight is never longer
than one border.
"""

from typing import Any

from ndpad._calls.errors import refusal
from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import are_known, result_shape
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
    gaps = padding.rules.gaps
    if operation == "pad":
        if not host.has_float64 and "int" in dtype[0] and padding.has_ramp():
            raise refusal(
                TypeError,
                f"mode 'linear_ramp' on {dtype[0]} needs float64, which this device lacks; "
                "pad on the CPU, or convert the array to floats",
            )
        waiting = [
            each for each in margins(host, dtype, array.shape, padding) if not are_known(each)
        ]
        array = host.checked(array, waiting) if waiting else array
        for axis, gap in gaps.items():
            array = spread_axis(host, array, padding, axis, gap)
        flats = find_flats(host, array, padding) if padding.has_ramp() else None
        array, padding = trimmed(host, array, padding)
        for axis, turn in axis_turns(padding):
            array = pad_axis(host, array, turn, axis, flats)
        return array

    turns = axis_turns(padding)
    flats = find_flats(host, primal, padding) if primal is not None and padding.has_ramp() else None
    values = []
    for axis, turn in turns:
        values.append(primal)
        if any(
            rule.selects_by_value
            for _, later in turns[len(values) :]
            for rule in later.shown_rules()
        ):
            primal = pad_axis(host, primal, turn, axis, flats)
    adds = any(rule.reads_input for rule in padding.shown_rules())
    # As in the kernels, 16-bit floats are rounded once.
    widens = adds and carrier(dtype[0]) != dtype[0]
    grad = host.cast(array, carrier(dtype[0])) if widens else array
    for axis, turn in reversed(turns):
        grad = fold_axis(host, grad, turn, axis, values.pop())
    for axis, gap in gaps.items():
        grad = gather_axis(host, grad, axis, gap)
    return host.cast(grad, dtype[0]) if widens else grad


def rounds_to_integers(name: str, padding: Padding) -> bool:
    """If so, a last bit that differs from float64's can cost a whole unit."""
    rounding = ("linear_ramp", "mean", "median")
    return is_whole(name) and any(rule.mode in rounding for rule in padding.shown_rules())
