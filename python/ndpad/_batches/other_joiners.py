"""Stacking and concatenation for CuPy, JAX and MLX. None is imported before its arrays arrive."""

import math
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._batches.joiner import Arrays, Joiner
from ndpad._batches.numpy_joiner import NUMPY
from ndpad._batches.stacking import Stacking
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.symbolic import Size
from ndpad._fronts import Request
from ndpad._lowering.host import NumpyStyleHost
from ndpad._numpy.fills import as_cell


class CupyJoiner(Joiner):
    def read(self, arrays: Arrays) -> _core.Items:
        described = [(each.data.ptr, each.shape, each.strides) for each in self.checked(arrays)]
        return _core.described_items(describe(arrays[0].dtype), described)

    def device(self, array: Any) -> Any:
        return array.device

    def padding(self, request: Request) -> Padding:
        dtype = request.array.dtype
        return read_padding(
            request, describe(dtype), to_bytes=lambda x: as_cell(x, dtype).tobytes()
        )

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        return isinstance(out, self.kind) and (out.dtype, out.device) == (like.dtype, like.device)

    def run(self, join: _core.Join, like: Any, out: Any) -> Any:
        cupy, given = self.functions, None if out is None else (out.shape, out.strides)
        with like.device:
            if out is None:
                shape, strides = join.layout(1)
                memory = cupy.cuda.alloc(math.prod(shape) * like.itemsize)
                out = cupy.ndarray(tuple(shape), like.dtype, memory, tuple(strides))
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


class JaxJoiner(Joiner):
    def stack(self, arrays: Arrays, items: _core.Items | None, out: Any, how: Stacking) -> Any:
        """Outside of ``jit``, JAX would compile a pad for each new size. NumPy sees its memory."""
        jax = sys.modules["jax"]
        is_traced = any(isinstance(each, jax.core.Tracer) for each in arrays)
        devices = () if is_traced else {device for each in arrays for device in each.devices()}
        if out is not None or [device.platform for device in devices] != ["cpu"]:
            return super().stack(arrays, items, out, how)
        views = tuple(map(np.asarray, arrays))
        is_committed = any(each.committed for each in arrays)
        results = NUMPY.stack(views, NUMPY.read(views), None, how)
        return jax.device_put(results, next(iter(devices)) if is_committed else None)


@cache
def joiner_of(front: str) -> Joiner:
    if front == "ndpad.jax._front":
        from ndpad.jax._host import JaxHost

        host = JaxHost()
        return JaxJoiner(host.functions, sys.modules["jax"].Array, host)
    if front == "ndpad._cupy":
        cupy = sys.modules["cupy"]
        return CupyJoiner(cupy, cupy.ndarray, NumpyStyleHost(cupy))
    mx = sys.modules["mlx.core"]
    return Joiner(mx, mx.array, NumpyStyleHost(mx))
