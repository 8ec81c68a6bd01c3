"""Variables that xarray reads from a file on demand, without Dask, and pads that do the same.

This is the interface that xarray gives to its back ends.
"""

from copy import deepcopy
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from ndpad._calls.errors import refusal
from ndpad._calls.padding import parse
from ndpad._calls.request import Request
from ndpad._calls.types import Array
from ndpad._chunks.stores import chunk_of, cut, tile_of
from ndpad._chunks.tiles import Cells, Tiles
from ndpad._numpy.routes import check_elements, stand_in


def is_unread(variable: xr.Variable) -> bool:
    """xarray has no public way to tell, and ``data`` would read all of it."""
    return isinstance(variable._data, indexing.ExplicitlyIndexed) and not variable._in_memory


class Unread:
    """Such a variable as a store, whose slices have this dtype."""

    def __init__(self, variable: xr.Variable, dtype: Any) -> None:
        # A slice of it all is not affected by later writes to the variable.
        self._variable = variable[...]
        self.array, self.shape, self.dtype = self._variable._data, variable.shape, dtype
        preferred = variable.encoding.get("preferred_chunks", {})
        sizes = (preferred.get(dim) for dim in variable.dims)
        self.chunks = [size if isinstance(size, int) else 1 for size in sizes]

    def __getitem__(self, box: Any) -> Array:
        return np.asarray(self._variable[box].values, self.dtype)


def lazy_pad(request: Request) -> Any:
    """Return the data of a variable. The request's array is ``Unread``."""
    if callable(request.mode):
        problem = "a function as the mode needs whole lines, but the array is still in its file"
        raise refusal(TypeError, f"{problem}; call its load() first")
    lazy = indexing.LazilyIndexedArray(_Padded(request))
    return indexing.MemoryCachedArray(indexing.CopyOnWriteArray(lazy))


class _Padded(BackendArray):
    """This keeps the request and not its parsed form, which cannot be pickled."""

    def __init__(self, request: Request) -> None:
        self.array = request.array
        self._request = deepcopy(request._replace(array=None))
        like = stand_in(self.array)
        parsed = parse(request._replace(array=like))
        check_elements(like, parsed)
        self.shape, self.dtype = tuple(parsed.shape), like.dtype

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> Array:
        wanted = [
            range(size)[each] if isinstance(each, slice) else np.atleast_1d(each)
            for each, size in zip(key, self.shape, strict=True)
        ]
        is_kept = [isinstance(each, slice) or np.ndim(each) > 0 for each in key]
        shape = [len(cells) for cells, keeps in zip(wanted, is_kept, strict=True) if keeps]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        return self._tiles_for(wanted).read(wanted).reshape(shape)

    def _tiles_for(self, wanted: list[Cells]) -> Tiles:
        """The input is cut where the wanted cells start and end, so that little else is read."""
        array = self.array
        parsed = parse(self._request._replace(array=stand_in(array)))
        tile = tile_of(list(map(max, array.shape, self.shape)), self.dtype, chunk_of(array))
        chunks = []
        for size, step, cells, sides in zip(array.shape, tile, wanted, parsed.sides, strict=True):
            ends = [int(end) - sides[0].width for end in (cells[0], cells[-1] + 1)]
            # The last bits of a mean depend on the cuts, and must be the same in every read.
            has_mean = any(side.rule.mode == "mean" and side.width > 0 for side in sides)
            chunks.append([len(each) for each in cut(size, step, 0, () if has_mean else ends)])
        return Tiles(array, parsed, chunks, tile)
