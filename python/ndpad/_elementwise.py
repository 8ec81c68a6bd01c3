"""Padding that needs Python's or NumPy's own arithmetic on the elements.

That is: a function as the mode, variable-width strings, and the computing modes on objects,
times and arrays with masked cells.
"""

from typing import Any

import numpy as np

from ndpad import _core
from ndpad._fills import as_cell, ramp_dtype
from ndpad._types import Array, Call, PadFunction, Side, Sides

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}


def pad_with_function(array: Array, sides: Sides, function: PadFunction, call: Call) -> Array:
    padded, body = _embed(array, sides, call)
    padded[...] = as_cell(0, array.dtype)
    _part(padded, body)[...] = array
    for axis, (before, after) in enumerate(sides):
        widths = (np.intp(max(before.width, 0)), np.intp(max(after.width, 0)))
        lines = np.moveaxis(padded, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            function(lines[index], widths, axis, call.options)
    return _crop(padded, sides)


def pad_elementwise(array: Array, sides: Sides, call: Call) -> Array:
    padded, body = _embed(array, sides, call)
    _part(padded, body)[...] = array
    for axis, (before, after) in enumerate(sides):
        # Later axes own the corners, so their borders are left out for now.
        lines = np.moveaxis(_part(padded, body[axis + 1 :]), axis, 0)
        inner = lines[body[axis]]
        for side, source, border in (
            (before, inner[::-1], lines[: body[axis].start][::-1]),
            (after, inner, lines[body[axis].stop :]),
        ):
            try:
                if side is after and _repeats(before, after, len(inner)):
                    border[...] = lines[:1]
                else:
                    _extend(source, border, side, call)
            except TypeError as error:
                if call.as_numpy or str(error).startswith("pad:"):
                    raise
                message = f"pad: mode '{side.mode}' cannot compute with {array.dtype} elements"
                raise TypeError(message) from error
    return _crop(padded, sides)


def _part(array: Any, last_axes: list[slice]) -> Any:
    """A view, even of a 0-d array."""
    return array[(..., *last_axes)]


def _embed(array: Array, sides: Sides, call: Call) -> tuple[Array, list[slice]]:
    """Allocate for the positive widths, and say where the input goes."""
    body, shape = [], []
    for size, (before, after) in zip(array.shape, sides, strict=True):
        start = max(before.width, 0)
        body.append(slice(start, start + size))
        shape.append(start + size + max(after.width, 0))
    padded = np.empty_like(array, shape=shape, order=call.order.strip().upper(), subok=False)
    if isinstance(array, np.ma.MaskedArray):
        padded = np.ma.MaskedArray(padded, False)
    return padded, body


def _crop(padded: Array, sides: Sides) -> Array:
    crop = [
        slice(max(-before.width, 0), size + min(after.width, 0))
        for size, (before, after) in zip(padded.shape, sides, strict=True)
    ]
    cropped = _part(padded, crop)
    return padded if cropped.shape == padded.shape else cropped.copy(order="K")


def _repeats(before: Side, after: Side, size: int) -> bool:
    """Whether both sides are the same statistic of the whole axis."""
    is_whole = min(before.stat_length, after.stat_length) >= size
    return before.width > 0 and before.mode == after.mode and after.mode in _STATISTICS and is_whole


def _extend(inner: Array, border: Array, side: Side, call: Call) -> None:
    """Write the border that follows ``inner`` on the first axis.

    A border of no width is computed too, so that a dtype which the mode cannot take is refused.
    """
    if side.mode == "constant" and border.size > 0:
        is_masked = side.value is np.ma.masked and isinstance(border, np.ma.MaskedArray)
        border[...] = np.ma.masked if is_masked else as_cell(side.value, border.dtype)
    elif side.mode in ("constant", "empty") or inner.size == 0:
        return
    elif side.mode == "linear_ramp":
        border[::-1] = _ramp(inner[-1:], len(border), side.value, call)
    elif side.mode in _STATISTICS:
        window = inner[len(inner) - min(side.stat_length, len(inner)) :]
        border[...] = _statistic(window if window.strides[0] > 0 else window[::-1], side.mode)
    elif side.odd and len(inner) > 1:
        _turn_over(inner, border, shared=int(side.mode == "reflect"))
    else:
        size = len(inner)
        border[...] = inner[
            _core.pad(np.arange(size), (-size, len(border)), side.mode, {}, None, "C", False)
        ]


def _ramp(edge: Array, width: int, end: Any, call: Call) -> Array:
    if not call.as_numpy:
        as_cell(end, edge.dtype)
    start = np.asarray(end, ramp_dtype(edge.dtype, call.options.get("end_values", 0)))
    stop = np.ma.filled(edge, end)[0, ...]
    ramp: Array = np.linspace(start, stop, width, endpoint=False, dtype=edge.dtype)
    if isinstance(edge, np.ma.MaskedArray):
        return np.ma.MaskedArray(ramp, np.broadcast_to(edge.mask, ramp.shape))
    return ramp


def _statistic(window: Any, mode: str) -> Any:
    if len(window) == 0 and window.dtype.kind not in "fc":
        raise ValueError(
            f"pad: stat_length 0 makes the {mode} NaN, which {window.dtype} cannot hold"
        )
    if not isinstance(window, np.ma.MaskedArray):
        values = getattr(np, _STATISTICS[mode])(window, axis=0, keepdims=True)
    elif mode == "mean":
        # numpy.ma's own mean sums in the elements' type, and masks results that are not finite.
        wide = (
            window.dtype if window.dtype.kind in "mO" else np.result_type(window.dtype, np.float64)
        )
        counts = window.count(axis=0, keepdims=True)
        sums = window.filled(0).sum(axis=0, dtype=wide.type, keepdims=True)
        values = np.ma.MaskedArray(sums / np.maximum(counts, 1), counts == 0)
    else:
        values = getattr(np.ma, _STATISTICS[mode])(window, axis=0, keepdims=True)
    return values.round() if window.dtype.kind in "iu" else values


def _turn_over(image: Array, border: Array, shared: int) -> None:
    """Odd reflection: each image is the one before it, turned about its last cell."""
    lap = len(image) - shared
    for start in range(0, len(border), lap):
        image = 2 * image[-1:] - image[::-1][: shared + len(border) - start]
        border[start : start + lap] = image[shared:]
