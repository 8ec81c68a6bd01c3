"""The drop-ins for JAX and MLX against their own pads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np

import ndpad.jax
import ndpad.mlx
from bench.cases import Case
from bench.comparison import Comparison, compare

Pad = Callable[..., Any]


def groups(cases: Sequence[Case]) -> dict[str, list[Comparison]]:
    # JAX's gradient of many periods takes a quarter of a minute, which would decide the mean.
    floats = [
        case
        for case in cases
        if case.dtype.startswith("float") and case.output_bytes < 10 * case.input_bytes
    ]
    in_mlx = [case for case in cases if case.mode in ("constant", "edge", "reflect", "symmetric")]
    with jax.enable_x64():
        return {
            "JAX, jitted": [_compare(case, _jitted, jnp.pad, ndpad.jax.pad) for case in cases],
            "JAX, eager": [_compare(case, _eager, jnp.pad, ndpad.jax.pad) for case in cases],
            "JAX, jitted gradient": [
                _compare(case, _gradient, jnp.pad, ndpad.jax.pad, 1e-2) for case in floats
            ],
            "MLX": [_compare(case, _evaluated, mx.pad, ndpad.mlx.pad) for case in in_mlx],
        }


def _compare(
    case: Case, prepare: Callable[[Case, Pad], Any], peer: Pad, ours: Pad, tolerance: float = 0
) -> Comparison:
    return compare(case.name, prepare(case, peer), prepare(case, ours), tolerance=tolerance)


def _for_case(case: Case, pad: Pad) -> Pad:
    widths, mode, options = case.arguments
    return partial(pad, pad_width=widths, mode=mode, **options)


def _awaited(function: Pad, array: Any) -> Callable[[], Any]:
    return lambda: function(array).block_until_ready()


def _jitted(case: Case, pad: Pad) -> Callable[[], Any]:
    return _awaited(jax.jit(_for_case(case, pad)), jnp.asarray(case.make_input()))


def _eager(case: Case, pad: Pad) -> Callable[[], Any]:
    return _awaited(_for_case(case, pad), jnp.asarray(case.make_input()))


def _gradient(case: Case, pad: Pad) -> Callable[[], Any]:
    array = jnp.asarray(case.make_input())
    grad, pull_back = jax.vjp(_for_case(case, pad), array)
    small = grad / 1024  # So that sums of float16 stay finite.
    return _awaited(jax.jit(lambda grad: pull_back(grad)[0]), small)


def _evaluated(case: Case, pad: Pad) -> Callable[[], Any]:
    array = mx.array(np.ascontiguousarray(case.make_input()), dtype=getattr(mx, case.dtype))
    widths = list(case.widths)

    def call() -> Any:
        result = pad(array, widths, case.mode, stream=mx.cpu)
        mx.eval(result)
        return result

    return call
