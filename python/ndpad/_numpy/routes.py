"""Routes for the calls that the kernels do not take as they are."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.types import Array, Call, Parsed, Side
from ndpad._numpy.elementwise import pad_elementwise, pad_with_function


def overrides_numpy(array: object) -> bool:
    """Whether the type has its own versions of NumPy's functions, as arrays with units do."""
    default = np.ndarray.__array_function__
    return getattr(type(array), "__array_function__", default) is not default


def data_of(array: Any) -> Any:
    """What is under a mask keeps its own type."""
    return array.data if is_masked(array) else array


def is_foreign(array: object) -> bool:
    is_tensor = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray | np.generic)
    return is_tensor or overrides_numpy(array)


def as_array(array: Any) -> Array:
    """Convert, unless that would drop something of the array's: a mask, units, a gradient."""
    data = data_of(array)
    if is_foreign(data):
        raise refusal(
            TypeError, f"cannot return a {kind_of(data)}; convert it with numpy.asarray first"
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
        raise refusal(
            TypeError,
            f"got a {kind_of(array)}, which is not a kind of array that ndpad knows; "
            "convert it to a NumPy array first",
        )
    _check_rows(array, converted.ndim)
    return converted


def _check_rows(nested: Any, rank: int) -> None:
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
                raise refusal(
                    TypeError,
                    f"the list holds a {kind_of(row)}, whose meaning NumPy would drop; "
                    "join its items into one array first",
                )


def kind_of(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


def is_masked(array: object) -> bool:
    # The first two tests spare plain arrays the import of numpy.ma.
    return (
        isinstance(array, np.ndarray)
        and type(array) is not np.ndarray
        and isinstance(array, np.ma.MaskedArray)
    )


def pad_by_route(array: Array, call: Call) -> Array:
    """Into new memory."""
    result: Array = NotImplemented if is_masked(array) else _core.pad(array, *call)
    if result is not NotImplemented:
        return result
    parsed = parse(array, call)
    return pad_declined(array, parsed, call._replace(order=parsed.order))


def parse(array: Array, call: Call) -> Parsed:
    if callable(call.mode):
        # A function gets all the keywords, as in NumPy. Of ours, only "fill" is a likely one.
        for name in () if call.as_numpy else ("interior", "channel_axis", "lon_axis"):
            if call.options.get(name) is not None:
                raise refusal(ValueError, f"{name} does not apply to a function as the mode")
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


def replace_mask(array: Any, mask: Array | bool) -> None:
    was_hard = array.hardmask
    array.soften_mask().mask = mask
    if was_hard:
        array.harden_mask()


def pad_declined(array: Array, parsed: Parsed, call: Call) -> Array:
    """Pad what the kernels have declined, or cannot be asked because it has a mask."""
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
