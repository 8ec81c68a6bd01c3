"""Chooses the route of a pad, where a copy of the array may be too much: files and large crops."""

from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.types import Array, Call, Parsed
from ndpad._numpy.elementwise import new_like, pad_with_function
from ndpad._numpy.routes import is_masked, pad_declined, parse, replace_mask, with_settings_of

# From this size on, no copy of a file is made.
_LARGE_BYTES = 4 << 20
# Nor of an array that a computing mode crops.
_LARGE_CROP_BYTES = 8 << 20


def pad_into_new(array: Array, call: Call) -> Array:
    result: Array = NotImplemented if is_masked(array) else _core.pad(array, *call)
    if result is not NotImplemented:
        return result
    parsed = parse(array, call)
    call = call._replace(order=parsed.order)
    if callable(call.mode) or not _crops_in_tiles(array, parsed):
        return pad_declined(array, parsed, call)
    from ndpad._chunks.tiles import pad_in_tiles  # Few calls need what it imports.

    result = pad_in_tiles(array, parsed, call, new_like(array, parsed.shape, parsed.order))
    return with_settings_of(array, result) if is_masked(array) else result


def _crops_in_tiles(array: Any, parsed: Parsed) -> bool:
    """The other routes copy all of the input, and miss the lines of a ramp in a cropped border."""
    pairs = zip(array.shape, parsed.sides, strict=True)
    sides = [(size, side) for size, pair in pairs for side in pair]
    modes = {side.mode for _, side in sides if side.computes and side.width > 0}
    if not modes or array.dtype.hasobject or 0 in parsed.shape:
        return False
    if is_masked(array) and array.mask is np.ma.nomask:
        return False  # Its data may suit the kernels.
    if array.nbytes >= _LARGE_CROP_BYTES:
        return any(side.width < 0 for _, side in sides)
    return "linear_ramp" in modes and any(side.width < -size for size, side in sides)


def pad_into(array: Array, call: Call) -> Array:
    out = call.out
    if not isinstance(out, np.ndarray):
        raise refusal(TypeError, f"out is a {type(out).__name__}, but it must be a NumPy array")
    if is_masked(out):
        _check_mask(out, array)
    elif is_masked(array):
        raise refusal(TypeError, "the input is a masked array, so out must be one too")
    elif _core.pad(array, *call._replace(out=np.asarray(out))) is not NotImplemented:
        return out
    parsed = parse(array, call)
    call = call._replace(out=None, order=parsed.order)
    is_large = max(array.nbytes, out.nbytes) >= _LARGE_BYTES
    if parsed.may_be_files and is_large and not array.dtype.hasobject:
        if not callable(call.mode):
            from ndpad._chunks.tiles import pad_in_tiles  # Few calls need what it imports.

            return pad_in_tiles(array, parsed, call, out)
        if not is_masked(out) and all(side.width >= 0 for pair in parsed.sides for side in pair):
            from ndpad._numpy.drafts import file_like  # Few calls need what it imports.

            # The function may raise, so out gets only a finished result.
            with file_like(out) as draft:
                out[...] = pad_with_function(array, parsed, call.mode, call.options, draft)
            return out
    result = pad_into_new(array, call)
    np.asarray(out)[...] = np.asarray(result)
    if is_masked(out):
        replace_mask(out, np.ma.getmaskarray(result))
    return out


def _check_mask(out: Any, array: Array) -> None:
    if out.mask is np.ma.nomask:
        return
    if not out.mask.flags.writeable:
        raise refusal(ValueError, "the mask of out is read-only; it must be writeable")
    if np.shares_memory(out.mask, np.ma.getmask(array)):
        raise refusal(ValueError, "the mask of out overlaps the input's; pass separate memory")
