"""Routes for the calls that the kernels do not take as they are."""

from typing import Any

import numpy as np

from ndpad import _core
from ndpad._elementwise import pad_elementwise, pad_with_function
from ndpad._types import Array, Call, Side, Sides

_COPYING_MODES = {"constant", "edge", "reflect", "symmetric", "wrap", "empty"}


def overrides_numpy(array: object) -> bool:
    """Whether the type has its own versions of NumPy's functions, as arrays with units do."""
    default = np.ndarray.__array_function__
    return getattr(type(array), "__array_function__", default) is not default


def as_array(array: Any) -> Array:
    """Convert, unless that would drop something of the array's: a mask, units, a gradient."""
    if overrides_numpy(array) or (
        hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
    ):
        name = f"{type(array).__module__}.{type(array).__qualname__}"
        raise TypeError(f"pad: cannot return a {name}; convert it with numpy.asarray first")
    return array if _is_masked(array) else np.asarray(array)


def pad_by_route(array: Array, call: Call) -> Array:
    out = call.out
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"pad: out is a {type(out).__name__}, but it must be a NumPy array")
    if _is_masked(array) and out is not None and not _is_masked(out):
        raise TypeError("pad: the input is a masked array, so out must be one too")

    if not _is_masked(array) and not _is_masked(out):
        result = _core.pad(array, *call._replace(out=None if out is None else np.asarray(out)))
        if result is not NotImplemented:
            return result if out is None else out

    result = _pad_into_new(array, list_sides(array, call), call._replace(out=None))
    if out is None:
        return result
    np.asarray(out)[...] = np.asarray(result)
    if isinstance(out, np.ma.MaskedArray):
        _replace_mask(out, np.ma.getmaskarray(result))
    return out


def _is_masked(array: object) -> bool:
    # The first two tests spare plain arrays the import of numpy.ma.
    return (
        isinstance(array, np.ndarray)
        and type(array) is not np.ndarray
        and isinstance(array, np.ma.MaskedArray)
    )


def _replace_mask(array: Any, mask: Array) -> None:
    was_hard = array.hardmask
    array.soften_mask().mask = mask
    if was_hard:
        array.harden_mask()


def list_sides(array: Array, call: Call) -> Sides:
    if callable(call.mode):
        call = call._replace(mode="constant", options={})
    return [(Side(*before), Side(*after)) for before, after in _core.list_sides(array, *call)]


def _pad_into_new(array: Array, sides: Sides, call: Call) -> Array:
    if callable(call.mode):
        return pad_with_function(array, sides, call.mode, call)
    if _is_masked(array):
        return _pad_masked(array, sides, call)
    result = _core.pad(array, *call)
    if result is NotImplemented and not array.dtype.isnative and array.dtype.kind in "iufc":
        native = array.astype(array.dtype.newbyteorder("="))
        return pad_by_route(native, call).astype(array.dtype)
    return pad_elementwise(array, sides, call) if result is NotImplemented else result


def _pad_masked(array: Any, sides: Sides, call: Call) -> Array:
    flat = [side for pair in sides for side in pair]
    computes = any(side.odd or side.mode not in _COPYING_MODES for side in flat)
    has_masked_cells = array.mask is not np.ma.nomask and (not computes or array.mask.any())
    if any(side.value is np.ma.masked for side in flat) or (computes and has_masked_cells):
        return pad_elementwise(array, sides, call)
    data = pad_by_route(np.asarray(array), call)
    mask = pad_by_route(array.mask, call._replace(options={})) if has_masked_cells else np.ma.nomask
    return np.ma.MaskedArray(data, mask, fill_value=array.fill_value, hard_mask=array.hardmask)
