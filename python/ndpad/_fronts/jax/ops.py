"""JAX's own operations, for the programs and devices that our kernels cannot serve."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from ndpad._calls.errors import refusal
from ndpad._calls.symbolic import Size, are_known, resized
from ndpad._fronts.jax.internals import max_dim, min_dim
from ndpad._lowering.ops import Ops


class JaxOps(Ops):
    def __init__(self, has_float64: bool = True) -> None:
        super().__init__(jnp)
        self.has_float64 = has_float64 and bool(jax.config.jax_enable_x64)

    def larger(self, first: Size, second: Size) -> Size:
        return max_dim(first, second)

    def smaller(self, first: Size, second: Size) -> Size:
        return min_dim(first, second)

    def checked(self, array: Any, margins: Sequence[Size]) -> Any:
        """As for its own slices, JAX refuses to trace what the symbols' constraints leave open."""
        for margin in margins:
            if self.exceeds(0, margin):
                raise refusal(
                    ValueError, f"shape {array.shape} does not suit the widths or the options"
                )
        return array

    def slice(self, array: Any, axis: int, start: Size, count: Size) -> Any:
        return jax.lax.slice_in_dim(array, start, start + count, axis=axis)

    def concatenate(self, arrays: Sequence[Any], axis: int) -> Any:
        sizes = [each.shape[axis] for each in arrays]
        if are_known(*sizes) or not are_known(sum(sizes)):
            return super().concatenate(arrays, axis)
        # Older releases cannot lower a join of symbolic sizes whose sum is a number.
        result = jnp.zeros_like(arrays[0], shape=resized(arrays[0].shape, axis, sum(sizes)))
        for i, each in enumerate(arrays):
            result = jax.lax.dynamic_update_slice_in_dim(result, each, sum(sizes[:i]), axis)
        return result

    def complex(self, real: Any, imaginary: Any) -> Any:
        return jax.lax.complex(real, imaginary)

    def take(self, array: Any, axis: int, indices: Any) -> Any:
        return array.at[(*[slice(None)] * axis, indices)].get(mode="promise_in_bounds")

    def gather(self, array: Any, indices: Sequence[Any]) -> Any:
        return array.at[tuple(indices)].get(mode="promise_in_bounds")

    def scatter_add(self, array: Any, indices: Sequence[Any], values: Any) -> Any:
        return array.at[tuple(indices)].add(values, mode="promise_in_bounds")


def keeping_sharding(function: Callable[..., Any], array: Any, *others: Any) -> Any:
    """Give the result the sharding in the type of ``array``, and let XLA shard the rest."""
    sharding = jax.typeof(array).sharding
    return with_sharding(function, sharding.mesh, sharding.spec, array, *others)


def with_sharding(function: Callable[..., Any], mesh: Any, spec: Any, *operands: Any) -> Any:
    if axes := mesh.explicit_axes:
        with jax.sharding.use_abstract_mesh(mesh):
            return jax.sharding.auto_axes(function, axes=axes, out_sharding=spec)(*operands)
    return function(*operands)
