"""JAX's arrays and tracers."""

from typing import Any

import jax
import numpy as np

from ndpad._calls.padding import describe, read_padding
from ndpad._calls.request import Request, check_immutable
from ndpad._numpy.fills import as_cell
from ndpad.jax._host import JaxHost
from ndpad.jax._internals import Tracer
from ndpad.jax._joiner import JaxJoiner
from ndpad.jax._keys import holds_keys, pad_keys
from ndpad.jax._primitive import run

joiner = JaxJoiner(jax.numpy, jax.Array, JaxHost())


def apply(request: Request) -> Any:
    check_immutable(request, jax.Array, "JAX array")
    if request.options and request.operation == "pad" and holds_keys(request.array):
        return pad_keys(request, _apply)
    return _apply(request)


def _apply(request: Request) -> Any:
    array, primal = request.array, request.primal
    padding = read_padding(
        request,
        describe(array.dtype),
        is_symbol=jax.export.is_symbolic_dim,
        to_bytes=lambda value: _to_bytes(value, array),
    )
    if isinstance(primal, Tracer):
        # Under shard_map, this makes the result vary over every axis that either operand does.
        array = jax.numpy.where(True, array, jax.lax.full_like(primal, 0, shape=()))
    return run(request.operation, array, padding, primal)


def _to_bytes(value: Any, array: Any) -> bytes:
    dtype = np.dtype(f"V{array.dtype.itemsize}") if holds_keys(array) else array.dtype
    return as_cell(value, dtype).tobytes()
