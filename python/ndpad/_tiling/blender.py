"""Blends the results of tiles, which come in C order, into finished blocks.

A *group* is a box of consecutive tiles, which is summed at once. Of that sum, the cells that later
tiles cover too are kept as *faces*, one for each axis, and the next group along that axis adds them
to its own sum. The rest is a finished *block*. So only overlaps wait in memory.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.types import Array
from ndpad._pad import pad
from ndpad._tiling.frameworks import Framework
from ndpad._tiling.grid import Line, counts_of, starts_of
from ndpad._tiling.weights import Weights
from ndpad._windows import add_windows

# Enough to hide Python's time for small tiles, and little enough to stay in a cache.
GROUP_BYTES = 2 << 20

Group = Sequence[range]  # The tiles on each axis.


def along(axis: int, begin: int, end: int | None) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, slice(begin, end))


class Blender:
    def __init__(
        self,
        framework: Framework,
        first: Any,
        axes: Sequence[int],
        lines: Sequence[Line],
        weights: Weights,
    ) -> None:
        """``first`` is a batch of results without their halos. ``axes`` count in one result."""
        self._framework, self._axes, self._lines, self._weights = framework, axes, lines, weights
        self._depth = prod(line.depth() for line in lines)
        self._dtype, self._kind = first.dtype, framework.kind(first.dtype)
        if self._depth > 1:
            self._choose_floats(first)
        tile_bytes = prod(first.shape[1:]) * max(first.itemsize, 4)
        self._groups = _groups(counts_of(lines), GROUP_BYTES // max(tile_bytes, 1))
        self._group: Group = next(self._groups)
        self._waiting: list[Any] = []
        self._missing = prod(map(len, self._group))
        self._pattern: list[bytes] = []  # Inside the grid, most groups have the last one's weights.
        self._faces: dict[tuple[int, ...], Any] = {}

    def add(self, results: Any) -> Iterator[tuple[list[range], Any]]:
        """Yield the blocks that this batch finishes, each after its cells on the tiled axes."""
        used, count = 0, results.shape[0]
        while count - used >= self._missing > 0:
            parts = [*self._waiting, results[used : used + self._missing]]
            used += self._missing
            self._waiting = []
            tiles = self._framework.functions.concatenate(parts) if len(parts) > 1 else parts[0]
            del parts
            cells = [
                range(line.begin(own.start), line.begin(own.stop))
                for line, own in zip(self._lines, self._group, strict=True)
            ]
            block = self._blended(tiles, cells) if self._depth > 1 else self._last(tiles, cells)
            yield cells, self._framework.cast(block, self._dtype)
            del block  # The next one can then have its memory.
            self._group = next(self._groups, [range(0)])
            self._missing = prod(map(len, self._group))
        if used < count:  # The function may write its next results to the same memory.
            self._waiting.append(self._framework.copy(results[used:]))
            self._missing -= count - used

    def _choose_floats(self, first: Any) -> None:
        """Choose the type of the sums, and that of the weights."""
        if self._kind is None:
            problem = f"results of dtype {self._dtype} cannot be blended, and the tiles overlap"
            raise refusal(TypeError, f"{problem}; use overlap=0 and last='pad'")
        bits = 8 * first.itemsize
        if self._kind in ("float", "complex"):
            part = max(bits // 2 if self._kind == "complex" else bits, 32)
            self._real = f"float{part}"
            self._sums = f"complex{2 * part}" if self._kind == "complex" else self._real
            return
        roundings = self._depth + 3 * len(self._lines)
        for name in ("float32", "float64")[: 1 + self._framework.has_float64(first)]:
            self._real = self._sums = name
            self._error = roundings * float(np.finfo(name).eps)  # Of a sum, relative to it.
            self._rounds_rightly = self._error * 2**bits < 0.5
            if self._rounds_rightly:
                break

    def _blended(self, tiles: Any, cells: Sequence[range]) -> Any:
        framework, group = self._framework, self._group
        ends = [line.end(own[-1]) for line, own in zip(self._lines, group, strict=True)]
        shape = list(tiles.shape[1:])
        for axis, own, end in zip(self._axes, cells, ends, strict=True):
            shape[axis] = end - own.start
        # A face waits under its axis, and under its group's place on the later ones.
        keys = [tuple(own.start for own in group[i + 1 :]) for i in range(len(group))]
        faces = [self._faces.pop(key) for key in keys if key in self._faces]
        sums = self._add_tiles(self._sum_of(faces, tiles, shape), tiles, cells)
        kept = []
        for axis, own, key in reversed(list(zip(self._axes, cells, keys, strict=True))):
            if len(own) < shape[axis]:
                self._faces[key] = framework.copy(sums[along(axis, len(own), None)])
                kept.append(self._faces[key])
                sums = sums[along(axis, 0, len(own))]
        framework.settle(kept)
        return sums if self._kind in ("float", "complex") else self._rounded(sums, tiles, cells)

    def _sum_of(self, faces: list[Any], like: Any, shape: Sequence[int]) -> Any:
        """Return a new array of this shape that has the faces at its origin. Empties the list."""
        if faces:
            first = faces.pop()
        else:
            first = self._framework.zeros(like, [min(size, 1) for size in shape], self._sums)
        widths = [(0, size - own) for size, own in zip(shape, first.shape, strict=True)]
        sums = pad(first, widths, order="C")
        while faces:
            origin = np.zeros(len(self._axes), np.int64)
            sums = add_windows(sums, faces.pop(), origin, axes=self._axes)
        return sums

    def _add_tiles(self, sums: Any, tiles: Any, cells: Sequence[range]) -> Any:
        framework, count = self._framework, tiles.shape[0]
        lines = [
            line._replace(starts=line.starts[own.start : own.stop] - first.start)
            for line, own, first in zip(self._lines, self._group, cells, strict=True)
        ]
        starts = starts_of(lines, 0, count)
        if (pattern := self._weights.pattern(self._group)) != self._pattern:
            weights = framework.from_numpy(self._weights.of(self._group, self._real), tiles)
            self._pattern, self._shares = pattern, weights
        if count > 1 or framework.name(tiles.dtype) not in ("float16", "bfloat16"):
            tiles = framework.cast(tiles, self._sums)
        if count == 1:
            return add_windows(sums, tiles, starts, axes=self._axes, weights=self._shares[0])
        shape = [size if axis in self._axes else 1 for axis, size in enumerate(tiles.shape[1:])]
        with np.errstate(invalid="ignore"):  # NumPy would warn of complex infinities.
            weighted = tiles * self._shares.reshape(count, *shape)
        return add_windows(sums, weighted, starts, axes=self._axes)

    def _rounded(self, sums: Any, tiles: Any, cells: Sequence[range]) -> Any:
        framework, functions = self._framework, self._framework.functions
        if self._rounds_rightly:
            return functions.round(sums)
        # The floats lack the integers' last bits. So where a sum is the last tile's value, to
        # within its own error, that value itself is taken.
        last = self._last(tiles, cells)
        nearest = framework.cast(last, self._sums)
        is_same = abs(sums - nearest) <= self._error * abs(nearest)
        limits = np.iinfo(framework.name(self._dtype))
        highest = np.floor(np.nextafter(np.array(float(limits.max + 1), self._real), 0))
        inside = functions.clip(functions.round(sums), float(limits.min), float(highest))
        return framework.choose(is_same, last, framework.cast(inside, self._dtype))

    def _last(self, tiles: Any, cells: Sequence[range]) -> Any:
        """Return the block as the last tile on each of its cells has it, bit for bit."""
        block = tiles.reshape(*map(len, self._group), *tiles.shape[1:])
        for i in reversed(range(len(cells))):
            line, own, place = self._lines[i], self._group[i], i + self._axes[i]
            # Lay the tiles of this axis end to end, and pick each cell from them.
            block = self._framework.functions.moveaxis(block, i, place)
            shape = tuple(block.shape)
            block = block.reshape(*shape[:place], len(own) * line.size, *shape[place + 2 :])
            starts = line.starts[own.start : own.stop]
            if (np.diff(starts) == line.size).all():
                begin = cells[i].start - int(starts[0])
                block = block[along(place, begin, begin + len(cells[i]))]
            else:
                block = self._framework.take(block, place, _picks(cells[i], starts, line.size))
        return block


def _picks(cells: range, starts: Array, size: int) -> Array:
    positions = np.arange(cells.start, cells.stop)
    tiles = np.searchsorted(starts, positions, "right") - 1
    picks: Array = tiles * size + positions - starts[tiles]
    return picks


def _groups(counts: Sequence[int], most: int) -> Iterator[Group]:
    """Cut the grid into boxes of up to ``most`` tiles, but at least one, that follow in C order."""
    cuts = []
    for axis, count in enumerate(counts):
        step = max(most // prod(counts[axis + 1 :]), 1)
        cuts.append([range(begin, min(begin + step, count)) for begin in range(0, count, step)])
    return product(*cuts)
