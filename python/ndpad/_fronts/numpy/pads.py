"""Chooses the route of a pad, where a copy of the array may be too much: files and large crops."""

from typing import Any

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.padding import Parsed, parse
from ndpad._calls.request import Request
from ndpad._calls.stores import is_store
from ndpad._calls.types import Array
from ndpad._core import Family
from ndpad._numpy.elementwise import new_like, pad_with_function
from ndpad._numpy.routes import (
    as_array,
    is_masked,
    pad_by_kernels,
    pad_declined,
    replace_mask,
    with_settings_of,
)

# From this size on, a file is padded in tiles, so that it is never copied to memory.
_LARGE_BYTES = 4 << 20
# From this size on, so is an array that is cropped and padded in a computing mode.
_LARGE_CROP_BYTES = 8 << 20


def pad_array(request: Request) -> Array:
    array, out = request.array, request.out
    if out is not None:
        _check_out(out, array)
    # The kernels take no subclass, such as a memmap, but they can write to its view.
    viewed = request if out is None or is_masked(out) else request._replace(out=np.asarray(out))
    if (result := pad_by_kernels(viewed)) is not NotImplemented:
        return result if out is None else out
    parsed = parse(request)
    return _pad_into_new(array, parsed) if out is None else _pad_into(array, parsed, out)


def pad_with_stores(request: Request) -> Any:
    """There is an ``out``, and it or the input is a store."""
    from ndpad._chunks.stores import write_tiles  # Few calls need what it imports.

    array, out = request.array, request.out
    if not is_store(out):
        _check_out(out, array)
        if callable(request.mode):
            return pad_array(request._replace(array=as_array(array)))
    return write_tiles(request if is_store(array) else request._replace(array=as_array(array)))


def _pad_into_new(array: Array, parsed: Parsed) -> Array:
    if callable(parsed.request.mode) or not _crops_in_tiles(array, parsed):
        return pad_declined(parsed)
    from ndpad._chunks.tiles import pad_in_tiles  # Few calls need what it imports.

    result = pad_in_tiles(array, parsed, new_like(array, parsed.shape, parsed.order))
    return with_settings_of(array, result)


def _crops_in_tiles(array: Any, parsed: Parsed) -> bool:
    """The other routes copy all of the input, and miss the lines of a ramp in a cropped border."""
    pairs = zip(array.shape, parsed.sides, strict=True)
    sides = [(size, side) for size, pair in pairs for side in pair]
    families = {side.rule.family for _, side in sides if side.rule.computes and side.width > 0}
    if not families or array.dtype.hasobject or 0 in parsed.shape:
        return False
    if is_masked(array) and array.mask is np.ma.nomask:
        return False  # Its data may suit the kernels.
    if array.nbytes >= _LARGE_CROP_BYTES:
        return any(side.width < 0 for _, side in sides)
    return Family.ramp in families and any(side.width < -size for size, side in sides)


def _pad_into(array: Array, parsed: Parsed, out: Array) -> Array:
    is_large = max(array.nbytes, out.nbytes) >= _LARGE_BYTES
    if parsed.may_be_files and is_large and not array.dtype.hasobject:
        if not callable(parsed.request.mode):
            from ndpad._chunks.tiles import pad_in_tiles  # Few calls need what it imports.

            return pad_in_tiles(array, parsed, out)
        if not is_masked(out) and all(side.width >= 0 for side in parsed.all_sides()):
            from ndpad._numpy.drafts import file_like  # Few calls need what it imports.

            # The function may raise, so out gets only a finished result.
            with file_like(out) as draft:
                out[...] = pad_with_function(array, parsed, draft)
            return out
    result = pad_array(parsed.request._replace(out=None, order=parsed.order))
    np.asarray(out)[...] = np.asarray(result)
    if is_masked(out):
        replace_mask(out, np.ma.getmaskarray(result))
    return out


def _check_out(out: Any, array: Array) -> None:
    if not isinstance(out, np.ndarray):
        rule = "it must be a NumPy array, or one of Zarr or HDF5"
        raise refusal(TypeError, f"out is a {type(out).__name__}, but {rule}")
    if is_masked(array) and not is_masked(out):
        raise refusal(TypeError, "the input is a masked array, so out must be one too")
    if not is_masked(out) or (mask := np.ma.getmask(out)) is np.ma.nomask:
        return
    if not mask.flags.writeable:
        raise refusal(ValueError, "the mask of out is read-only; it must be writeable")
    if np.shares_memory(mask, np.ma.getmask(array)):
        raise refusal(ValueError, "the mask of out overlaps the input's; pass separate memory")
