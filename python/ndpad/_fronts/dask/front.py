"""Dask's front, whose results stay lazy.

Dask's own joins cut every item wherever any item is cut, so the items first get the same chunks.
"""

from collections.abc import Sequence
from math import prod
from threading import Lock
from typing import Any

import dask
import dask.array as da
from dask.utils import parse_bytes

from ndpad._calls.errors import refusal
from ndpad._calls.request import Request
from ndpad._calls.stores import is_store
from ndpad._calls.symbolic import Size
from ndpad._calls.windows import WindowRequest
from ndpad._chunks.steps import tile_shape
from ndpad._chunks.stores import check_out, chunk_of, covering, sources_of
from ndpad._fronts.dask.graph import checked, lazy_pad
from ndpad._fronts.dask.windows import lazy_windows
from ndpad._fronts.front import Front
from ndpad._fronts.numpy.front import FRONT as NUMPY
from ndpad._joins.joiner import Arrays
from ndpad._joins.text import with_room_for_text


class DaskFront(Front):
    def apply(self, request: Request) -> Any:
        if request.operation == "pad" and is_store(request.out):
            return _write(lazy_pad(request._replace(out=None)), request.out)
        return lazy_pad(request)

    def window_source(self, array: Any) -> Any:
        return checked(Request("pad", array, None, 0, "constant", {}, None, "K"))

    def window_starts(self, starts: Any, like: Any, name: str) -> Any:
        if isinstance(starts, da.Array):
            problem = f"{name} is a Dask array, but the graph depends on its values"
            raise refusal(TypeError, f"{problem}; compute it first")
        return super().window_starts(starts, like, name)

    def window_addends(self, target: Any, values: Any, weights: Any) -> tuple[Any, Any]:
        raise refusal(TypeError, "a Dask array has no memory to add to; compute it first")

    def windows(self, array: Any, starts: Any, request: WindowRequest, out: Any) -> Any:
        return self.moved(lazy_windows(self, array, starts, request), out)

    def trues_along(self, array: Any, axes: Sequence[int]) -> Any:
        chunks = tuple(array.chunks[axis] for axis in axes)
        return da.ones(tuple(map(sum, chunks)), dtype=bool, chunks=chunks)

    def converted(self, arrays: Arrays, options: dict[str, Any], out: Any) -> Arrays:
        # This refuses chunks of unknown size or of another kind.
        arrays = tuple(
            self._pad(each, 0, "constant", {}) if isinstance(each, da.Array) else each
            for each in arrays
        )
        return with_room_for_text(arrays, options, None)

    def own_dtype(self, dtype: Any) -> Any:
        return NUMPY.own_dtype(dtype)

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        return self.functions.ones(tuple(shape), dtype=bool)

    def counts(self, values: Any) -> Any:
        return NUMPY.counts(values)

    def padded_alike(
        self, arrays: Sequence[Any], widths: Sequence[Any], mode: Any, options: dict[str, Any]
    ) -> list[Any]:
        shape = [size + sum(pair) for size, pair in zip(arrays[0].shape, widths[0], strict=True)]
        chunk = _common_chunk(arrays, shape)
        requests = (
            Request("pad", each, None, own, mode, options, None, "C")
            for each, own in zip(arrays, widths, strict=True)
        )
        return [_rechunked(lazy_pad(request, chunk), chunk) for request in requests]

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        shared = [i for i in range(arrays[0].ndim) if i != axis or operation == "stack"]
        if any(each.chunks[i] != arrays[0].chunks[i] for each in arrays for i in shared):
            longest = list(map(max, zip(*(each.shape for each in arrays), strict=True)))
            chunk = _common_chunk(arrays, longest)
            arrays = [_rechunked(each, chunk) for each in arrays]
        # Dask would change to the machine's byte order.
        return super().joined(operation, arrays, axis).astype(arrays[0].dtype)


def _write(padded: Any, out: Any) -> Any:
    check_out(out, padded._meta, padded.shape, sources_of(padded))
    if padded.size:
        if (chunk := covering(padded.chunksize, chunk_of(out))) != list(padded.chunksize):
            padded = padded.rechunk(tuple(chunk))
        # Two blocks may share a chunk of the store, so they take turns. Another process would
        # write to its own copy of a store that is in memory.
        da.store(padded, out, lock=Lock(), scheduler="threads")
    return out


def _common_chunk(arrays: Sequence[Any], shape: Sequence[int]) -> list[int]:
    """The longest chunk on an axis that any item is cut along, and all of any other, if it fits."""
    sizes = [
        min(size, max(each.chunksize[axis] for each in arrays) or size)
        if any(each.numblocks[axis] > 1 for each in arrays)
        else size
        for axis, size in enumerate(shape)
    ]
    usual = parse_bytes(dask.config.get("array.chunk-size")) // max(arrays[0].itemsize, 1)
    cells = max(usual, *(prod(each.chunksize) for each in arrays))
    return tile_shape(sizes, cells, range(len(sizes)))


def _rechunked(array: Any, chunk: Sequence[int]) -> Any:
    """Dask's ``rechunk`` leaves an array of no cells as it is, or fails."""
    return array.rechunk(tuple(chunk)) if array.size else array


FRONT = DaskFront(da, da.Array)
