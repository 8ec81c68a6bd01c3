"""CuPy's arrays: padded where they are, on the current stream, in memory from CuPy's pool."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import cupy

from ndpad import _core
from ndpad._calls.access import Description
from ndpad._calls.errors import refusal
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.request import Request, check_companions
from ndpad._calls.symbolic import Size
from ndpad._fronts.front import Front
from ndpad._fronts.numpy.front import FRONT as NUMPY
from ndpad._joins.joiner import Arrays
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


FRONT = CupyFront(cupy, cupy.ndarray)
