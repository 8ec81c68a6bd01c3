"""The steps of a pad by blocks. Each gets a sequence of blocks, which may compute on demand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, product
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ndpad import _core
from ndpad._calls.request import Request
from ndpad._calls.symbolic import resized
from ndpad._calls.types import Array
from ndpad._numpy import arithmetic
from ndpad._numpy.arithmetic import Ramp
from ndpad._numpy.elementwise import change_signs, new_like
from ndpad._numpy.routes import as_array, is_masked, pad_by_route, with_settings_of

Read: TypeAlias = tuple[int, int, int]  # A chunk or a step's block, and a range of its cells.
Reads: TypeAlias = tuple[Read, ...]
Box: TypeAlias = tuple[tuple[int, int], ...]
Shape: TypeAlias = tuple[int, ...]

# A median copies this much at a time. A longer line is not copied, but read twice.
MEDIAN_BYTES = 4 << 20


class ChunkPad(NamedTuple):
    """A small pad that gives some cells of a chunk, as in src/plan/chunked_axis.hpp."""

    side: int
    cells: int
    mode: str
    odd: bool
    widths: tuple[int, int]
    across_the_globe: bool
    reads: Reads
    missing: int


@dataclass(eq=False)
class Value:
    """Makes an argument hashable, by its identity."""

    held: Any


def tile_shape(shape: Sequence[int], cells: int, slowest_first: Sequence[int]) -> list[int]:
    """Halve the slow axes until a tile has at most so many cells, but leave it thick if it can."""
    tile = [max(size, 1) for size in shape]
    for thinnest in (32, 1):
        for axis in slowest_first:
            while tile[axis] > thinnest and prod(tile) > cells:
                tile[axis] = (tile[axis] + 1) // 2
    return tile


def strips(shape: Shape, lines: int) -> tuple[Box, ...]:
    tile = tile_shape(shape, lines, range(len(shape)))
    edges = ([*range(0, size, step), size] for size, step in zip(shape, tile, strict=True))
    return tuple(product(*map(pairwise, edges)))


def slices(box: Box) -> tuple[Any, ...]:
    return (*(slice(*bounds) for bounds in box), ...)


def cut(blocks: Sequence[Array], box: Box) -> Array:
    part: Array = as_array(blocks[0])[slices(box)]
    return part.copy(order="K")


def paste(blocks: Iterable[Array], shape: Shape, boxes: Iterable[Box]) -> Array:
    result: Any = None
    for block, box in zip(blocks, boxes, strict=True):
        result = new_like(block, shape) if result is None else result
        if is_masked(block):
            result = with_settings_of(block, np.ma.MaskedArray(result))
        result[slices(box)] = block
    joined: Array = result
    return joined


def fill(blocks: Sequence[Array], cells: Value, shape: Shape) -> Array:
    return _broadcast(cells.held, shape)


def spread(
    blocks: Sequence[Array],
    cells: Value,
    shape: Shape,
    axis: int,
    pads: Sequence[ChunkPad],
    gap: int,
) -> Array:
    """Put ``gap`` cells between neighbours."""
    result = _broadcast(cells.held, shape).copy()
    for end, pad in zip(accumulate(each.cells for each in pads), pads, strict=True):
        for part in _parts(blocks, axis, pad.reads):
            if is_masked(part):
                result = np.ma.MaskedArray(result, False, hard_mask=False)
            lines = np.moveaxis(result, axis, 0)[end - pad.cells + pad.widths[0] : end]
            lines[:: gap + 1] = np.moveaxis(part, axis, 0)
    return result


def repeat(blocks: Sequence[Array], axis: int, cell: int, count: int) -> Array:
    (edge,) = _parts(blocks, axis, ((0, cell, cell + 1),))
    return _broadcast(edge.copy(order="K"), resized(edge.shape, axis, count))


def extend(
    blocks: Sequence[Array], axis: int, pads: Sequence[ChunkPad], wall: Value | None = None
) -> Array:
    """``wall`` is the value of a side in mode ``dirichlet`` or ``neumann``."""
    blocks = list(blocks)

    def padded(pad: ChunkPad) -> Array:
        sizes = [end - begin for _, begin, end in pad.reads]
        source = _join(_parts(blocks, axis, pad.reads), axis, sizes)
        if wall is not None:
            line, at = (
                np.moveaxis(source, axis, 0),
                range(-pad.widths[0], pad.cells - pad.widths[0]),
            )
            cells = arithmetic.wall_cells(line, at, pad.mode, wall.held, pad.missing)
            return with_settings_of(source, np.moveaxis(cells, 0, axis))
        options = {"reflect_type": "odd"} if pad.odd else {}
        return _pad(source, axis, pad.widths, pad.mode, options)

    return _join(map(padded, pads), axis, [pad.cells for pad in pads])


def negate(blocks: Sequence[Array], where: Value) -> Array:
    cells = as_array(blocks[0]).copy(order="K")
    change_signs(cells, where.held)
    return cells


def is_flat(blocks: Sequence[Array], box: Box, ramp: Value) -> bool:
    with np.errstate(all="ignore"):
        return bool(ramp.held.is_flat(as_array(blocks[0])[slices(box)]))


def any_of(blocks: Sequence[bool]) -> bool:
    return any(blocks)


def slope(blocks: Sequence[Any], axis: int, cell: int, line: Value, distances: range) -> Array:
    """A second block says whether any line of the whole border is flat."""
    ramp: Ramp = line.held
    (edge,) = (np.moveaxis(part, axis, 0) for part in _parts(blocks, axis, ((0, cell, cell + 1),)))
    with np.errstate(all="ignore"):
        cells = ramp.cells(edge, distances, blocks[1] if len(blocks) > 1 else ramp.is_flat(edge))
        cells = np.moveaxis(arithmetic.cast(cells, edge.dtype), 0, axis)
    return with_settings_of(edge, cells)


def statistic(blocks: Sequence[Array], axis: int, reads: Reads, mode: str, length: int) -> Array:
    sizes = [end - begin for _, begin, end in reads]
    window = _join(_parts(blocks, axis, reads), axis, sizes)
    return _pad(window, axis, (-sum(sizes), 1), mode, {"stat_length": length})


def totals(blocks: Sequence[Array], axis: int, reads: Reads) -> Any:
    (window,) = _parts(blocks, axis, reads)
    with np.errstate(all="ignore"):
        return arithmetic.totals(window, axis)


def add(blocks: Iterable[Any]) -> Any:
    rest = iter(blocks)
    sums, counts = next(rest)
    for more, others in rest:
        with np.errstate(all="ignore"):
            sums, counts = sums + more, counts + others
    return sums, counts


def mean(blocks: Sequence[Any], like: Value) -> Array:
    sums, counts = blocks[0]
    with np.errstate(all="ignore"):
        means = arithmetic.mean_of(sums, counts, like.held.dtype)
    return with_settings_of(like.held, means)


def median(blocks: Sequence[Array], axis: int, reads: Reads) -> Array:
    first = as_array(blocks[0])
    sizes = [end - begin for _, begin, end in reads]
    lines = MEDIAN_BYTES // (sum(sizes) * first.itemsize)

    def of_strip(box: Box) -> Array:
        def read() -> Iterator[Array]:
            index = slices((*box[:axis], (0, max(sizes)), *box[axis + 1 :]))
            return (part[index] for part in _parts(blocks, axis, reads))

        if lines == 0 and not first.dtype.hasobject:
            window = _middle_cells(read, first.dtype).reshape(resized([1] * first.ndim, axis, -1))
        else:
            window = _join(read(), axis, sizes)
        return _pad(window, axis, (-window.shape[axis], 1), "median", {})

    shape = resized(first.shape, axis, 1)
    boxes = strips(shape, max(lines, 1))
    return paste(map(of_strip, boxes), shape, boxes)


def _middle_cells(read: Any, dtype: np.dtype[Any]) -> Array:
    """Return one or two cells that have the median of a line, which the kernels find."""
    numbers: dict[str, Any] = {"m": np.int64, "V": np.float32}
    found = np.empty(3, numbers.get(dtype.kind) or dtype.newbyteorder("="))
    count = _core.find_middle(
        lambda: (np.ma.compressed(part).astype(found.dtype, copy=False) for part in read()), found
    )
    if count == 0:
        return np.ma.masked_all(1, dtype)
    cells: Array = found.astype(dtype)
    return cells[:1] if np.isnan(cells[0]) else cells[1 + count % 2 :]  # NaT sorts first.


def _parts(blocks: Sequence[Array], axis: int, reads: Reads) -> Iterator[Array]:
    lead = (slice(None),) * axis
    return (as_array(blocks[block])[(*lead, slice(begin, end))] for block, begin, end in reads)


def _join(parts: Iterator[Array], axis: int, sizes: list[int]) -> Array:
    first = next(parts)
    if len(sizes) == 1:
        return first
    whole = [(0, size) for size in first.shape]
    bounds = pairwise(accumulate(sizes, initial=0))
    boxes = ((*whole[:axis], each, *whole[axis + 1 :]) for each in bounds)
    return paste(chain([first], parts), resized(first.shape, axis, sum(sizes)), boxes)


def _pad(block: Array, axis: int, widths: Any, mode: str, options: dict[str, Any]) -> Array:
    return pad_by_route(
        Request("pad", block, None, {axis: widths}, {axis: mode}, options, None, "K")
    )


def _broadcast(cells: Any, shape: Shape) -> Array:
    """Return a view, which takes no memory. Masked cells are copied, since NumPy drops the mask."""
    if not is_masked(cells):
        return np.broadcast_to(cells, shape)
    result = new_like(cells, shape, "C")
    result[...] = cells
    return with_settings_of(cells, result)
