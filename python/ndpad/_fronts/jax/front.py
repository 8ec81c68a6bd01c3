"""JAX's arrays and tracers."""

from functools import partial
from typing import Any

import jax
import numpy as np

from ndpad._calls.padding import describe, read_padding
from ndpad._calls.request import Request, check_immutable
from ndpad._calls.symbolic import Size
from ndpad._fronts.front import Front
from ndpad._fronts.jax.internals import Tracer
from ndpad._fronts.jax.keys import holds_keys, pad_keys
from ndpad._fronts.jax.ops import JaxOps
from ndpad._fronts.jax.primitive import run
from ndpad._fronts.numpy.front import FRONT as NUMPY
from ndpad._joins.joiner import Arrays
from ndpad._joins.stacking import Stacking
from ndpad._numpy.fills import as_cell


class JaxFront(Front):
    def apply(self, request: Request) -> Any:
        check_immutable(request, jax.Array, "JAX array")
        if request.options and request.operation == "pad" and holds_keys(request.array):
            return pad_keys(request, _apply)
        return _apply(request)

    def read_symbol(self, size: Size) -> Size | None:
        return read_symbol(size)

    def own_dtype(self, dtype: Any) -> Any:
        found = jax.dtypes.canonicalize_dtype(dtype)
        if found != np.dtype(dtype) and not any(dtype is x for x in (int, float, complex)):
            raise TypeError("it needs jax_enable_x64")
        return found

    def stack(self, arrays: Arrays, out: Any, how: Stacking) -> Any:
        result = _through_numpy(NUMPY.stack, self.checked(arrays), out, how)
        return super().stack(arrays, out, how) if result is None else result

    def stack_as(self, arrays: Arrays, out: Any, how: Stacking) -> Any:
        how = how._replace(dtype=self.read_dtype(how.dtype))
        result = _through_numpy(NUMPY.stack_as, arrays, out, how)
        return super().stack_as(arrays, out, how) if result is None else result


def _through_numpy(stack: Any, arrays: Arrays, out: Any, how: Stacking) -> Any:
    """Outside of ``jit``, JAX would compile a pad for each new size. NumPy sees its memory."""
    if out is not None or any(
        isinstance(x, Tracer) or not isinstance(x, jax.Array) for x in arrays
    ):
        return None
    devices = {device for each in arrays for device in each.devices()}
    if [device.platform for device in devices] != ["cpu"] or holds_keys(arrays[0]):
        return None
    is_committed = any(each.committed for each in arrays)
    results = stack(tuple(map(np.asarray, arrays)), None, how)
    return jax.device_put(results, next(iter(devices)) if is_committed else None)


def read_symbol(size: Size) -> Size | None:
    return size if jax.export.is_symbolic_dim(size) else None


def _apply(request: Request) -> Any:
    array, primal = request.array, request.primal
    padding = read_padding(request, describe(array.dtype), read_symbol, partial(_to_bytes, array))
    if isinstance(primal, Tracer):
        # Under shard_map, this makes the result vary over every axis that either operand does.
        array = jax.numpy.where(True, array, jax.lax.full_like(primal, 0, shape=()))
    return run(request.operation, array, padding, primal)


def _to_bytes(array: Any, value: Any) -> bytes:
    dtype = np.dtype(f"V{array.dtype.itemsize}") if holds_keys(array) else array.dtype
    return as_cell(value, dtype).tobytes()


FRONT = JaxFront(jax.numpy, jax.Array, JaxOps())
