"""A pad from or into a store, such as an array of Zarr or HDF5, in tiles of its whole chunks."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.padding import parse
from ndpad._calls.request import Request
from ndpad._calls.stores import is_store
from ndpad._chunks.steps import slices, tile_shape
from ndpad._chunks.tiles import Tiles
from ndpad._numpy.routes import check_elements, is_masked, replace_mask, stand_in

TILE_BYTES = 8 << 20  # An element counts as 4 bytes or more, since a ramp widens it.


def write_tiles(request: Request) -> Any:
    array, out = request.array, request.out
    if callable(request.mode):
        problem = "a function as the mode needs whole lines, which a store does not have"
        raise refusal(TypeError, f"{problem}; give a numpy.memmap as out")
    like = stand_in(array)
    parsed = parse(request._replace(array=like, out=None if is_store(out) else out))
    if is_store(out):
        check_out(out, array, parsed.shape, [array])
    check_elements(like, parsed)
    if 0 in parsed.shape:
        return out

    # Each chunk of out is written once. If it has none, the tiles follow those of the input.
    read, written = chunk_of(array), chunk_of(out)
    shifts = [before.width for before, _ in parsed.sides]
    origins = shifts if prod(written) == 1 else [0] * like.ndim
    tile = tile_of(list(map(max, like.shape, parsed.shape)), like.dtype, covering(written, read))
    chunks = [
        [len(cells) for cells in cut(size, step, origin - shift)]
        for size, step, origin, shift in zip(like.shape, tile, origins, shifts, strict=True)
    ]
    tiles = Tiles(array, parsed, chunks, tile)
    if is_masked(out):
        replace_mask(out, False)
    target = out if is_store(out) else np.asarray(out)
    for box in product(*map(cut, parsed.shape, tile, origins)):
        target[slices(tuple((cells.start, cells.stop) for cells in box))] = tiles.read(box)
    return out


def cut(size: int, step: int, origin: int, also: Iterable[int] = ()) -> list[range]:
    """Cut an axis at ``origin``, at every whole step from there, and ``also`` at some places."""
    cuts = {cell for cell in (*range(origin % step, size, step), *also) if 0 < cell < size}
    return [range(*ends) for ends in pairwise([0, *sorted(cuts), size])]


def chunk_of(array: Any) -> list[int]:
    """Return the shape of the parts in which an array is read and written."""
    chunk = None
    with suppress(NotImplementedError):  # Zarr's answer for chunks of several sizes.
        chunk = getattr(array, "shards", None) or getattr(array, "chunks", None)
    pairs = zip(chunk or [1] * len(array.shape), array.shape, strict=True)
    return [max(min(pair), 1) for pair in pairs]


def covering(chunk: Sequence[int], other: Sequence[int]) -> list[int]:
    """Repeat a chunk until it covers the other, unless that is far larger than both."""
    larger = [size * -(-least // size) for size, least in zip(chunk, other, strict=True)]
    return larger if prod(larger) <= 4 * max(prod(chunk), prod(other)) else list(chunk)


def tile_of(shape: Sequence[int], dtype: np.dtype[Any], chunk: Sequence[int]) -> list[int]:
    """Return the shape of a tile of one or more chunks."""
    counts = [-(-size // step) for size, step in zip(shape, chunk, strict=True)]
    most = TILE_BYTES // max(dtype.itemsize, 4) // prod(chunk)
    counts = tile_shape(counts, max(most, 1), range(len(shape)))
    return [count * step for count, step in zip(counts, chunk, strict=True)]


def check_out(out: Any, like: Any, shape: Sequence[int], sources: Iterable[Any]) -> None:
    """``sources`` are the arrays that the input reads. A store may have any byte order."""
    if is_masked(like):
        problem = f"the input is a masked array, but a {type(out).__name__} holds no mask"
        raise refusal(TypeError, f"{problem}; pass the input's filled() values")
    if not np.can_cast(like.dtype, out.dtype, "equiv"):
        raise refusal(TypeError, f"out has dtype {out.dtype}, but it must be {like.dtype}")
    if out.shape != tuple(shape):
        raise refusal(ValueError, f"out has shape {out.shape}, but it must be {tuple(shape)}")
    is_read_only = getattr(getattr(out, "file", None), "mode", None) == "r"
    if is_read_only or getattr(out, "read_only", False) or not hasattr(out, "__setitem__"):
        raise refusal(ValueError, "out is read-only; it must be writeable")
    if _place(out) in [_place(_unwrapped(each)) for each in sources]:
        raise refusal(ValueError, "out is the array that the input reads; pass another one")


def sources_of(array: Any) -> list[Any]:
    """Return the arrays that a Dask array reads, or else just this one."""
    if not hasattr(array, "dask"):
        return [array]
    # dask.array.from_array keeps what it reads in a layer of its own.
    layers = array.dask.layers
    return [layer[name] for name, layer in layers.items() if name.startswith("original-")]


def _unwrapped(array: Any) -> Any:
    """Take off the layers that xarray puts around an array of a file."""
    while type(array).__module__.startswith(("xarray.", "ndpad.")):
        array = array.get_array() if hasattr(array, "get_array") else getattr(array, "array", None)
    return array


def _place(array: Any) -> Any:
    """Return a value that is equal for two handles of one array."""
    if hasattr(array, "store_path"):
        path = str(array.store_path)
        return os.path.realpath(path.removeprefix("file://")) if path[:7] == "file://" else path
    return array.id if type(array).__module__.startswith("h5py.") else id(array)
