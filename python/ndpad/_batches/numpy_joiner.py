"""Stacking and concatenation for NumPy's arrays, and for what converts to them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._batches.joiner import Arrays, Joiner, mixed_kinds
from ndpad._batches.text import with_room_for_text
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.request import Request
from ndpad._calls.types import Array
from ndpad._fronts import front_for
from ndpad._lowering.host import NumpyStyleHost
from ndpad._numpy.routes import as_array, is_masked, with_settings_of


class NumpyJoiner(Joiner):
    _TRUE = np.ones(1, bool)
    _TRUE_ADDRESS = _TRUE.ctypes.data

    def read(self, arrays: Arrays) -> _core.Items | None:
        return _core.numpy_items(arrays)

    def converted(self, arrays: Arrays, options: dict[str, Any], out: Any) -> Arrays:
        for index, each in enumerate(arrays[1:], 1):
            if type(each) is not list and front_for(each) is not front_for(arrays[0]):
                raise mixed_kinds(index, each, arrays[0])
        converted = [as_array(each) for each in arrays]
        # Lists get the dtype that holds them all, and an empty one has no say in that or the rank.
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

    def padding(self, request: Request) -> Padding:
        return read_padding(request, describe(request.array.dtype))

    def takes(self, join: _core.Join, items: _core.Items, like: Any, padding: Padding) -> bool:
        return True

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        is_plain = type(out) in (np.ndarray, np.memmap)
        return is_plain and out.dtype == like.dtype and bool(out.flags.writeable)

    def run(self, join: _core.Join, like: Any, out: Any) -> Any:
        if out is None:
            return join.into_numpy(like.dtype)
        join.run(out.ctypes.data, (out.shape, out.strides))
        return out

    def counts(self, values: Any) -> Array:
        return np.asarray(values, np.int64)

    def mask(self, slots: _core.Slots, axes: list[int], like: Any) -> Any:
        return slots.join_mask(axes, self._TRUE_ADDRESS).into_numpy(self._TRUE.dtype)

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        if masked := list(filter(is_masked, arrays)):
            # numpy.ma drops the byte order and the fill value.
            joined = getattr(np.ma, operation)(arrays, axis).astype(arrays[0].dtype, copy=False)
            return with_settings_of(masked[0], joined)
        return getattr(np, operation)(arrays, axis, dtype=arrays[0].dtype)


NUMPY = NumpyJoiner(np, np.ndarray, NumpyStyleHost(np))
