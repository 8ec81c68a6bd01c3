"""A pad into an ``out`` that may have a mask, or be a file."""

from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.types import Array, Call
from ndpad._numpy.elementwise import pad_with_function
from ndpad._numpy.routes import is_masked, pad_declined, parse, replace_mask

# From this size on, no copy of a file is made.
_LARGE_BYTES = 4 << 20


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
    # The kernels may have declined only because of out.
    result = _core.pad(array, *call)
    result = pad_declined(array, parsed, call) if result is NotImplemented else result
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
