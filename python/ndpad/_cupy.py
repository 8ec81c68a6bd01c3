"""CuPy's arrays: padded where they are, on the current stream, in memory from CuPy's pool."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cupy

from ndpad import _core
from ndpad._batches.joiner import Arrays, Joiner
from ndpad._batches.numpy_joiner import NUMPY
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.request import Request, check_companions
from ndpad._calls.symbolic import Size
from ndpad._lowering.host import NumpyStyleHost
from ndpad._numpy.fills import as_cell

_plan = lru_cache(256)(_core.Plan)


def apply(request: Request) -> Any:
    check_companions(request, cupy.ndarray, "CuPy array")
    array, primal, out = request.array, request.primal, request.out
    _check_device(request.operation, array)
    dtype = describe(array.dtype)
    padding = _read(request)
    result = request.order if out is None else _layout(out)
    plan = _plan(request.operation, dtype, _layout(array), padding, result, _layout(primal), True)
    with cupy.cuda.Device(array.device.id):
        if out is None:
            out = _new_array(array, plan.shape, plan.strides)
        # The pool reuses freed memory only on the stream that it came from.
        scratch = cupy.cuda.alloc(plan.scratch_bytes)
        plan.launch(
            array.data.ptr,
            out.data.ptr,
            0 if primal is None else primal.data.ptr,
            scratch.ptr,
            array.device.id,
            cupy.cuda.get_current_stream().ptr,
        )
    return out


class CupyJoiner(Joiner):
    def apply(self, operation: str, arrays: Arrays, out: Any, arguments: Any) -> Any:
        _check_device(operation, arrays[0])
        return super().apply(operation, arrays, out, arguments)

    def read(self, arrays: Arrays) -> _core.Items:
        described = [(each.data.ptr, each.shape, each.strides) for each in self.checked(arrays)]
        return _core.described_items(describe(arrays[0].dtype), described)

    def device(self, array: Any) -> Any:
        return array.device

    def padding(self, request: Request) -> Padding:
        return _read(request)

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        return isinstance(out, self.kind) and (out.dtype, out.device) == (like.dtype, like.device)

    def run(self, join: _core.Join, like: Any, out: Any) -> Any:
        given = _layout(out)
        with like.device:
            if out is None:
                out = _new_array(like, *join.layout(1))
            join.launch(out.data.ptr, given, like.device.id, cupy.cuda.get_current_stream().ptr)
        return out

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        with like.device:
            return super().trues(like, shape)

    def counts(self, values: Any) -> Any:
        return NUMPY.counts(values)

    def mask(self, slots: _core.Slots, axes: list[int], like: Any) -> Any:
        cell = self.trues(like, (1,))
        return self.run(slots.join_mask(axes, cell.data.ptr), cell, None)


joiner = CupyJoiner(cupy, cupy.ndarray, NumpyStyleHost(cupy))


def _check_device(operation: str, array: Any) -> None:
    if obstacle := _core.cuda_obstacle(array.device.id):
        raise RuntimeError(f"{operation}: {obstacle}. cupy.asnumpy moves an array to the CPU")


def _read(request: Request) -> Padding:
    dtype = request.array.dtype
    return read_padding(request, describe(dtype), to_bytes=lambda x: as_cell(x, dtype).tobytes())


def _new_array(like: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
    memory = cupy.cuda.alloc(math.prod(shape) * like.itemsize)
    return cupy.ndarray(tuple(shape), like.dtype, memory, tuple(strides))


def _layout(array: Any) -> Any:
    return None if array is None else (array.shape, array.strides)
