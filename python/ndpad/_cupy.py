"""CuPy's arrays: padded where they are, on the current stream, in memory from CuPy's pool."""

from functools import lru_cache
from typing import Any

import cupy
import numpy as np

from ndpad import _core
from ndpad._calls.padding import describe, read_padding
from ndpad._fronts import Request, check_companions
from ndpad._numpy.fills import as_cell

_plan = lru_cache(256)(_core.Plan)


def apply(request: Request) -> Any:
    check_companions(request, cupy.ndarray, "CuPy array")
    array, primal, out = request.array, request.primal, request.out
    dtype = describe(array.dtype)
    padding = read_padding(
        request, dtype, to_bytes=lambda value: as_cell(value, array.dtype).tobytes()
    )
    result = request.order if out is None else _layout(out)
    plan = _plan(request.operation, dtype, _layout(array), padding, result, _layout(primal), True)
    with cupy.cuda.Device(array.device.id):
        if out is None:
            memory = cupy.cuda.alloc(int(np.prod(plan.shape, dtype=object)) * array.itemsize)
            out = cupy.ndarray(plan.shape, array.dtype, memory, plan.strides)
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


def _layout(array: Any) -> Any:
    return None if array is None else (array.shape, array.strides)
