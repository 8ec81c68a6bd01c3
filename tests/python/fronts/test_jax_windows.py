"""windows, add_windows and shift on JAX's arrays."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from numpy.testing import assert_array_equal

import ndpad

STARTS = np.array([[[-2, 1], [1, 2]], [[2, -1], [0, 0]]])
WHERE = {"mode": {2: ("constant", "wrap"), 1: "reflect"}, "axes": (2, 1), "batch_axis": 0}


@pytest.mark.parametrize("dtype", ["float64", pytest.param("complex128", marks=pytest.mark.slow)])
def test_derivatives_of_both_orders_in_both_modes(dtype):
    @jax.jit
    def function(target, values, weights):
        sums = ndpad.add_windows(target, values, STARTS, weights=weights, **WHERE)
        return ndpad.windows(sums * sums, STARTS, (3, 2), constant_values=7, **WHERE)

    rng = np.random.default_rng(0)
    unit = 1 + 2j if dtype == "complex128" else 1
    operands = [rng.random(shape) * unit for shape in ((2, 3, 3), (2, 2, 2, 3))]
    with jax.enable_x64():
        check_grads(function, [*map(jnp.asarray, operands), rng.random((3, 2))], 2)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float8_e5m2"])
def test_narrow_gradients_add_in_float32(dtype):
    cut = partial(ndpad.windows, starts=np.zeros((4096, 1), int), size=2)
    (grad,) = jax.linear_transpose(cut, jnp.ones(2, dtype))(jnp.ones((4096, 2), dtype))
    assert (grad.dtype, grad.astype("float32").tolist()) == (dtype, [4096, 4096])


def test_new_starts_compile_nothing():
    compiles, row = [], jnp.arange(5.0)

    def step(row, starts):
        return ndpad.add_windows(row, ndpad.shift(row, starts, "wrap"), starts)

    def count(event, *_, **__):
        compiles.extend([event] * ("backend_compile" in event))

    jitted = jax.jit(lambda row, start: step(row, [start]))
    jax.monitoring.register_event_duration_secs_listener(count)
    counts = []
    for start in (1, 2, -7):
        expected = step(np.arange(5.0), [start])
        for result in (step(row, [start]), step(row, jnp.array([start])), jitted(row, start)):
            assert_array_equal(result, expected)
        counts.append(len(compiles))
    assert 0 < counts[0] == counts[2]
    assert jitted.lower(row, 1).as_text().count("custom_call @ndpad") == 2


def test_a_sum_leaves_its_operands_alone():
    row = jnp.arange(4.0)
    to_itself = jax.jit(lambda x: ndpad.add_windows(y := x + 1, y, [1]))
    assert to_itself(row).tolist() == [1, 3, 5, 7]
    assert ndpad.add_windows(row, row, [1], weights=row).tolist() == [0, 1, 3, 7]
    assert row.tolist() == [0, 1, 2, 3]
    donating = jax.jit(lambda x: ndpad.add_windows(x, x, [1], weights=x), donate_argnums=0)
    assert donating(row).tolist() == [0, 1, 3, 7]


def test_starts_beyond_32_bits_need_x64():
    row = jnp.arange(3)
    with pytest.raises(ValueError, match="windows: the start 4294967296 overflows 32 bits"):
        ndpad.windows(row, [2**32], 2, "wrap")
    with jax.enable_x64():
        assert ndpad.windows(row, [2**32], 2, "wrap").tolist() == [1, 2]


def test_keys_and_packed_types():
    keys, fill = jax.random.split(jax.random.key(0), 3), jax.random.key(1)
    expected = ndpad.pad(keys, (1, -1), constant_values=fill)
    assert (ndpad.shift(keys, 1, constant_values=fill) == expected).all()
    assert ndpad.shift(jnp.array([1, -2], "int4"), 1, constant_values=3).tolist() == [3, 1]


def test_export_with_symbolic_sizes():
    def function(batch, starts):
        def loss(batch):
            cells = ndpad.windows(batch, starts, (batch.shape[1], 2), "reflect", batch_axis=0)
            return (ndpad.add_windows(batch, cells, starts + 1, batch_axis=0) ** 2).sum()

        return jax.grad(loss)(batch)

    b, n, h, w = jax.export.symbolic_shape("b, n, h, w")
    types = jax.ShapeDtypeStruct((b, h, w), "float32"), jax.ShapeDtypeStruct((b, n, 2), "int32")
    program = jax.export.export(jax.jit(function))(*types)
    assert "@ndpad" not in program.mlir_module()
    batch, starts = jnp.arange(24.0).reshape(2, 3, 4), jnp.asarray(STARTS)
    assert_array_equal(program.call(batch, starts), jax.jit(function)(batch, starts))
