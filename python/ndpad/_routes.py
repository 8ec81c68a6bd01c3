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


def as_array(array: Any, operation: str = "pad") -> Array:
    """Convert, unless that would drop something of the array's: a mask, units, a gradient."""
    if overrides_numpy(array) or (
        hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray | np.generic)
    ):
        name = f"{type(array).__module__}.{type(array).__qualname__}"
        raise TypeError(f"{operation}: cannot return a {name}; convert it with numpy.asarray first")
    return np.ma.MaskedArray(array) if is_masked(array) else np.asarray(array)


def pad_by_route(array: Array, call: Call) -> Array:
    out = call.out
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"pad: out is a {type(out).__name__}, but it must be a NumPy array")
    if is_masked(array) and out is not None and not is_masked(out):
        raise TypeError("pad: the input is a masked array, so out must be one too")

    if is_masked(out):
        _check_mask(out, array)
    elif not is_masked(array):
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


def is_masked(array: object) -> bool:
    # The first two tests spare plain arrays the import of numpy.ma.
    return (
        isinstance(array, np.ndarray)
        and type(array) is not np.ndarray
        and isinstance(array, np.ma.MaskedArray)
    )


def _check_mask(out: Any, array: Array) -> None:
    if out.mask is np.ma.nomask:
        return
    if not out.mask.flags.writeable:
        raise ValueError("pad: the mask of out is read-only; it must be writeable")
    if np.shares_memory(out.mask, np.ma.getmask(array)):
        raise ValueError("pad: the mask of out overlaps the input's; pass separate memory")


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
    if is_masked(array):
        return _with_settings_of(array, _pad_masked(array, sides, call))
    if callable(call.mode):
        return pad_with_function(array, sides, call.mode, call)
    result = _core.pad(array, *call)
    if result is NotImplemented and not array.dtype.isnative and array.dtype.kind in "iufc":
        return _pad_byte_swapped(array, call)
    return pad_elementwise(array, sides, call) if result is NotImplemented else result


def _pad_byte_swapped(array: Array, call: Call) -> Array:
    if call.order.strip().upper() == "A":  # The native copy may be contiguous where this is not.
        call = call._replace(order="F" if array.flags.fnc else "C")
    native = np.empty_like(array, array.dtype.newbyteorder("="))
    _copy_swapped(array, native)
    padded = pad_by_route(native, call)
    del native
    result = np.empty_like(padded, array.dtype)
    _copy_swapped(padded, result)
    return result


def _copy_swapped(source: Array, target: Array) -> None:
    """A pad of no width, from a view with each number's bytes reversed, beats NumPy's cast."""
    for part in ("real", "imag") if source.dtype.kind == "c" else ("real",):
        forward, backward = (
            getattr(each, part).squeeze()[..., None].view("u1") for each in (target, source)
        )
        _core.pad(backward[..., ::-1], 0, "edge", {}, forward, "K", False)


def _pad_masked(array: Any, sides: Sides, call: Call) -> Array:
    if callable(call.mode):
        return pad_with_function(array, sides, call.mode, call)
    flat = [side for pair in sides for side in pair]
    computes = any(side.odd or side.mode not in _COPYING_MODES for side in flat)
    has_masked_cells = np.count_nonzero(array.mask) > 0
    if any(side.value is np.ma.masked for side in flat) or (computes and has_masked_cells):
        return pad_elementwise(array, sides, call)
    data = pad_by_route(np.asarray(array), call)
    if not has_masked_cells:
        return np.ma.MaskedArray(data)
    modes = {
        axis: tuple("constant" if side.mode == "empty" else side.mode for side in pair)
        for axis, pair in enumerate(sides)
    }
    return np.ma.MaskedArray(data, pad_by_route(array.mask, call._replace(mode=modes, options={})))


def _with_settings_of(array: Any, result: Any) -> Array:
    # A default fill value need not fit its own dtype, so only another one is passed on.
    if repr(array.fill_value) != repr(result.fill_value):
        result.fill_value = array.fill_value
    settled: Array = result.harden_mask() if array.hardmask else result
    return settled
