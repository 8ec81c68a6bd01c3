"""Padding that needs Python's or NumPy's own arithmetic on the elements.

That is: a function as the mode, variable-width strings, and the computing modes on objects,
times and arrays with masked cells.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.padding import Parsed, Side
from ndpad._calls.types import Array, Order
from ndpad._core import Family
from ndpad._numpy.arithmetic import (
    Ramp,
    cast,
    has_kernels,
    negate,
    negated_cells,
    statistic,
    wall_cells,
    write_odd_images,
)
from ndpad._numpy.fills import as_cell, ramp_dtype


class _Axis(NamedTuple):
    """An axis that holds all of the input, and what the result shows of the borders."""

    size: int
    body: slice
    shown: slice
    hidden: tuple[int, int]  # The cells that a crop takes from each border, next to the input.


def pad_with_function(array: Array, parsed: Parsed, out: Array | None = None) -> Array:
    """``out`` may be given only for a pad without a crop."""
    axes = _lay_out(array, parsed, whole_borders=True)
    padded = new_like(array, [axis.size for axis in axes], parsed.order) if out is None else out
    padded[...] = as_cell(0, array.dtype)
    _part(padded, [axis.body for axis in axes])[...] = array
    for axis, (before, after) in enumerate(parsed.sides):
        widths = (np.intp(max(before.width, 0)), np.intp(max(after.width, 0)))
        lines = np.moveaxis(padded, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            parsed.request.mode(lines[index], widths, axis, parsed.request.options)
    return _crop(padded, axes)


def pad_elementwise(array: Array, parsed: Parsed) -> Array:
    if any(parsed.interior):
        return _spread(array, parsed)
    axes = _lay_out(array, parsed, whole_borders=False)
    padded = new_like(array, [axis.size for axis in axes], parsed.order)
    _part(padded, [axis.body for axis in axes])[...] = array
    written = _cross_poles(padded, axes, parsed)
    computes = any(side.rule.computes for side in parsed.all_sides())
    for axis, (before, after) in enumerate(parsed.sides):
        # Later axes own the corners, so their borders are left out for now.
        lines = np.moveaxis(_part(padded, written[axis + 1 :]), axis, 0)
        inner = lines[axes[axis].body]
        for side, source, border, hidden in _sides(lines, axes[axis], parsed.sides[axis]):
            rule = side.rule
            try:
                if rule.family is Family.constant and border.size > 0:
                    cells = constants(array, parsed, side)
                    border[...] = np.moveaxis(cells, axis, 0) if cells.ndim else cells
                elif rule.family is Family.empty and computes:  # A later axis may read it.
                    border[...] = np.zeros((), array.dtype)
                elif side is after and _repeats(before, after, len(inner)):
                    border[...] = lines[:1]
                elif rule.reads_input and not rule.comes_first and inner.size:
                    _extend(source, border, hidden, side, side is before, parsed)
            except TypeError as error:
                if parsed.as_numpy or hasattr(error, "problem"):
                    raise
                message = f"mode '{rule.mode}' cannot compute with {array.dtype} elements"
                raise refusal(TypeError, message) from error
    return _crop(padded, axes)


def new_like(array: Array, shape: Sequence[int], order: Order = "K") -> Array:
    """Allocate with the array's dtype, and with a clear mask if it has one."""
    new = np.empty_like(array, shape=tuple(shape), order=order, subok=False)
    return np.ma.MaskedArray(new, False) if isinstance(array, np.ma.MaskedArray) else new


def constants(like: Array, parsed: Parsed, side: Side) -> Array:
    """Return the side's constant, or one for each channel, ready to broadcast."""
    if parsed.channel_axis is None and side.value is not np.ma.masked:
        return as_cell(side.value, like.dtype)
    values = [side.value] if parsed.channel_axis is None else parsed.fill
    cells = new_like(like, [len(values)])
    np.asarray(cells)[...] = np.zeros((), like.dtype)
    for i, value in enumerate(values):
        is_masked = value is np.ma.masked and isinstance(cells, np.ma.MaskedArray)
        cells[i : i + 1] = np.ma.masked if is_masked else as_cell(value, like.dtype)
    axes = range(len(parsed.sides))
    return cells.reshape([len(values) if axis == parsed.channel_axis else 1 for axis in axes])


def ramp_of(dtype: np.dtype[Any], side: Side, parsed: Parsed) -> Ramp:
    if not parsed.as_numpy:
        as_cell(side.value, dtype)
    work = ramp_dtype(dtype, parsed.request.options.get("end_values", 0))
    return Ramp(np.array(side.value, work), side.width)


def window_length(side: Side, size: int) -> int:
    """Return how many cells the side's statistic reads."""
    return size if side.rule.stat_length is None else min(side.rule.stat_length, size)


def _part(array: Any, last_axes: list[slice]) -> Any:
    """A view, even of a 0-d array."""
    return array[(..., *last_axes)]


def _lay_out(array: Array, parsed: Parsed, whole_borders: bool) -> list[_Axis]:
    axes = []
    for size, shown, (before, after) in zip(array.shape, parsed.shape, parsed.sides, strict=True):
        first, last = (
            0 if whole_borders else max(-each.width - size, 0) for each in (after, before)
        )
        start, skipped = max(before.width, 0) - first, max(-before.width, 0) - last
        total = start + size + max(after.width, 0) - last
        body = slice(start, start + size)
        axes.append(_Axis(total, body, slice(skipped, skipped + shown), (first, last)))
    return axes


def _sides(lines: Array, axis: _Axis, pair: tuple[Side, Side]) -> list[Any]:
    """Return each side with the input and its border. The side before has both reversed."""
    inner = lines[axis.body]
    return [
        (pair[0], inner[::-1], lines[: axis.body.start][::-1], axis.hidden[0]),
        (pair[1], inner, lines[axis.body.stop :], axis.hidden[1]),
    ]


def _crop(padded: Array, axes: list[_Axis]) -> Array:
    cropped = _part(padded, [axis.shown for axis in axes])
    return padded if cropped.shape == padded.shape else cropped.copy(order="K")


def _spread(array: Array, parsed: Parsed) -> Array:
    """Pad with ``interior``, which has one constant everywhere."""
    fills = [
        constants(array, parsed, side)
        for pair, gap in zip(parsed.sides, parsed.interior, strict=True)
        for side in pair
        if gap or side.width > 0
    ]
    if len({repr(fill.tolist()) for fill in fills}) > 1:
        raise refusal(ValueError, "interior needs one constant for all sides")
    result = new_like(array, parsed.shape, parsed.order)
    result[...] = fills[0]
    sources, targets = [], []
    for axis, (before, _) in enumerate(parsed.sides):
        step = parsed.interior[axis] + 1
        first = max(-(before.width // step), 0)  # The first cell that a crop leaves.
        places = range(before.width, parsed.shape[axis], step)[first : array.shape[axis]]
        sources.append(slice(first, first + len(places)))
        targets.append(slice(places.start, places.start + len(places) * step, step))
    _part(result, targets)[...] = _part(array, sources)
    return result


def _cross_poles(padded: Array, axes: list[_Axis], parsed: Parsed) -> list[slice]:
    """Write the borders that come before all others. Return the cells that are written now."""
    written = [axis.body for axis in axes]
    if parsed.lon_axis is None:
        return written
    for lat, (axis, pair) in enumerate(zip(axes, parsed.sides, strict=True)):
        is_pole = [side.width > 0 and side.rule.comes_first for side in pair]
        if not any(is_pole):
            continue
        lines = _part(padded, [*written[:lat], slice(None), *written[lat + 1 :]])
        lines = np.moveaxis(lines, (lat, parsed.lon_axis), (0, 1))
        for crosses, (side, inner, border, hidden) in zip(
            is_pole, _sides(lines, axis, pair), strict=True
        ):
            if crosses:
                grid = np.arange(2 * len(inner)).reshape(-1, 2)
                found = _trace(grid, len(border), hidden, side.rule.mode, lon_axis=1)[:, 0]
                border[...] = inner[found // 2]
                across = found % 2 == 1
                border[across] = np.roll(border[across], lines.shape[1] // 2, 1)
                if parsed.negate is not None:
                    chosen = negated_cells(parsed.negate, padded.shape)
                    chosen = np.moveaxis(chosen, (lat, parsed.lon_axis), (0, 1))
                    change_signs(border, chosen & _by_row(across, border))
        start, stop = axis.body.start, axis.body.stop
        written[lat] = slice(0 if is_pole[0] else start, None if is_pole[1] else stop)
    return written


def change_signs(cells: Array, where: Array) -> None:
    """Carry out ``negate``, in place."""
    try:
        negate(cells, where, "negate changes signs")
    except TypeError as error:
        if hasattr(error, "problem"):
            raise
        message = f"negate cannot change the sign of {cells.dtype} elements"
        raise refusal(TypeError, message) from error


def _by_row(flags: Array, like: Array) -> Array:
    return flags.reshape(-1, *[1] * (like.ndim - 1))


def _repeats(before: Side, after: Side, size: int) -> bool:
    """Whether both sides are the same statistic of the whole axis."""
    is_whole = window_length(before, size) == window_length(after, size) == size
    is_same = before.rule.mode == after.rule.mode and after.rule.family is Family.statistic
    return before.width > 0 and is_same and is_whole


def _extend(
    inner: Array, border: Array, hidden: int, side: Side, is_before: bool, parsed: Parsed
) -> None:
    """Write the border that follows ``inner`` on the first axis, less its ``hidden`` first cells.

    A border of no width is computed too, so that a dtype which the mode cannot take is refused.
    """
    size = len(inner)
    if side.rule.family is Family.ramp:
        ramp, edge = (
            ramp_of(inner.dtype, side, parsed)._replace(width=max(side.width, 1)),
            inner[-1:],
        )
        cells = ramp.cells(edge, range(len(border)), ramp.is_flat(edge))
        border[::-1] = cells if parsed.as_numpy else cast(cells, inner.dtype)
    elif side.rule.family is Family.statistic:
        window = inner[size - window_length(side, size) :]
        border[...] = statistic(window if window.strides[0] > 0 else window[::-1], side.rule.mode)
    elif side.rule.family is Family.wall:
        if inner.dtype.kind in "bSUT":
            message = f"mode '{side.rule.mode}' adds numbers, but the elements are {inner.dtype}"
            raise refusal(TypeError, message)
        positions = range(size + hidden, size + hidden + len(border))
        border[...] = wall_cells(inner, positions, side.rule.mode, as_cell(side.value, inner.dtype))
    elif side.rule.is_odd and size > 1:
        _reflect_oddly(inner, border, hidden, side.rule.mode, is_before)
    elif side.rule.mode == "edge":
        border[...] = inner[-1:]
    else:
        _copy_periods(inner, border, hidden, side.rule.mode)


def _copy_periods(inner: Array, border: Array, hidden: int, mode: str) -> None:
    """Copy one period as a few slices, and then double it. An index array is ten times slower."""
    done = min(max(2 * len(inner) - 2 * (mode == "reflect"), 1), len(border))
    found = _trace(np.arange(1, len(inner) + 1), done, hidden, mode)
    steps, start = np.append(np.diff(abs(found)), 0), 0
    while start < done:
        step = -1 if steps[start] == -1 else 1
        stop = start + 1 + int(np.argmax(steps[start:] != step))
        border[start:stop] = inner[abs(found[start]) - 1 :: step][: stop - start]
        start = stop
    if mode == "antisymmetric":
        negate(border[:done], _by_row(found < 0, border), "mode 'antisymmetric' negates")
    while done < len(border):
        border[done : 2 * done] = border[: min(done, len(border) - done)]
        done *= 2


def _reflect_oddly(inner: Array, border: Array, hidden: int, mode: str, is_before: bool) -> None:
    """A cell is masked or NaT if its source is, or an edge that it is reflected about."""
    is_duration, is_masked = inner.dtype.kind == "m", isinstance(inner, np.ma.MaskedArray)
    cells = np.ma.filled(inner, 0) if is_masked else inner
    target, shared = np.asarray(border), int(mode == "reflect")

    def reach(flags: Array) -> Array:
        first_lap = min(max(len(inner) - shared - hidden, 0), len(border))
        reached = _trace(flags | flags[-1:] | flags[:1], len(border), hidden, mode)
        reached[:first_lap] = _trace(flags | flags[-1:], first_lap, hidden, mode)
        return reached

    if is_duration or has_kernels(cells.dtype):
        native = cells.dtype.newbyteorder("=")
        numbers = cells.astype(native, copy=False).view(np.int64 if is_duration else native)
        # The kernels get the array the right way round, since their rounding follows that.
        direction = slice(None, None, -1 if is_before else 1)
        widths = {0: (-len(inner) - hidden, hidden + len(border))[direction]}
        found = _core.pad(
            numbers[direction], widths, mode, {"reflect_type": "odd"}, None, "K", False
        )
        target[direction] = found.view(native)
    else:
        write_odd_images(cells, target, hidden, shared)
    if is_duration and (missing := np.isnat(cells)).any():
        target[reach(missing)] = "NaT"
    if is_masked:
        np.ma.getmaskarray(border)[...] = reach(np.ma.getmaskarray(inner))


def _trace(labels: Array, count: int, hidden: int, mode: str, **options: Any) -> Array:
    """Ask the kernels where a border's cells come from."""
    widths = {0: (-len(labels) - hidden, hidden + count)}
    found: Array = _core.pad(labels, widths, mode, options, None, "C", False)
    return found
