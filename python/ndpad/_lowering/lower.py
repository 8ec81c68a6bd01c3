"""A pad or its gradient in a framework's own operations, for memory that our kernels can't reach.

The number of operations does not grow with the widths, and an index or a weight is never longer
than one border.
"""

from typing import Any

from ndpad._calls.padding import Padding, selects_by_value
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import may_be_positive, result_shape
from ndpad._lowering.borders import pad_axis, spread_axis
from ndpad._lowering.folds import fold_axis, gather_axis
from ndpad._lowering.host import Host
from ndpad._lowering.turns import axis_turns


def lower(host: Host, operation: Operation, array: Any, padding: Padding, primal: Any) -> Any:
    """Check the request and carry it out. If all widths are 0, the result is ``array`` itself."""
    dtype = host.dtype(array)
    result_shape(operation, dtype, array.shape, padding, None if primal is None else primal.shape)
    gaps = padding.gaps()
    turns = axis_turns(padding)
    if operation == "pad":
        for axis, gap in gaps.items():
            array = spread_axis(host, array, padding, axis, gap)
        for axis, turn in turns:
            array = pad_axis(host, array, turn, axis)
        return array

    values = []
    for axis, turn in turns:
        values.append(primal)
        if any(_selects(*later) for later in turns[len(values) :]):
            primal = pad_axis(host, primal, turn, axis)
    adds = any(word not in ("constant", "empty") for turn in turns for word in _shown_words(*turn))
    # As in the kernels, 16-bit floats are rounded once.
    widens = adds and dtype[0] in ("float16", "bfloat16")
    grad = host.cast(array, "float32") if widens else array
    for axis, turn in reversed(turns):
        grad = fold_axis(host, grad, turn, axis, values.pop())
    for axis, gap in gaps.items():
        grad = gather_axis(host, grad, axis, gap)
    return host.cast(grad, dtype[0]) if widens else grad


def _shown_words(axis: int, padding: Padding) -> list[str]:
    sides = zip(*padding.without_fills().of_axis(axis), strict=True)
    return [word for width, word in sides if may_be_positive(width)]


def _selects(axis: int, padding: Padding) -> bool:
    return any(map(selects_by_value, _shown_words(axis, padding)))
