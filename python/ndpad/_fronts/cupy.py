"""CuPy's arrays: padded where they are, on the current stream, in memory from CuPy's pool."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import cupy

from ndpad import _core
from ndpad._calls.access import Description
from ndpad._calls.addends import foreign_addends
from ndpad._calls.errors import refusal
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.request import Request, check_companions
from ndpad._calls.symbolic import Size
from ndpad._calls.windows import WindowRequest, check_start_type, host_starts, movable_starts
from ndpad._fronts.front import Front
from ndpad._fronts.numpy.front import FRONT as NUMPY
from ndpad._joins.joiner import Arrays
from ndpad._lowering.ops import Ops
from ndpad._numpy.fills import as_cell


class _CupyAccess:
    def describe(self, array: Any) -> Description | None:
        if not isinstance(array, cupy.ndarray):
            return None
        if obstacle := _core.cuda_obstacle(array.device.id):
            raise refusal(RuntimeError, f"{obstacle}. cupy.asnumpy moves an array to the CPU")
        return array.data.ptr, describe(array.dtype), (array.shape, array.strides), array.device.id

    def allocate(self, like: Any, shape: Any, strides: Any, repeats: bool) -> tuple[Any, int]:
        with like.device:
            memory = cupy.cuda.alloc(math.prod(shape) * like.itemsize)
            return cupy.ndarray(shape, like.dtype, memory, strides), memory.ptr

    def stream(self, gpu: int) -> int:
        with cupy.cuda.Device(gpu):
            return int(cupy.cuda.get_current_stream().ptr)

    def fill_bytes(self, like: Any, value: Any) -> bytes:
        return as_cell(value, like.dtype).tobytes()


_ACCESS = _CupyAccess()
_MEMORY = _core.Memory(_ACCESS)


class CupyFront(Front):
    def apply(self, request: Request) -> Any:
        check_companions(request, cupy.ndarray, "CuPy array")
        return _MEMORY.call(*request)

    def items(self, arrays: Arrays) -> _core.Items | None:
        return _core.foreign_items(_MEMORY, arrays)

    def device(self, array: Any) -> Any:
        return array.device

    def padding(self, request: Request) -> Padding:
        array = request.array
        return read_padding(
            request, describe(array.dtype), None, partial(_ACCESS.fill_bytes, array)
        )

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        return True

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        with like.device:
            return super().trues(like, shape)

    def counts(self, values: Any) -> Any:
        return NUMPY.counts(values)

    def window_starts(self, starts: Any, like: Any, name: str) -> Any:
        if not isinstance(starts, cupy.ndarray):
            return host_starts(starts, name)
        check_start_type(describe(starts.dtype), name)
        _check_device(name, starts, like)
        return starts

    def negated(self, shifts: Any) -> Any:
        if not isinstance(shifts, cupy.ndarray):
            return super().negated(shifts)
        with shifts.device:
            return -shifts.astype(cupy.int64)

    def window_addends(self, target: Any, values: Any, weights: Any) -> tuple[Any, Any]:
        _check_device("values", values, target)
        _check_device("weights", weights, target)
        with target.device:
            return foreign_addends(Ops(cupy), cupy.ndarray, cupy.asarray, target, values, weights)

    def windows(self, array: Any, starts: Any, request: WindowRequest, out: Any) -> Any:
        check_companions(
            Request("pad", array, None, 0, "", {}, out, "K"), cupy.ndarray, "CuPy array"
        )
        to_bytes = partial(_ACCESS.fill_bytes, array)
        windowing = request.parsed(describe(array.dtype), array.ndim, to_bytes)
        return _core.cut_windows(_MEMORY, array, _on_device(starts, array), windowing, out)

    def add_windows(
        self, target: Any, values: Any, starts: Any, weights: Any, request: WindowRequest
    ) -> Any:
        windowing = request.parsed(describe(target.dtype), target.ndim)
        starts = _on_device(starts, target)
        return _core.add_windows(_MEMORY, target, values, starts, weights, windowing)


def _check_device(name: str, array: Any, like: Any) -> None:
    if isinstance(array, cupy.ndarray) and array.device != like.device:
        raise refusal(ValueError, f"{name} is on {array.device}, but it must be on {like.device}")


def _on_device(starts: Any, like: Any) -> Any:
    if isinstance(starts, cupy.ndarray):
        return starts
    with like.device:
        return cupy.asarray(movable_starts(starts))


FRONT = CupyFront(cupy, cupy.ndarray)
