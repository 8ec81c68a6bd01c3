"""Run by test_jax.py, since the number of devices is fixed when JAX starts."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal

import ndpad
import ndpad.jax

VALUES = np.random.default_rng(0).integers(0, 4, (8, 6)).astype(np.float32)
ROWS, BOTH = ((0, 0), (2, 1)), ((1, 3), (2, 2))


def make_mesh(kind):
    return jax.make_mesh((2, 2), ("x", "y"), (kind, kind))


def loss(pad, widths, mode, **options):
    return lambda array: (pad(array, widths, mode, **options) ** 2).sum()


def check_sharded_arrays(kind):
    mesh = make_mesh(kind)
    array = jax.device_put(VALUES, NamedSharding(mesh, P("x")))
    by_rows = jax.jit(lambda array: ndpad.jax.pad(array, ROWS, "reflect"))
    assert "all-gather" not in by_rows.lower(array).compile().as_text()
    assert by_rows(array).sharding.is_equivalent_to(array.sharding, 2)
    assert_array_equal(ndpad.pad(array, BOTH, "wrap"), np.pad(VALUES, BOTH, "wrap"))
    filled = ndpad.jax.pad(array, BOTH, constant_values=jnp.array([7, 8]))
    assert_array_equal(filled, np.pad(VALUES, BOTH, constant_values=(7, 8)))
    large = VALUES.astype(np.int32) + 2**30  # Beyond float32.
    means = ndpad.pad(jax.device_put(large, array.sharding), BOTH, "mean")
    assert_array_equal(means, np.pad(large, BOTH, "mean"))
    with jax.set_mesh(mesh):
        grad = jax.jit(jax.grad(loss(ndpad.jax.pad, BOTH, "maximum")))(array)
        direct = ndpad.pad_vjp(array, 2 * ndpad.pad(array, BOTH, "maximum"), BOTH, "maximum")
        by_row = jax.vmap(jax.grad(lambda row: ndpad.pad(row, 1, "median").sum()))
        assert jax.jit(by_row).trace(array).jaxpr.out_avals == [jax.typeof(array)]
        tangent = jax.jvp(lambda each: ndpad.pad(each, BOTH, "maximum"), [array], [array])[1]
    expected = ndpad.pad_vjp(VALUES, 2 * np.pad(VALUES, BOTH, "maximum"), BOTH, "maximum")
    assert_allclose(grad, expected, 1e-6)
    assert_allclose(direct, expected, 1e-6)
    assert_allclose(tangent, np.pad(VALUES, BOTH, "maximum"), 1e-6)


def check_shard_map(kind, axes):
    def mapped(pad):
        def each(block):
            return pad(pad(block, BOTH, "reflect"), ROWS, constant_values=block[0, 0])

        function = jax.shard_map(each, in_specs=P("x"), out_specs=P("x"), axis_names=axes)
        return jax.jit(jax.value_and_grad(lambda array: (function(array) ** 2).sum()))

    with jax.set_mesh(make_mesh(kind)):
        array = jax.device_put(VALUES, P("x"))
        ours = mapped(ndpad.jax.pad)
        assert ("@ndpad" in ours.lower(array).as_text()) == (len(axes) == 2)
        jax.tree.map(assert_array_equal, ours(array), mapped(jnp.pad)(array))


def check_gradient_varies_with_the_padded_array():
    def each(block):
        return ndpad.pad_vjp(block, jnp.ones((4, 9)), ROWS, "maximum")

    with jax.set_mesh(make_mesh(AxisType.Auto)):
        function = jax.shard_map(
            lambda block: jax.lax.psum(each(block), "x"), in_specs=P("x"), out_specs=P()
        )
        actual = jax.jit(function)(VALUES)
    assert_allclose(
        actual,
        ndpad.pad_vjp(VALUES, np.ones((8, 9), "f"), ROWS, "maximum").reshape(2, 4, 6).sum(0),
        1e-6,
    )


def check_windows(kind):
    starts = np.arange(-4, 12, dtype=np.int32).reshape(8, 2, 1)

    def total(array, starts, weights):
        cells = ndpad.windows(array, starts, 3, "reflect", batch_axis=0)
        sums = ndpad.add_windows(array, cells, starts, batch_axis=0, weights=weights)
        return (sums**2).sum() + ndpad.windows(weights, starts, 2, "wrap").sum()

    def by_rows(array, starts, weights):
        return jax.vmap(total, (0, 0, None))(array[:, None], starts[:, None], weights).sum()

    def by_blocks(*operands):
        specs = {"in_specs": (P("x"), P("x"), P()), "out_specs": P()}
        return jax.shard_map(lambda *each: jax.lax.psum(total(*each), "x"), **specs)(*operands)

    weights = np.float32([1, 2, 3])
    expected = jax.jit(jax.value_and_grad(total, (0, 2)))(VALUES, starts, weights)
    with jax.set_mesh(make_mesh(kind)):
        operands = jax.device_put((VALUES, starts), P("x"))
        cut = jax.jit(lambda array, starts: ndpad.windows(array, starts, 3, batch_axis=0))
        assert cut(*operands).sharding.spec[0] == "x"
        for function in (total, by_rows, by_blocks):
            actual = jax.jit(jax.value_and_grad(function, (0, 2)))(*operands, weights)
            jax.tree.map(assert_array_equal, actual, jax.device_get(expected))


check_windows(AxisType.Explicit)
check_windows(AxisType.Auto)
check_sharded_arrays(AxisType.Auto)
check_sharded_arrays(AxisType.Explicit)
check_shard_map(AxisType.Explicit, {"x", "y"})
check_shard_map(AxisType.Auto, {"x"})
check_gradient_varies_with_the_padded_array()
