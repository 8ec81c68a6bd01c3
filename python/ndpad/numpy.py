"""A drop-in for ``numpy.pad``, with NumPy's signature, casts, memory order and errors."""

from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ndpad import _core
from ndpad._calls.padding import parse
from ndpad._calls.request import Request
from ndpad._calls.types import (
    KEYWORD_OF_MODE,
    Array,
    NumpyMode,
    NumpyOptions,
    PadFunction,
    PadWidth,
    ScalarT,
)
from ndpad._numpy.elementwise import pad_elementwise
from ndpad._numpy.fills import numpy_items, ramp_dtype
from ndpad._numpy.routes import overrides_numpy, pad_by_route

__all__ = ["pad"]


# fmt: off
@overload
def pad(array: NDArray[ScalarT], pad_width: PadWidth, mode: NumpyMode = ...,
        **kwargs: Unpack[NumpyOptions]) -> NDArray[ScalarT]: ...
@overload
def pad(array: NDArray[ScalarT], pad_width: PadWidth, mode: PadFunction,
        **kwargs: Any) -> NDArray[ScalarT]: ...
@overload
def pad(array: ArrayLike, pad_width: PadWidth, mode: NumpyMode = ...,
        **kwargs: Unpack[NumpyOptions]) -> Array: ...
@overload
def pad(array: ArrayLike, pad_width: PadWidth, mode: PadFunction, **kwargs: Any) -> Array: ...
# fmt: on
def pad(
    array: Any, pad_width: PadWidth, mode: NumpyMode | PadFunction = "constant", **kwargs: Any
) -> Any:
    """Pad an array as ``numpy.pad`` does.

    Parameters
    ----------
    array
        Anything that ``numpy.asarray`` converts. A type that overrides ``numpy.pad`` pads itself.
    pad_width
        One width, a ``(before, after)`` pair, or a pair for each axis, or a dict by axis.
        None may be negative.
    mode
        ``constant``, ``edge``, ``reflect``, ``symmetric``, ``wrap``, ``linear_ramp``, ``maximum``,
        ``minimum``, ``mean``, ``median`` or ``empty``. A function gets each line, its widths, its
        axis and ``kwargs``, and writes the borders in place.
    constant_values
        The border of ``constant``, in the forms of ``pad_width``. It is cast to the array's dtype.
    end_values
        Where ``linear_ramp`` ends, in the forms of ``pad_width``. The default is 0.
    stat_length
        How many cells next to the border a statistic reads. The default is the whole axis.
    reflect_type
        ``"odd"`` makes ``reflect`` and ``symmetric`` give ``2 * edge - value``.

    Examples
    --------
    >>> from ndpad.numpy import pad
    >>> pad([1, 2, 3], 1, constant_values=4.5)
    array([4, 1, 2, 3, 4])
    """
    if type(array) is not np.ndarray:
        if overrides_numpy(array):
            return _pad_by_override(array, (array, pad_width, mode), kwargs)
        array = np.asarray(array)
    try:
        needs_no_casts = not kwargs and mode in KEYWORD_OF_MODE
        options = kwargs if needs_no_casts else _convert_options(array, mode, kwargs)
        result = _core.pad(array, pad_width, mode, options, None, "A", True)
    except (TypeError, ValueError):
        result = NotImplemented
    return _pad_step_by_step(array, pad_width, mode, kwargs) if result is NotImplemented else result


def _pad_step_by_step(array: Array, pad_width: Any, mode: Any, kwargs: dict[str, Any]) -> Array:
    """The core declined or refused. Convert the arguments in NumPy's order, to raise its errors."""
    widths = _convert_widths(pad_width, array.ndim)
    if mode == "constant":
        kwargs = {"constant_values": 0} | kwargs
    options = _convert_options(array, mode, kwargs)
    request = Request("pad", array, None, widths, mode, options, None, "A")
    try:
        return pad_by_route(request, as_numpy=True)
    except _core.FillError:
        if mode != "linear_ramp":
            raise
    # NumPy ramps from an end that the dtype cannot hold, and casts the values on the way.
    return pad_elementwise(array, parse(request, as_numpy=True))


def _pad_by_override(array: Any, arguments: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Let a type such as a Dask array pad itself, as NumPy does. ``np.pad`` only names the job."""
    result = array.__array_function__(np.pad, (type(array),), arguments, kwargs)
    if result is NotImplemented:
        raise TypeError(f"no implementation found for 'numpy.pad' on {type(array)}")
    return result


def _convert_widths(pad_width: Any, rank: int) -> Array:
    if isinstance(pad_width, dict):
        rows = [(0, 0)] * rank
        for axis, row in pad_width.items():
            rows[axis] = row if isinstance(row, tuple | list) else (row, row)
        pad_width = rows
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu":
        raise TypeError("`pad_width` must be of integral type.")
    return _check_form(widths, rank)


def _check_form(values: Array, rank: int) -> Array:
    if values.ndim > 2 or values.size != 1:
        np.broadcast_to(values, (rank, 2))
    return values


def _convert_options(array: Array, mode: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Apply NumPy's casts, so that the core gets values which it takes as they are."""
    if callable(mode):
        return kwargs
    if mode not in KEYWORD_OF_MODE:
        raise ValueError(f"mode '{mode}' is not supported")
    keyword = KEYWORD_OF_MODE[mode]
    if unsupported := kwargs.keys() - {keyword}:
        raise ValueError(f"unsupported keyword arguments for mode '{mode}': {unsupported}")
    if keyword is None or not kwargs or (array.size == 0 and mode != "constant"):
        return {}
    given = kwargs[keyword]
    if keyword == "reflect_type":
        return kwargs if given == "odd" else {}
    if keyword == "stat_length" and (given is None or type(given) is int):
        return kwargs
    values = _check_form(np.asarray(given), array.ndim)
    if keyword == "stat_length":
        values = np.round(values).astype(np.intp)
    elif keyword == "constant_values":
        cells = np.empty(values.size, array.dtype)
        for i, item in enumerate(numpy_items(values)):
            cells[i : i + 1] = item
        values = cells.reshape(values.shape or 1)
    elif values.dtype.kind not in "biufc":
        ramp_dtype(array.dtype, values)  # Raises for ends that have no type in common with it.
    return {keyword: values}
