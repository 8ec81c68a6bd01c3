"""Routes for the calls that the kernels do not take as they are."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.types import Array, Call, Parsed, Side
from ndpad._numpy.elementwise import pad_elementwise, pad_with_function

# From this size on, the routes below make no copy of a file.
_LARGE_BYTES = 4 << 20


def overrides_numpy(array: object) -> bool:
    """Whether the type has its own versions of NumPy's functions, as arrays with units do."""
    default = np.ndarray.__array_function__
    return getattr(type(array), "__array_function__", default) is not default


def data_of(array: Any) -> Any:
    """What is under a mask keeps its own type."""
    return array.data if is_masked(array) else array


def as_array(array: Any, operation: str = "pad") -> Array:
    """Convert, unless that would drop something of the array's: a mask, units, a gradient."""
    data = data_of(array)
    if overrides_numpy(data) or (
        hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray | np.generic)
    ):
        raise TypeError(
            f"{operation}: cannot return a {_kind(data)}; convert it with numpy.asarray first"
        )
    if isinstance(array, np.ndarray):
        return np.ma.MaskedArray(array) if is_masked(array) else np.asarray(array)
    # NumPy would read the keys of a mapping, and it wraps what it does not know as one object.
    converted = None if isinstance(array, Mapping) else np.asarray(array)
    if converted is None or (
        converted.ndim == 0
        and converted[()] is array
        and not isinstance(array, Number | np.generic)
    ):
        raise TypeError(
            f"{operation}: got a {_kind(array)}, which is not a kind of array that ndpad knows; "
            "convert it to a NumPy array first"
        )
    _check_rows(array, converted.ndim, operation)
    return converted


def _check_rows(nested: Any, rank: int, operation: str) -> None:
    """Of arrays in a list, NumPy keeps only the numbers."""
    rows = [nested]
    for _ in range(rank - 1):
        rows = [row for each in rows if isinstance(each, list | tuple) for row in each]
        for row in {type(row): row for row in rows}.values():
            if (
                is_masked(row)
                or isinstance(row, Mapping)
                or (isinstance(row, np.ndarray) and overrides_numpy(row))
            ):
                raise TypeError(
                    f"{operation}: the list holds a {_kind(row)}, whose meaning NumPy would drop; "
                    "join its items into one array first"
                )


def _kind(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def is_masked(array: object) -> bool:
    # The first two tests spare plain arrays the import of numpy.ma.
    return (
        isinstance(array, np.ndarray)
        and type(array) is not np.ndarray
        and isinstance(array, np.ma.MaskedArray)
    )


def pad_by_route(array: Array, call: Call) -> Array:
    out = call.out
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"pad: out is a {type(out).__name__}, but it must be a NumPy array")
    if is_masked(out):
        _check_mask(out, array)
    elif not is_masked(array):
        result = _core.pad(array, *call._replace(out=None if out is None else np.asarray(out)))
        if result is not NotImplemented:
            return result if out is None else out
    elif out is not None:
        raise TypeError("pad: the input is a masked array, so out must be one too")
    return pad_declined(array, call)


def pad_declined(array: Array, call: Call) -> Array:
    """Pad what the kernels have declined, or cannot be asked because it has a mask."""
    parsed, out = parse(array, call), call.out
    call = call._replace(out=None, order=parsed.order)
    if out is None:
        return _pad_into_new(array, parsed, call)
    is_large = max(array.nbytes, out.nbytes) >= _LARGE_BYTES
    if parsed.may_be_files and is_large and not array.dtype.hasobject:
        if not callable(call.mode):
            from ndpad._chunks.tiles import pad_in_tiles  # It pads each tile through this module.

            return pad_in_tiles(array, parsed, call, out)
        if not is_masked(out) and all(side.width >= 0 for pair in parsed.sides for side in pair):
            from ndpad._numpy.drafts import file_like  # Few calls need what it imports.

            # The function may raise, so out gets only a finished result.
            with file_like(out) as draft:
                out[...] = pad_with_function(array, parsed, call.mode, call.options, draft)
            return out
    # The kernels may have declined only because of out.
    result = _core.pad(array, *call)
    result = _pad_into_new(array, parsed, call) if result is NotImplemented else result
    np.asarray(out)[...] = np.asarray(result)
    if is_masked(out):
        replace_mask(out, np.ma.getmaskarray(result))
    return out


def parse(array: Array, call: Call) -> Parsed:
    if callable(call.mode):
        # A function gets all the keywords, as in NumPy. Of ours, only "fill" is a likely one.
        for name in () if call.as_numpy else ("interior", "channel_axis", "lon_axis"):
            if call.options.get(name) is not None:
                raise ValueError(f"pad: {name} does not apply to a function as the mode")
        call = call._replace(mode="constant", options={})
    sides, *rest = _core.parse(array, *call)
    return Parsed([(Side(*before), Side(*after)) for before, after in sides], *rest)


def check_elements(like: Array, shape: tuple[int, ...], parsed: Parsed, call: Call) -> None:
    """Raise what a pad would about the dtype and the values, by padding a few cells."""
    sizes = [
        min(size, 2 if axis == parsed.lon_axis or _turns_over(pair) else 1)
        for axis, (size, pair) in enumerate(zip(shape, parsed.sides, strict=True))
    ]
    if parsed.channel_axis is not None:
        sizes[parsed.channel_axis] = len(parsed.fill)
    widths = {
        axis: [int(side.width > 0) for side in pair] for axis, pair in enumerate(parsed.sides)
    }
    few = np.zeros(sizes, like.dtype)
    if is_masked(like):
        few = np.ma.MaskedArray(few, np.count_nonzero(np.ma.getmask(like)) > 0)
    pad_by_route(few, call._replace(pad_width=widths))


def _turns_over(pair: tuple[Side, Side]) -> bool:
    return any(side.odd and side.width > 0 for side in pair)


def _check_mask(out: Any, array: Array) -> None:
    if out.mask is np.ma.nomask:
        return
    if not out.mask.flags.writeable:
        raise ValueError("pad: the mask of out is read-only; it must be writeable")
    if np.shares_memory(out.mask, np.ma.getmask(array)):
        raise ValueError("pad: the mask of out overlaps the input's; pass separate memory")


def replace_mask(array: Any, mask: Array | bool) -> None:
    was_hard = array.hardmask
    array.soften_mask().mask = mask
    if was_hard:
        array.harden_mask()


def _pad_into_new(array: Array, parsed: Parsed, call: Call) -> Array:
    if callable(call.mode):
        result = pad_with_function(array, parsed, call.mode, call.options)
    elif is_masked(array):
        result = _pad_masked(array, parsed, call)
    elif not array.dtype.isnative and array.dtype.kind in "iufc":
        result = _pad_byte_swapped(array, call)
    else:
        result = pad_elementwise(array, parsed, call)
    return with_settings_of(array, result) if is_masked(array) else result


def _pad_byte_swapped(array: Array, call: Call) -> Array:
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


def _pad_masked(array: Any, parsed: Parsed, call: Call) -> Array:
    sides = [side for pair in parsed.sides for side in pair]
    has_masked_cells = np.count_nonzero(array.mask) > 0
    if any(value is np.ma.masked for value in [*parsed.fill, *(side.value for side in sides)]) or (
        has_masked_cells and any(side.computes for side in sides)
    ):
        return pad_elementwise(array, parsed, call)
    data = pad_by_route(np.asarray(array), call)
    if not has_masked_cells:
        return np.ma.MaskedArray(data)
    widths = {axis: [side.width for side in pair] for axis, pair in enumerate(parsed.sides)}
    modes = {
        axis: ["constant" if side.mode == "empty" else side.mode for side in pair]
        for axis, pair in enumerate(parsed.sides)
    }
    options = {"interior": parsed.interior, "lon_axis": parsed.lon_axis}
    options = {name: value for name, value in options.items() if name in call.options}
    mask = pad_by_route(array.mask, call._replace(pad_width=widths, mode=modes, options=options))
    return np.ma.MaskedArray(data, mask)


def with_settings_of(array: Any, result: Any) -> Array:
    # A default fill value need not fit its own dtype, so only another one is passed on.
    # Reading fill_value would store that default in the array.
    given = array._fill_value
    if given is not None and repr(array.fill_value) != repr(result.view().fill_value):
        result.fill_value = array.fill_value
    settled: Array = result.harden_mask() if array.hardmask else result
    return settled
