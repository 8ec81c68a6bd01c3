"""Windows and their sums as a framework's own gather and scatter.

Each moving axis has one array of indices, with a row for each window. The gather broadcasts them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ndpad._calls import symbolic
from ndpad._calls.errors import refusal
from ndpad._calls.symbolic import Size, are_known, is_zero, resized, smaller
from ndpad._calls.windows import Windowing, check_addends, result_axis, windows_shape
from ndpad._core import Family, Rule
from ndpad._lowering.numbers import carrier
from ndpad._lowering.ops import Ops, counting
from ndpad._lowering.window_transforms import spread_weights


class Sources(NamedTuple):
    """Where the cells of the windows come from."""

    order: list[int]  # The array's axes, with those of ``indices`` first.
    gathered: list[int]  # The result's axes, in the order that such a gather gives them.
    indices: list[Any]
    fills: list[tuple[Any, bytes]]  # Where each side's fill shows. Later ones own the corners.


def lower_cut(ops: Ops, array: Any, starts: Any, windowing: Windowing) -> Any:
    shape = windows_shape(ops.dtype(array), array.shape, starts.shape, windowing)
    array = _checked(ops, array, starts, windowing, [])
    sources = _find_sources(ops, array, starts, windowing)
    zero = bytes(ops.dtype(array)[1])
    if any(map(is_zero, (*array.shape, *shape))):
        cells = ops.broadcast(ops.constant(array, zero), shape)
    else:
        cells = ops.gather(ops.permute(array, sources.order), sources.indices)
        cells = ops.permute(cells, _inverse(sources.gathered))
    for shows, value in sources.fills:
        fill = ops.constant(array, value or zero)
        for channels, values in windowing.rules.channel_fills.items():
            at = result_axis(windowing, starts.ndim - 1, channels)
            fill = ops.constants(array, values).reshape(resized((1,) * len(shape), at, -1))
        cells = ops.select(shows, fill, cells)
    return cells


def lower_sum(
    ops: Ops, target: Any, values: Any, starts: Any, weights: Any, windowing: Windowing
) -> Any:
    """The result may be ``target`` itself."""
    name = ops.dtype(target)[0]
    pairs = check_addends(ops.dtype(target), target, values, starts, weights, windowing)
    target = _checked(ops, target, starts, windowing, pairs)
    if any(map(is_zero, (*target.shape, *values.shape))):
        return target
    sources, work = _find_sources(ops, target, starts, windowing), carrier(name)
    values = ops.cast(values, work)
    nothing = ops.constant(values, (-np.zeros(1, work)).tobytes())  # -0.0 changes no sum.
    if weights is not None:
        weights = ops.cast(weights, work) if "int" in work else weights
        values = values * spread_weights(ops, weights, target.ndim, windowing)
    for shows, _ in sources.fills:
        values = ops.select(shows, nothing, values)
    sums = ops.permute(ops.cast(target, work), sources.order)
    sums = ops.scatter_add(sums, sources.indices, ops.permute(values, sources.gathered))
    return ops.cast(ops.permute(sums, _inverse(sources.order)), name)


def _inverse(order: list[int]) -> list[int]:
    return [order.index(axis) for axis in range(len(order))]


def _checked(
    ops: Ops, array: Any, starts: Any, windowing: Windowing, pairs: list[tuple[Size, Size]]
) -> Any:
    """The core has checked the known sizes. ``pairs`` must be equal too."""
    if not windowing.axes:
        raise refusal(ValueError, "size is (), but here a window needs at least one axis")
    rules = windowing.rules
    if windowing.batch_axis is not None:
        pairs.append((array.shape[windowing.batch_axis], starts.shape[0]))
    for axis, fills in rules.channel_fills.items():
        pairs.append((array.shape[axis], len(fills) // ops.dtype(array)[1]))
    if rules.lon_axis is not None and _crosses_poles(windowing):
        pairs.append((array.shape[rules.lon_axis] % 2, 0))
    margins = [each for a, b in pairs for each in (a - b, b - a) if not are_known(each)]
    return ops.checked(array, margins) if margins else array


def _crosses_poles(windowing: Windowing) -> bool:
    sides = windowing.rules.sides
    return any(sides[2 * axis + i].family is Family.pole for axis in windowing.axes for i in (0, 1))


def _find_sources(ops: Ops, array: Any, starts: Any, windowing: Windowing) -> Sources:
    rules, batch, leading = windowing.rules, windowing.batch_axis, starts.ndim - 1
    lon = rules.lon_axis if _crosses_poles(windowing) else None
    moving = sorted({*windowing.axes} if lon is None else {*windowing.axes, lon})
    whole = [axis for axis in range(array.ndim) if axis != batch and axis not in moving]
    rank, result_rank = leading + len(moving), leading + len(moving) + len(whole)

    def along(rows: Any, axis: int, rank: int) -> Any:
        inner = resized((1,) * (rank - leading), axis - leading, rows.shape[-1])
        return rows.reshape((*rows.shape[:-1], *inner))

    starts = ops.cast(starts, "int64")
    indices, fills, crossings = {}, [], []
    for place, axis in enumerate(moving, leading):
        size, sides = array.shape[axis], rules.sides[2 * axis : 2 * axis + 2]
        if axis not in windowing.axes:
            indices[axis] = along(counting(ops, starts, leading, size), place, rank)
            continue
        i = windowing.axes.index(axis)
        cells = ops.arange(starts, windowing.size[i]) * (windowing.step[i] if windowing.step else 1)
        positions = ops.slice(starts, leading, i, 1) + cells
        indices[axis] = along(_source_indices(ops, sides, size, positions), place, rank)
        for is_after, rule in enumerate(sides):
            beyond = positions >= size if is_after else positions < 0
            if not rule.reads_input:
                at = result_axis(windowing, leading, axis)
                fills.append((along(beyond, at, result_rank), rule.value))
            elif rule.family is Family.pole:
                laps = symbolic.lap_numbers(ops, rule.index_map, size, positions, bool(is_after))
                laps = laps * smaller(ops, size - 1, 1) if rule.index_map == "reflect" else laps
                crossings.append(along(ops.cast(beyond, "int64") * (abs(laps) % 2), place, rank))
    if lon is not None:
        size = array.shape[lon]
        turned = indices[lon] + sum(crossings) * symbolic.quotient(ops, size, 2)
        indices[lon] = symbolic.source_indices(ops, "wrap", size, turned)
    first = [] if batch is None else [batch]
    items = [
        ops.arange(starts, array.shape[axis]).reshape((-1, *[1] * (rank - 1))) for axis in first
    ]
    gathered = [*range(leading), *(result_axis(windowing, leading, x) for x in moving + whole)]
    return Sources(first + moving + whole, gathered, [*items, *indices.values()], fills)


def _source_indices(ops: Ops, sides: Sequence[Rule], size: Size, positions: Any) -> Any:
    """Under a fill, they are those of the edge."""

    def in_mode(mode: str) -> Any:
        if mode in ("empty", "edge"):
            beyond = positions - (size - 1)
            return ops.where(positions < 0, 0, positions - ops.where(beyond < 0, 0, beyond))
        return symbolic.source_indices(ops, mode, size, positions)

    before, after = (rule.index_map for rule in sides)
    if before == after:
        return in_mode(before)
    return ops.where(positions < 0, in_mode(before), in_mode(after))
