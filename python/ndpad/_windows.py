"""``ndpad.windows``, ``add_windows`` and ``shift``."""

from typing import Any

from ndpad._calls.errors import REFUSALS, refusal, rename
from ndpad._calls.types import Mode
from ndpad._calls.windows import WindowRequest, last_size, result_axis, unsized_request
from ndpad._fronts.front import Front
from ndpad._fronts.lookup import front_for


def windows(
    array: Any,
    starts: Any,
    size: Any,
    mode: Mode = "constant",
    *,
    axes: Any = None,
    batch_axis: int | None = None,
    out: Any = None,
    return_mask: bool = False,
    **options: Any,
) -> Any:
    """Cut windows from an array that is extended without end, with no padded copy.

    Parameters
    ----------
    array
        An array of any framework that ``pad`` takes, or one that can only be sliced.
    starts
        Integers of shape ``(..., len(size))``: where each window begins. They may lie outside.
    size
        The window's size on each of ``axes``, or one size for them all.
    mode
        As in ``pad``, but only a mode that copies.
    axes
        The axes that the windows move along. By default the last ones.
    batch_axis
        An axis whose item ``i`` gives the windows of ``starts[i]``.
    out
        An array to write to, with the result's shape and the input's dtype.
    return_mask
        Whether to add a boolean array that is true where a window lies inside the array. It has
        the axes that count the windows, and then ``axes`` alone.
    **options
        ``constant_values``, ``fill``, ``channel_axis`` and ``lon_axis``, as in ``pad``. The
        channels are left out of the default ``axes``.

    Returns
    -------
    An array with the axes of ``starts`` but the last, and then the array's but ``batch_axis``.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.windows([1, 2, 3, 4, 5], [[-2], [3]], 4, "reflect")
    array([[3, 2, 1, 2],
           [4, 5, 4, 3]])
    """
    front = front_for(array)
    if front.is_recording((array, starts)):
        keywords = {"axes": axes, "batch_axis": batch_axis, "out": out, "return_mask": return_mask}
        return front.record(windows, array, starts, size=size, mode=mode, **keywords, **options)
    try:
        array = front.window_source(array)
        starts = front.window_starts(starts, array, "starts")
        sizes = _listed(size)
        if sizes is not None and starts.ndim == 1 and starts.shape[0] == 0:
            starts = starts.reshape(0, len(sizes))  # An empty list cannot tell its last axis.
        count = len(sizes) if sizes is not None else _count_of_one(axes, starts.shape)
        request = unsized_request(len(array.shape), count, axes, batch_axis, mode, options)
        request = WindowRequest(sizes or (size,) * len(request.axes), *request[1:])
        result = front.windows(array, starts, request, out)
        return (result, _mask(front, array, starts, request)) if return_mask else result
    except REFUSALS as error:
        rename(error, "windows")
        raise


def add_windows(
    target: Any,
    values: Any,
    starts: Any,
    mode: Mode = "constant",
    *,
    axes: Any = None,
    batch_axis: int | None = None,
    weights: Any = None,
    **options: Any,
) -> Any:
    """Add windows into an array: the exact adjoint of ``windows``.

    Each value goes to the cell that ``windows`` would read for it. So ``constant`` drops what
    overhangs, and a mirror folds it back. Sums have a fixed order, and 16-bit floats add in
    float32.

    Parameters
    ----------
    target
        The array to add to, in place.
    values
        The windows, in the shape that ``windows`` gives them.
    starts
        As in ``windows``.
    mode
        As in ``windows``.
    axes
        As in ``windows``.
    batch_axis
        As in ``windows``.
    weights
        Real numbers in the shape of a window's size, by which each window is multiplied.
    **options
        ``channel_axis`` and ``lon_axis``, as in ``windows``. Fills are taken, and have no effect.

    Returns
    -------
    ``target``, or for JAX and MLX a new array.

    Examples
    --------
    >>> import numpy as np, ndpad
    >>> ndpad.add_windows(np.zeros(4, int), [[1, 1, 1], [10, 10, 10]], [[-1], [1]], "reflect")
    array([ 1, 12, 10, 10])
    """
    front = front_for(target)
    if front.is_recording((target, values, starts)):
        keywords = {"mode": mode, "axes": axes, "batch_axis": batch_axis}
        arrays = (target, values, starts)
        return front.record(add_windows, *arrays, weights=weights, **keywords, **options)
    try:
        values, weights = front.window_addends(target, values, weights)
        starts = front.window_starts(starts, target, "starts")
        count, leading = last_size(starts.shape), starts.ndim - 1
        request = unsized_request(target.ndim, count, axes, batch_axis, mode, options)
        rank = leading + target.ndim - (batch_axis is not None)
        if values.ndim != rank:
            shapes = f"{tuple(values.shape)}, but with starts of shape {tuple(starts.shape)}"
            raise refusal(ValueError, f"values has shape {shapes} the windows have {rank} axes")
        size = tuple(values.shape[result_axis(request, leading, axis)] for axis in request.axes)
        return front.add_windows(target, values, starts, weights, WindowRequest(size, *request[1:]))
    except REFUSALS as error:
        rename(error, "add_windows")
        raise


def shift(
    array: Any,
    shifts: Any,
    mode: Mode = "constant",
    *,
    axes: Any = None,
    batch_axis: int | None = None,
    **options: Any,
) -> Any:
    """Move an array as ``numpy.roll`` does, with any boundary.

    Parameters
    ----------
    array
        As in ``windows``.
    shifts
        An integer for each of ``axes``, or with ``batch_axis`` a row of them for each item. One
        number serves all the ``axes`` that are named.
    mode
        What fills the cells that are left free: as in ``windows``.
    axes
        The axes to move along. By default the last ones.
    batch_axis
        An axis whose item ``i`` moves by ``shifts[i]``.
    **options
        Those of ``windows``.

    Returns
    -------
    A new array of the same shape.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.shift([[1, 2, 3], [4, 5, 6]], [[1], [-2]], "edge", batch_axis=0)
    array([[1, 1, 2],
           [6, 6, 6]])
    """
    front = front_for(array)
    if front.is_recording((array, shifts)):
        keywords = {"mode": mode, "axes": axes, "batch_axis": batch_axis}
        return front.record(shift, array, shifts, **keywords, **options)
    try:
        array = front.window_source(array)
        shifts = front.window_starts(shifts, array, "shifts")
        if shifts.ndim == 0 and batch_axis is None and (axes is not None or len(array.shape) == 1):
            shifts = shifts.reshape(1)[[0] * len(_listed(axes) or (axes,)),]
        if shifts.ndim != 1 + (batch_axis is not None):
            form = "(axes,)" if batch_axis is None else "(items, axes)"
            message = f"shifts has shape {tuple(shifts.shape)}, but it must have the form {form}"
            raise refusal(ValueError, message)
        request = unsized_request(
            len(array.shape), int(shifts.shape[-1]), axes, batch_axis, mode, options
        )
        request = WindowRequest(tuple(array.shape[axis] for axis in request.axes), *request[1:])
        result = front.windows(array, front.negated(shifts), request, None)
        if request.batch_axis:
            return front.functions.moveaxis(result, 0, request.batch_axis)
        return result
    except REFUSALS as error:
        rename(error, "shift")
        raise


def _listed(size: Any) -> tuple[Any, ...] | None:
    """Return None for a single value."""
    if isinstance(size, tuple | list | range):
        return tuple(size)
    return tuple(size.tolist()) if getattr(size, "ndim", 0) else None


def _count_of_one(axes: Any, starts_shape: tuple[int, ...]) -> int | None:
    return last_size(starts_shape) if axes is None else None


def _mask(front: Front, array: Any, starts: Any, request: WindowRequest) -> Any:
    """The windows of an array of trues, which takes no memory."""
    in_order = sorted(request.axes)
    trues = front.trues_along(array, in_order)
    axes = tuple(map(in_order.index, request.axes))
    return front.windows(
        trues, starts, WindowRequest(request.size, axes, None, "constant", {}), None
    )
