"""Routes for the calls that the kernels do not take as they are."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.dimensions import is_labelled, refuse_labels
from ndpad._calls.errors import refusal
from ndpad._calls.padding import Parsed, parse
from ndpad._calls.request import Request
from ndpad._calls.types import Array
from ndpad._numpy.elementwise import pad_elementwise, pad_with_function


def overrides_numpy(array: object) -> bool:
    """Whether the type has its own versions of NumPy's functions, as arrays with units do."""
    default = np.ndarray.__array_function__
    return getattr(type(array), "__array_function__", default) is not default


def data_of(array: Any) -> Any:
    """Return the array under a mask, which may be of a subclass such as one with units."""
    return array.data if is_masked(array) else array


def is_foreign(array: object) -> bool:
    is_tensor = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray | np.generic)
    return is_tensor or overrides_numpy(array)


def as_array(array: Any, dtype: Any = None) -> Array:
    """Convert, unless that would drop something of the array's: a mask, units, a gradient."""
    data = data_of(array)
    if not isinstance(data, np.ndarray | list) and is_labelled(data):
        raise refuse_labels(data)
    if is_foreign(data):
        raise refusal(
            TypeError, f"cannot return a {kind_of(data)}; convert it with numpy.asarray first"
        )
    if isinstance(array, np.ndarray):
        return (
            np.ma.MaskedArray(array, dtype=dtype) if is_masked(array) else np.asarray(array, dtype)
        )
    # NumPy would read the keys of a mapping, and it wraps what it does not know as one object.
    converted = None if isinstance(array, Mapping) else np.asarray(array, dtype)
    if converted is None or (
        converted.ndim == 0
        and converted[()] is array
        and not isinstance(array, Number | np.generic)
    ):
        raise refusal(
            TypeError,
            f"got a {kind_of(array)}, which is not a kind of array that ndpad knows; "
            "convert it to a NumPy array first",
        )
    _check_rows(array, converted.ndim)
    return converted


def _check_rows(nested: Any, rank: int) -> None:
    """Refuse rows with a mask or units, since NumPy would keep only their numbers."""
    rows = [nested]
    for _ in range(rank - 1):
        rows = [row for each in rows if isinstance(each, list | tuple) for row in each]
        for row in {type(row): row for row in rows}.values():
            if (
                is_masked(row)
                or isinstance(row, Mapping)
                or (isinstance(row, np.ndarray) and overrides_numpy(row))
            ):
                raise refusal(
                    TypeError,
                    f"the list holds a {kind_of(row)}, whose meaning NumPy would drop; "
                    "join its items into one array first",
                )


def kind_of(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def stand_in(array: Any) -> Array:
    """Return an array of this shape and dtype that takes no memory, to check a call with."""
    return np.broadcast_to(np.zeros((), array.dtype), array.shape)


def is_masked(array: object) -> bool:
    # The first two tests spare plain arrays the import of numpy.ma.
    return (
        isinstance(array, np.ndarray)
        and type(array) is not np.ndarray
        and isinstance(array, np.ma.MaskedArray)
    )


def pad_by_kernels(request: Request, as_numpy: bool = False) -> Array:
    """Return NotImplemented if they decline, as they do for a masked array."""
    result: Array = _core.pad(request.array, *request[3:], as_numpy)
    return result


def pad_by_route(request: Request, as_numpy: bool = False) -> Array:
    """The request has no ``out``."""
    result = pad_by_kernels(request, as_numpy)
    return pad_declined(parse(request, as_numpy)) if result is NotImplemented else result


def _pad_another(array: Array, parsed: Parsed, **changes: Any) -> Array:
    request = parsed.request._replace(array=array, out=None, order=parsed.order, **changes)
    return pad_by_route(request, parsed.as_numpy)


def check_elements(like: Array, parsed: Parsed) -> None:
    """Raise what a pad would about the dtype and the values, by padding a few cells."""
    is_odd = parsed.by_axis(lambda side: side.rule.is_odd and side.width > 0)
    sizes = [
        min(size, 2 if axis == parsed.lon_axis or any(is_odd[axis]) else 1)
        for axis, size in enumerate(parsed.request.array.shape)
    ]
    if parsed.channel_axis is not None:
        sizes[parsed.channel_axis] = len(parsed.fill)
    if parsed.negate is not None and (channels := parsed.negate[0]) is not None:
        sizes[channels] = parsed.request.array.shape[channels]
    few = np.zeros(sizes, like.dtype)
    if is_masked(like):
        few = np.ma.MaskedArray(few, np.count_nonzero(np.ma.getmask(like)) > 0)
    _pad_another(few, parsed, pad_width=parsed.by_axis(lambda side: int(side.width > 0)))


def replace_mask(array: Any, mask: Array | bool) -> None:
    was_hard = array.hardmask
    array.soften_mask().mask = mask
    if was_hard:
        array.harden_mask()


def pad_declined(parsed: Parsed) -> Array:
    """Pad what the kernels have declined, into new memory."""
    array = parsed.request.array
    if callable(parsed.request.mode):
        result = pad_with_function(array, parsed)
    elif is_masked(array):
        result = _pad_masked(array, parsed)
    elif not array.dtype.isnative and array.dtype.kind in "iufc":
        result = _pad_byte_swapped(array, parsed)
    else:
        result = pad_elementwise(array, parsed)
    return with_settings_of(array, result)


def _pad_byte_swapped(array: Array, parsed: Parsed) -> Array:
    native = np.empty_like(array, array.dtype.newbyteorder("="))
    _copy_swapped(array, native)
    padded = _pad_another(native, parsed)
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


def needs_both_at_once(parsed: Parsed, has_mask: bool) -> bool:
    """Whether the data and the mask cannot be padded one after the other.

    That is so if a fill is masked, or if a mode computes, since it must leave out masked cells.
    """
    sides = parsed.all_sides()
    is_filled = any(each is np.ma.masked for each in [*parsed.fill, *(x.value for x in sides)])
    computes = parsed.negate is not None or any(side.rule.computes for side in sides)
    return is_filled or (has_mask and computes)


def _pad_masked(array: Any, parsed: Parsed) -> Array:
    has_masked_cells = bool(np.count_nonzero(array.mask))
    if needs_both_at_once(parsed, has_masked_cells):
        return pad_elementwise(array, parsed)
    data = _pad_another(np.asarray(array), parsed)
    if not has_masked_cells:
        return np.ma.MaskedArray(data)
    widths, modes = parsed.by_axis(lambda side: side.width), written_modes(parsed)
    options = {"interior": parsed.interior, "lon_axis": parsed.lon_axis}
    options = {name: value for name, value in options.items() if name in parsed.request.options}
    mask = _pad_another(array.mask, parsed, pad_width=widths, mode=modes, options=options)
    return np.ma.MaskedArray(data, mask)


def written_modes(parsed: Parsed) -> dict[int, Any]:
    """The modes, with zeros in place of the undefined values of ``empty``."""
    return parsed.by_axis(lambda side: side.rule.mode if side.rule.mode != "empty" else "constant")


def with_settings_of(array: Any, result: Array) -> Array:
    """If the array is masked, give the result its fill value and its hard or soft mask."""
    if not (is_masked(array) and isinstance(result, np.ma.MaskedArray)):
        return result
    # A default fill value need not fit its own dtype, so only one that was set is passed on.
    # Reading fill_value would store that default in the array.
    if array._fill_value is not None and repr(array.fill_value) != repr(result.view().fill_value):
        result.fill_value = array.fill_value
    return result.harden_mask() if array.hardmask else result
