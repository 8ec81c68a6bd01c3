"""The names that JAX does not promise to keep, and what stands in for each if it is gone."""

from collections.abc import Callable
from typing import Any

import jax

from ndpad._calls.symbolic import Size
from ndpad._versions import find

Primitive = find("jax.extend.core.Primitive")
ad = find(
    "jax.interpreters.ad", "Zero", "is_undefined_primal", "primitive_jvps", "primitive_transposes"
)
batching = find("jax.interpreters.batching", "bdim_at_front", "fancy_primitive_batchers")
mlir = find("jax.interpreters.mlir", "lower_fun", "register_lowering")
HAS_PRIMITIVES = None not in (Primitive, ad, batching, mlir)

# Without this name, every array is treated as a tracer, which is right but slower.
Tracer = find("jax.core.Tracer") or jax.Array


def _extreme(name: str, choose: Callable[[int, int], int]) -> Callable[[Size, Size], Size]:
    def spelled_out(first: Any, second: Any) -> Size:
        for each in filter(jax.export.is_symbolic_dim, (first, second)):
            return jax.export.symbolic_shape(f"{name}({first}, {second})", scope=each.scope)[0]
        return choose(first, second)

    return find(f"jax.core.{name}_dim") or spelled_out


max_dim, min_dim = _extreme("max", max), _extreme("min", min)
