"""JAX's arrays and tracers."""

from typing import Any

import jax

from ndpad._calls.padding import describe, read_padding
from ndpad._calls.request import Request, check_immutable
from ndpad._numpy.fills import as_cell
from ndpad.jax._host import JaxHost
from ndpad.jax._joiner import JaxJoiner
from ndpad.jax._primitive import run

joiner = JaxJoiner(jax.numpy, jax.Array, JaxHost())


def apply(request: Request) -> Any:
    check_immutable(request, jax.Array, "JAX array")
    array, primal = request.array, request.primal
    padding = read_padding(
        request,
        describe(array.dtype),
        is_symbol=jax.export.is_symbolic_dim,
        to_bytes=lambda value: as_cell(value, array.dtype).tobytes(),
    )
    if isinstance(primal, jax.core.Tracer):
        # Under shard_map, this makes the result vary over every axis that either operand does.
        array = jax.numpy.where(True, array, jax.lax.full_like(primal, 0, shape=()))
    return run(request.operation, array, padding, primal)
