"""A pad into ``out``, a tile at a time, where the kernels alone would need a copy of an array."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise, product
from typing import Any

import numpy as np

from ndpad._calls.padding import Parsed
from ndpad._calls.types import Array
from ndpad._chunks.blocks import Blocks, Index, Node, Step
from ndpad._chunks.steps import tile_shape
from ndpad._numpy.routes import check_elements, is_masked, replace_mask

TILE_CELLS = 1 << 18  # Fewer for elements of more than 8 bytes.
_SUMMARY_BYTES = 16 << 20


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

    def __init__(self, array: Array, chunks: Sequence[Sequence[int]]) -> None:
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
