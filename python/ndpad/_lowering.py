"""A pad or its gradient in a framework's own operations, for memory that our kernels can't reach.

The number of operations does not grow with the widths, and an index or a weight is never longer
than one border.
"""

from typing import Any

from ndpad._fronts import Operation
from ndpad._host import Host
from ndpad._lowered_borders import pad_axis
from ndpad._lowered_folds import fold_axis
from ndpad._padding import Padding
from ndpad._symbolic import is_zero, may_be_positive, result_shape


def lower(host: Host, operation: Operation, array: Any, padding: Padding, primal: Any) -> Any:
    """Check the request and carry it out. If all widths are 0, the result is ``array`` itself."""
    dtype = host.dtype(array)
    result_shape(operation, dtype, array.shape, padding, None if primal is None else primal.shape)
    axes = _axes_in_turn(padding)
    if operation == "pad":
        for axis in axes:
            array = pad_axis(host, array, padding, axis)
        return array

    values = {}
    for axis in axes:
        values[axis] = primal
        if any(not _sides(padding, later).is_linear for later in axes[len(values) :]):
            primal = pad_axis(host, primal, padding, axis)
    adds = any(word not in ("constant", "empty") for word in padding.without_fills().rules.split())
    # As in the kernels, 16-bit floats are rounded once.
    widens = bool(axes) and adds and dtype[0] in ("float16", "bfloat16")
    grad = host.cast(array, "float32") if widens else array
    for axis in reversed(axes):
        grad = fold_axis(host, grad, padding, axis, values[axis])
    return host.cast(grad, dtype[0]) if widens else grad


def _axes_in_turn(padding: Padding) -> list[int]:
    """Axes that only crop go first to save work, unless a ramp's rounding needs their lines."""
    crops: list[int] = []
    grows: list[int] = []
    for axis in range(len(padding.widths) // 2):
        widths = padding.of_axis(axis)[0]
        if not all(map(is_zero, widths)):
            (grows if any(map(may_be_positive, widths)) else crops).append(axis)
    return grows + crops if "linear_ramp" in padding.rules else crops + grows


def _sides(padding: Padding, axis: int) -> Padding:
    """The sides of one axis that may have a border."""
    sides = [side for side in zip(*padding.of_axis(axis), strict=True) if may_be_positive(side[0])]
    return Padding(tuple(width for width, _ in sides), " ".join(word for _, word in sides))
