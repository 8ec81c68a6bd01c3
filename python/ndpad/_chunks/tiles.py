"""A pad, a tile at a time, where the kernels alone would need a copy of an array."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise, product
from typing import Any, TypeAlias

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.padding import Parsed
from ndpad._calls.types import Array
from ndpad._chunks.blocks import Blocks, Index, Node, Step
from ndpad._chunks.steps import tile_shape
from ndpad._numpy.routes import check_elements, is_masked, replace_mask

TILE_CELLS = 1 << 18  # Fewer for elements of more than 8 bytes.
_SUMMARY_BYTES = 16 << 20

Cells: TypeAlias = range | Array  # Some indices of one axis, in rising order.


def pad_in_tiles(array: Array, parsed: Parsed, out: Array) -> Array:
    check_elements(array, parsed)
    slowest_first = sorted(range(out.ndim), key=lambda axis: -abs(out.strides[axis]))
    cells = TILE_CELLS * 8 // max(array.itemsize, 8)
    tile = tile_shape(list(map(max, array.shape, out.shape)), cells, slowest_first)
    chunks = [
        [min(step, size - start) for start in range(0, size, step)]
        for size, step in zip(array.shape, tile, strict=True)
    ]
    blocks = Blocks(array, chunks, parsed, tile)
    values, targets = _Values(array, chunks), _slices(blocks.chunks)
    if is_masked(out):
        replace_mask(out, False)
    data = np.asarray(out)
    for index in _in_order(blocks, slowest_first):
        block = values.of(blocks.block(index))
        box = _box(targets, index)
        data[box] = np.asarray(block)
        if is_masked(block):
            np.ma.getmaskarray(out)[box] = np.ma.getmask(block)
    return out


class Tiles:
    """Any part of the pad of an array that is read by slices, in chunks of these sizes.

    ``parsed`` is for an array of the same shape and dtype.
    """

    def __init__(
        self, array: Any, parsed: Parsed, chunks: Sequence[Sequence[int]], longest: Sequence[int]
    ) -> None:
        like = parsed.request.array
        self._dtype = like.dtype
        self._blocks = Blocks(like, chunks, parsed, longest)
        self._values = _Values(Reader(array, like.dtype), chunks)
        self._edges = [list(accumulate(sizes, initial=0)) for sizes in self._blocks.chunks]

    def read(self, wanted: Sequence[Cells]) -> Array:
        result = np.empty([len(cells) for cells in wanted], self._dtype)
        for parts in product(*map(_parts, self._edges, wanted)):
            block = self._values.of(self._blocks.block(tuple(place for place, _, _ in parts)))
            for axis, (_, source, _) in enumerate(parts):
                block = block[(slice(None),) * axis + (source,)]
            result[tuple(target for _, _, target in parts)] = block
        return result


def _parts(edges: list[int], cells: Cells) -> Iterator[tuple[int, Any, slice]]:
    """Yield each chunk that has some of the cells, and where those are in it and among them all."""
    end = 0
    while end < len(cells):
        place = bisect_left(edges, cells[end] + 1) - 1
        begin, end = end, bisect_left(cells, edges[place + 1], end)
        own, start = cells[begin:end], edges[place]
        if isinstance(own, range):
            yield place, slice(own[0] - start, own[-1] + 1 - start, own.step), slice(begin, end)
        else:
            yield place, own - start, slice(begin, end)


class Reader:
    """A read may be slow, and a tile's borders are made right after it, so this holds the last."""

    def __init__(self, array: Any, dtype: np.dtype[Any]) -> None:
        self._array, self._dtype = array, dtype
        self._box: Any = None
        self._tile: Any = None

    def __getitem__(self, box: Any) -> Any:
        if box != self._box:
            self._box = self._tile = None
            tile = np.asarray(self._array[box])
            if not np.can_cast(tile.dtype, self._dtype, "equiv"):
                problem = f"the input has dtype {self._dtype}, but its slices have {tile.dtype}"
                raise refusal(TypeError, f"{problem}; convert it with numpy.asarray first")
            self._box, self._tile = box, tile.astype(self._dtype, copy=False)
        return self._tile


def _slices(chunks: Sequence[Sequence[int]]) -> list[list[slice]]:
    return [[slice(*ends) for ends in pairwise(accumulate(each, initial=0))] for each in chunks]


def _box(slices: list[list[slice]], index: Index) -> tuple[Any, ...]:
    return (*(each[place] for each, place in zip(slices, index, strict=True)), ...)


def _in_order(blocks: Blocks, slowest_first: list[int]) -> Iterator[Index]:
    """Go in the order of memory, but keep a border's blocks together to reuse its statistic."""
    groups = []
    for axis in slowest_first:
        chunks = enumerate(blocks.pads[axis])
        runs = groupby(chunks, lambda each: each[1][0].side or (each[0],))
        groups.append([[place for place, _ in run] for _, run in runs])
    places = [slowest_first.index(axis) for axis in range(len(groups))]
    for group in product(*groups):
        for index in product(*group):
            yield tuple(index[place] for place in places)


class _Values:
    """Computes steps, and keeps only the summaries that were used last."""

    def __init__(self, array: Any, chunks: Sequence[Sequence[int]]) -> None:
        self._array, self._slices = array, _slices(chunks)
        self._kept: OrderedDict[Step, Any] = OrderedDict()
        self._bytes = 0

    def of(self, node: Node) -> Any:
        if not isinstance(node, Step):
            return self._array[_box(self._slices, node)]
        if node in self._kept:
            self._kept.move_to_end(node)
            return self._kept[node]
        value = node.function(_Inputs(self, node), *node.arguments)
        if node.is_summary:
            self._kept[node] = value
            self._bytes += getattr(value, "nbytes", 0)
            while self._bytes > _SUMMARY_BYTES:
                self._bytes -= getattr(self._kept.popitem(last=False)[1], "nbytes", 0)
        return value


class _Inputs(Sequence[Any]):
    def __init__(self, values: _Values, step: Step) -> None:
        self._values, self._nodes = values, step.inputs

    def __len__(self) -> int:
        return len(self._nodes)

    def __getitem__(self, place: Any) -> Any:
        return self._values.of(self._nodes[place])

    def __iter__(self) -> Iterator[Any]:
        return map(self._values.of, self._nodes)
