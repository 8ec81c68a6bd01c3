"""JAX's own operations, for the programs and devices that our kernels cannot serve."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ndpad._calls.padding import DType, describe
from ndpad._calls.symbolic import Size
from ndpad._lowering.host import NumpyStyleHost
from ndpad.jax._internals import max_dim, min_dim


class JaxHost(NumpyStyleHost):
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
                raise ValueError(
                    f"pad: shape {array.shape} does not suit the widths or the options"
                )
        return array

    def dtype(self, array: Any) -> DType:
        return describe(array.dtype)

    def constant(self, like: Any, data: bytes) -> Any:
        return jnp.asarray(np.frombuffer(data, like.dtype).reshape(()))

    def constants(self, like: Any, data: bytes) -> Any:
        return jnp.asarray(np.frombuffer(data, like.dtype))

    def slice(self, array: Any, axis: int, start: Size, count: Size) -> Any:
        return jax.lax.slice_in_dim(array, start, start + count, axis=axis)

    def flip(self, array: Any, axis: int) -> Any:
        return jnp.flip(array, axis)

    def complex(self, real: Any, imaginary: Any) -> Any:
        return jax.lax.complex(real, imaginary)

    def take(self, array: Any, axis: int, indices: Any) -> Any:
        return array.at[(*[slice(None)] * axis, indices)].get(mode="promise_in_bounds")


def keeping_sharding(function: Callable[..., Any], array: Any, *others: Any) -> Any:
    """Give the result the sharding in the type of ``array``, and leave the steps' to XLA."""
    sharding = jax.typeof(array).sharding
    if sharding.mesh.explicit_axes:
        axes = sharding.mesh.explicit_axes
        with jax.sharding.use_abstract_mesh(sharding.mesh):
            return jax.sharding.auto_axes(function, axes=axes, out_sharding=sharding.spec)(
                array, *others
            )
    return function(array, *others)
