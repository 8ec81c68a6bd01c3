"""Random keys as the fills of an array of keys. They may be traced, unlike other fills."""

import reprlib
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.request import Request


def holds_keys(value: Any) -> bool:
    return isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key)


def pad_keys(request: Request, pad: Callable[[Request], Any]) -> Any:
    """Pad with the key of zeros, and pad numbers in the same way to see where each fill goes."""
    array = request.array
    fills: list[Any] = []
    numbers: dict[int, Any] = {}

    def numbered(value: Any) -> Any:
        if isinstance(value, int | np.integer) and value == 0:
            return 0
        if not (holds_keys(value) and value.dtype == array.dtype):
            given = f"of dtype {value.dtype}" if holds_keys(value) else reprlib.repr(value)
            raise refusal(TypeError, f"the fill value {given} is not a {array.dtype}")
        if id(value) not in numbers:  # With interior, all sides must have one number.
            first = 1 + sum(each.size for each in fills)
            numbers[id(value)] = np.arange(first, first + value.size).reshape(value.shape).tolist()
            fills.append(value.ravel())
        return numbers[id(value)]

    given = {name: request.options.get(name) for name in ("constant_values", "fill")}
    labels = jax.tree.map(numbered, {name: x for name, x in given.items() if x is not None})
    padded = pad(request._replace(options=request.options | jax.tree.map(lambda _: 0, labels)))
    if not fills:
        return padded
    nothing = jnp.zeros_like(array, "int32")
    which = pad(request._replace(array=nothing, options=request.options | labels))
    return jnp.where(which == 0, padded, jnp.concatenate(fills)[jnp.maximum(which - 1, 0)])
