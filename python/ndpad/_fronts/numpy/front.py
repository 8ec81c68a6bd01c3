"""NumPy's front: the calls that the kernels do not take as they are, and stacking."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.padding import Padding
from ndpad._calls.request import Request
from ndpad._calls.stores import is_store
from ndpad._calls.types import Array
from ndpad._calls.windows import WindowRequest
from ndpad._fronts.front import Front
from ndpad._fronts.numpy.pads import pad_array, pad_with_stores
from ndpad._joins.joiner import Arrays, mixed_kinds
from ndpad._joins.text import with_room_for_text
from ndpad._numpy.halo import fill_by_route
from ndpad._numpy.routes import (
    as_array,
    data_of,
    is_foreign,
    is_masked,
    kind_of,
    overrides_numpy,
    with_settings_of,
)
from ndpad._numpy.windows import add_windows, addends, cut_windows


class NumpyFront(Front):
    usual_types = (np.ndarray, list)
    _true = np.ones(1, bool)

    def apply(self, request: Request) -> Any:
        operation, array, _, pad_width, mode, options, out, _ = request
        if operation == "fill_halo":
            return _fill_halo(array, pad_width, mode, options)
        if operation != "pad":
            return _gradient(request)
        if out is not None and (is_store(out) or is_store(array)):
            return pad_with_stores(request)
        return pad_array(Request(operation, as_array(array), *request[2:]))

    window_addends = staticmethod(addends)
    add_windows = staticmethod(add_windows)

    def window_source(self, array: Any) -> Any:
        return array if type(array) is np.ndarray or is_store(array) else as_array(array)

    def windows(self, array: Any, starts: Any, request: WindowRequest, out: Any) -> Any:
        viewed = np.asarray(out) if type(out) is np.memmap else out
        if not isinstance(array, np.ndarray):
            from ndpad._chunks.windows import read_windows  # Few calls need what it imports.

            result = read_windows(
                array, starts, request, viewed if type(viewed) is np.ndarray else None
            )
            return out if result is viewed else self.moved(result, out)
        result = cut_windows(array, starts, request, viewed)
        if result is NotImplemented:
            return self.moved(cut_windows(array, starts, request), out)
        return result if out is None else out

    def items(self, arrays: Arrays) -> _core.Items | None:
        return _core.numpy_items(arrays)

    def converted(self, arrays: Arrays, options: dict[str, Any], out: Any) -> Arrays:
        _check_one_kind(arrays)
        converted = [as_array(each) for each in arrays]
        # Lists get a dtype that holds them all. An empty list takes the others' dtype and rank.
        are_lists = [not hasattr(each, "dtype") for each in arrays]
        are_blank = [x and each.shape == (0,) for x, each in zip(are_lists, converted, strict=True)]
        telling = [each for x, each in zip(are_blank, converted, strict=True) if not x] or converted
        dtype = np.result_type(*{each.dtype for each in telling}) if all(are_lists) else None
        for index, is_blank in enumerate(are_blank):
            if is_blank:
                converted[index] = np.empty((0,) * max(telling[0].ndim, 1), telling[0].dtype)
            if dtype is not None:
                converted[index] = converted[index].astype(dtype, copy=False)
        return with_room_for_text(tuple(converted), options, out)

    def own_dtype(self, dtype: Any) -> Any:
        return np.dtype(dtype)

    def cast(self, arrays: Arrays, dtype: Any) -> Arrays:
        _check_one_kind(arrays)
        # An empty list is left to take the rank of the others.
        are_blank = [isinstance(each, list | tuple) and not each for each in arrays]
        has_others, results = not all(are_blank), []
        for index, each in enumerate(arrays):
            try:
                results.append(each if has_others and are_blank[index] else as_array(each, dtype))
            except (OverflowError, TypeError, ValueError) as error:
                if hasattr(error, "problem"):
                    raise
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise refusal(kind, f"cannot convert item {index} to {dtype}: {error}") from error
        return tuple(results)

    def unwritten(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        _core.check_fits("stack", math.prod(shape) * dtype.itemsize)
        return np.empty(shape, dtype)

    def takes(self, join: _core.Join, items: _core.Items, like: Any, padding: Padding) -> bool:
        return True

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        is_only_memory = type(out) in (np.ndarray, np.memmap)
        return is_only_memory and out.dtype == like.dtype and bool(out.flags.writeable)

    def trues(self, like: Any, shape: Sequence[int]) -> Any:
        return self._true if shape == (1,) else super().trues(like, shape)

    def counts(self, values: Any) -> Array:
        return np.asarray(values, np.int64)

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        if masked := list(filter(is_masked, arrays)):
            # numpy.ma drops the byte order and the fill value.
            joined = getattr(np.ma, operation)(arrays, axis).astype(arrays[0].dtype, copy=False)
            return with_settings_of(masked[0], joined)
        return getattr(np, operation)(arrays, axis, dtype=arrays[0].dtype)


def _check_one_kind(arrays: Arrays) -> None:
    for index, each in enumerate(arrays[1:], 1):
        if type(each) is not list and is_foreign(each) and not is_foreign(arrays[0]):
            raise mixed_kinds(index, each, arrays[0])


def _fill_halo(array: Any, pad_width: Any, mode: Any, options: dict[str, Any]) -> None:
    if not isinstance(array, np.ndarray):
        problem = "in place; pass an array of NumPy, PyTorch or CuPy"
        raise refusal(TypeError, f"cannot write to a {kind_of(array)} {problem}")
    if overrides_numpy(data := data_of(array)):
        problem = "may give numbers another meaning; pass numpy.asarray of it, which is a view"
        raise refusal(TypeError, f"a {kind_of(data)} {problem}")
    fill_by_route(array, pad_width, mode, options)


def _gradient(request: Request) -> Any:
    _, grad, primal, pad_width, mode, options, out, order = request
    grad, primal = as_array(grad), None if primal is None else as_array(primal)
    if any(map(is_masked, (grad, primal, out))):
        raise refusal(TypeError, "a mask has no gradient; pass the array's filled() values")
    if grad.dtype.isnative and (primal is None or primal.dtype.isnative):
        return _core.gradient(primal, grad, pad_width, mode, options, out, order)
    native = None if primal is None else _native(primal)
    result = _core.gradient(native, _native(grad), pad_width, mode, options, None, order)
    result = result.astype(grad.dtype)
    return (
        result if out is None else pad_array(Request("pad", result, None, 0, "edge", {}, out, "K"))
    )


def _native(array: Array) -> Array:
    return array.astype(array.dtype.newbyteorder("="), copy=False)


FRONT = NumpyFront(np, np.ndarray)
