"""JAX's arrays, against jax.numpy.pad. Cases share a compilation where they can."""

import re
import subprocess
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import COPYING, MODES, ROOT, assert_same, random_array, run_python

import ndpad
import ndpad.jax

WIDTHS = ((2, 5), (3, 0))
TIES = np.array([[1, 3, 3, 0], [2, 2, 2, 2], [3, 0, 1, 1]], np.float32)
CALLS = [
    *((mode, {}) for mode in MODES),
    ("constant", {"constant_values": ((1, 2), (3, 4))}),
    ("linear_ramp", {"end_values": (5, -2)}),
    ("median", {"stat_length": ((2, 3), (1, 9))}),
    ("maximum", {"stat_length": 2}),
    ("reflect", {"reflect_type": "odd"}),
    ("symmetric", {"reflect_type": "odd"}),
    ("empty", {}),
]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    with jax.default_device(jax.devices(request.param)[0]):
        yield


def every_mode(pad, array):
    return [pad(array, WIDTHS, mode, **options) for mode, options in CALLS]


def exported(function, *arguments):
    """An exported program has no kernels of ours, like one for a TPU."""
    program = jax.export.export(jax.jit(function), platforms=["cpu", "cuda"])(*arguments)
    assert "@ndpad" not in program.mlir_module()
    return program.call


def assert_trees_close(actual, expected):
    jax.tree.map(partial(assert_allclose, rtol=1e-5, atol=1e-4, strict=True), actual, expected)


def test_every_mode_runs_our_kernels(device):
    ours = jax.jit(partial(every_mode, ndpad.jax.pad))
    assert ours.lower(TIES).as_text().count("@ndpad") >= len(CALLS)
    assert_trees_close(ours(TIES), jax.jit(partial(every_mode, jnp.pad))(TIES))


@pytest.mark.parametrize("x64", [False, True])
def test_dtypes_give_numpys_values(device, x64):
    names = ["bool", "int8", "uint16", "int32", "float16", "bfloat16", "complex64"]
    names = ["uint64", "int64", "float64", "complex128"] if x64 else names
    arrays = [random_array(np.random.default_rng(0), (3, 4), jnp.dtype(name)) for name in names]

    def padded(array):
        return [ndpad.pad(array, ((4, -1), (2, 3)), mode) for mode in MODES]

    with jax.enable_x64(x64):
        results = jax.jit(partial(jax.tree.map, padded))(arrays)
    jax.tree.map(assert_same, jax.device_get(results), list(map(padded, arrays)))


@pytest.mark.parametrize("name", ["float8_e4m3fn", "int4"])
def test_narrow_dtypes(device, name):
    def padded(pad, array):
        modes = [pad(array, WIDTHS, mode) for mode in ("wrap", "maximum")]
        return [each.astype(float) for each in (*modes, pad(array, 1, constant_values=3))]

    array = jnp.asarray(TIES.astype(jnp.dtype(name)))
    assert_trees_close(
        jax.jit(partial(padded, ndpad.jax.pad))(array), padded(jnp.pad, jnp.asarray(TIES))
    )
    assert ndpad.pad(array, 1, constant_values=2).dtype == name


def test_random_keys():
    keys = jax.random.split(jax.random.key(0))
    assert (ndpad.jax.pad(keys, 1, "wrap") == jnp.pad(keys, 1, "wrap")).all()


@pytest.mark.parametrize("impl", ["threefry2x32", "rbg"])
def test_keys_as_fills(impl):
    keys = jax.random.split(jax.random.key(0, impl=impl), (2, 3))
    a, b = jax.random.split(jax.random.key(1, impl=impl))

    def results(keys, a, b):
        return [
            ndpad.pad(keys[0], (2, -1), constant_values=a),
            ndpad.pad(keys[0], 1, constant_values={0: (a, b)}),
            ndpad.pad(keys[0, :2], (1, 0), constant_values=a, interior=1),
            ndpad.pad(keys, {0: (0, 1)}, fill=keys[0, ::-1], channel_axis=1)[2],
            ndpad.pad_to(keys[0], 4, constant_values=b),
            ndpad.stack([keys[0], keys[1, :1]], constant_values=a)[1],
            ndpad.concatenate([keys[0, :1], keys[1, :1]], 0, (0, 1), constant_values=b),
            ndpad.jax.pad(keys[0, :1], 1, constant_values=a),
        ]

    (p, q, r), (s, _, _) = keys
    rows = [[a, a, p, q], [a, p, q, r, b], [a, p, a, q], [r, q, p], [p, q, r, b], [s, a, a]]
    expected = [jnp.stack(row) for row in [*rows, [p, s, b], [a, p, a]]]
    for function in (results, jax.jit(results)):
        for actual, row in zip(function(keys, a, b), expected, strict=True):
            assert actual.dtype == keys.dtype
            assert_array_equal(jax.random.key_data(actual), jax.random.key_data(row))
    for value in (5, jax.random.key(0, impl="unsafe_rbg")):
        with pytest.raises(TypeError, match=r"^pad: the fill value .* is not a key<"):
            ndpad.pad(keys, 1, constant_values=value)


def test_an_option_that_grad_traces_is_known():
    def total(array):
        return ndpad.jax.pad(array, 2, "linear_ramp", end_values=array[0] * 0 + 4).sum()

    assert jax.value_and_grad(total)(jnp.array([2.0]))[0] == 16


def test_gradient_of_float8():
    array = jnp.ones(3, jnp.float8_e4m3fn)
    grad = jax.grad(lambda each: ndpad.jax.pad(each, 2, "edge").astype(float).sum())(array)
    assert (grad.dtype, grad.tolist()) == (array.dtype, [3, 1, 3])


@pytest.mark.parametrize("mode", ["constant", "edge", "maximum"])
def test_gradient_of_float64_keeps_every_digit(mode):
    with jax.enable_x64():
        _, pull_back = jax.vjp(partial(ndpad.jax.pad, pad_width=1, mode=mode), jnp.arange(3.0))
        (grad,) = pull_back(jnp.array([0, 1e300, 1 + 2**-52, 1e-300, 0]))
    assert grad.tolist() == [1e300, 1 + 2**-52, 1e-300]


@pytest.mark.parametrize(("size", "uses_kernels"), [(5, False), (300, True)])
def test_a_small_constant_gradient_is_a_slice(size, uses_kernels):
    grad = np.arange(size * size, dtype=np.float32).reshape(size, size)
    adjoint = jax.jit(partial(ndpad.pad_adjoint, pad_width=(1, 2)))
    assert ("@ndpad" in adjoint.lower(grad).as_text()) == uses_kernels
    assert_array_equal(adjoint(grad), grad[1:-2, 1:-2])


def test_copying_keeps_every_bit(device):
    array = np.array([0x7FA00001, 0x80000000, 0xFFC12345, 1], np.uint32).view(np.float32)

    def padded(array):
        return [ndpad.pad(array, (9, 2), mode) for mode in COPYING]

    for function in (jax.jit(padded), exported(padded, array)):
        jax.tree.map(assert_same, jax.device_get(function(array)), padded(array))


def derivatives(pad, array, tangent):
    def loss(array, mode, options):
        padded = pad(array, WIDTHS, mode, **options)
        return (jnp.cos(jnp.arange(padded.size)).reshape(padded.shape) * padded**2).sum()

    return [
        (
            jax.jvp(partial(pad, pad_width=WIDTHS, mode=mode, **options), [array], [tangent])[1],
            jax.jvp(jax.grad(partial(loss, mode=mode, options=options)), [array], [tangent]),
        )
        for mode, options in CALLS
    ]


@pytest.fixture(scope="module")
def own_derivatives():
    arguments = TIES, np.sin(np.arange(12, dtype=np.float32)).reshape(3, 4)
    return arguments, jax.jit(partial(derivatives, jnp.pad))(*arguments)


def test_derivatives_with_ties(device, own_derivatives):
    arguments, expected = own_derivatives
    assert_trees_close(jax.jit(partial(derivatives, ndpad.jax.pad))(*arguments), expected)


def test_derivatives_without_our_kernels(own_derivatives):
    arguments, expected = own_derivatives
    assert_trees_close(
        exported(partial(derivatives, ndpad.jax.pad), *arguments)(*arguments), expected
    )


@pytest.mark.parametrize("mode", ["reflect", "median"])
def test_third_derivative_in_reverse(mode):
    def third(pad):
        def function(array):
            return (pad(array, 2, mode) ** 4).sum()

        return jax.jit(jax.jacrev(jax.jacrev(jax.grad(function))))(TIES[0])

    assert_trees_close(third(ndpad.jax.pad), third(jnp.pad))


def test_gradient_functions_and_transposes(device):
    grad = np.sin(np.arange(70, dtype=np.float32)).reshape(10, 7)

    def results(array, grad):
        pad = partial(ndpad.pad, pad_width=WIDTHS, mode="symmetric")
        adjoint = partial(ndpad.pad_adjoint, pad_width=WIDTHS, mode="symmetric")
        return (
            [adjoint(grad), jax.linear_transpose(pad, array)(grad)[0]],
            jax.linear_transpose(adjoint, grad)(array)[0],
            ndpad.pad_vjp(array, grad, WIDTHS, "minimum"),
            jax.grad(lambda each: ndpad.pad_vjp(each, grad, WIDTHS, "minimum").sum())(array),
        )

    expected = (
        [ndpad.pad_adjoint(grad, WIDTHS, "symmetric")] * 2,
        np.pad(TIES, WIDTHS, "symmetric"),
        ndpad.pad_vjp(TIES, grad, WIDTHS, "minimum"),
        np.zeros_like(TIES),
    )
    assert_trees_close(jax.jit(results)(TIES, grad), expected)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_vmap_equals_a_loop(device, axis):
    batch = np.random.default_rng(axis).integers(0, 3, (3, 4, 5)).astype(np.float32)

    def results(array):
        padded = ndpad.pad(array, WIDTHS, "maximum")
        wrapped = ndpad.pad(array, ((-1, 2), (7, 1)), "wrap")
        return wrapped, padded, ndpad.pad_vjp(array, padded, WIDTHS, "maximum")

    expected = tuple(map(np.stack, zip(*map(results, np.moveaxis(batch, axis, 0)), strict=True)))
    assert_trees_close(jax.jit(jax.vmap(results, axis))(batch), expected)


def test_vmap_keeps_ramps_of_integers_apart():
    batch = np.array([[0], [2]], np.int32)
    pad = partial(ndpad.pad, pad_width=98, mode="linear_ramp")
    assert not np.array_equal(pad(batch, pad_width={1: 98})[1], pad(batch[1]))
    assert_array_equal(jax.vmap(pad)(jnp.asarray(batch)), list(map(pad, batch)))


@pytest.mark.parametrize(
    ("dtype", "values"),
    [("uint8", 300), ("int8", (-2.7, 1e9)), ("float16", 1e6), ("bool", [[0, 2], [1, 0]])],
)
def test_fills_are_cast_as_jax_casts_them(dtype, values):
    array = jnp.asarray(TIES.astype(dtype))
    ours = partial(ndpad.jax.pad, pad_width=1, constant_values=values)
    for actual in (ours(array), jax.jit(ours)(array)):
        assert_array_equal(actual, jnp.pad(array, 1, constant_values=values), strict=True)


def test_traced_fills_have_gradients(device):
    def results(pad):
        def loss(array, values):
            return (pad(array, WIDTHS, constant_values=values) ** 2).sum()

        function = jax.vmap(jax.value_and_grad(loss, (0, 1)), (None, 0))
        return jax.jit(function)(TIES, np.arange(8, dtype=np.float32).reshape(2, 2, 2))

    assert_trees_close(results(ndpad.jax.pad), results(jnp.pad))


def test_a_new_fill_compiles_nothing(caplog):
    array = jnp.asarray(TIES)
    with jax.log_compiles():
        ndpad.jax.pad(array, 7, constant_values=1.5)
        assert "Compiling" in caplog.text
        caplog.clear()
        assert np.asarray(ndpad.jax.pad(array, 7, constant_values=2.5))[0, 0] == 2.5
    assert "Compiling" not in caplog.text


def mark_ends(line, widths, axis, options):
    return line.at[: widths[0]].set(options["mark"] + axis)


@pytest.mark.parametrize(
    ("array", "widths", "mode", "options"),
    [
        (TIES, np.array([1, 2]), mark_ends, {"mark": 5}),
        (TIES.astype(np.float64), [1], "edge", {}),
        (2.5, 3, "reflect", {}),
        (np.float32(2), 3, "constant", {"constant_values": 4}),
        (np.zeros((0, 3)), ((0, 0), (2, 1)), "reflect", {}),
        (np.zeros((0, 3)), 1, "constant", {"constant_values": 4}),
        (np.array([8, 16], np.uint8), 4, "linear_ramp", {"end_values": 0.5}),
        (TIES, 0, "mean", {"stat_length": None}),
    ],
)
def test_unusual_arguments(array, widths, mode, options):
    actual, expected = (pad(array, widths, mode, **options) for pad in (ndpad.jax.pad, jnp.pad))
    assert jax.typeof(actual) == jax.typeof(expected)
    assert_array_equal(actual, expected)


def test_weak_types_stay_weak():
    array = jnp.full(3, 1.0)
    for options in ({"mode": "edge"}, {"constant_values": 2}):
        assert jax.eval_shape(partial(ndpad.jax.pad, pad_width=1, **options), array).weak_type
        assert ndpad.jax.pad(array, 1, **options).weak_type


@pytest.mark.parametrize(
    ("array", "widths", "mode", "options"),
    [
        ([1, 2], 1, "edge", {}),
        (TIES, -1, "edge", {}),
        (TIES, 1.0, "edge", {}),
        (TIES, (1, 2, 3), "edge", {}),
        (TIES, ((1, 2), (3,)), "edge", {}),
        (TIES, 1, "replicate", {}),
        (TIES, 1, "edge", {"constant_values": 1}),
        (TIES, 1, "constant", {"constant_values": (1, 2, 3)}),
        (TIES, 1, "mean", {"stat_length": 0}),
        (TIES, 1, "linear_ramp", {"end_values": (1, 2, 3)}),
        (TIES[:0], 1, "wrap", {}),
    ],
)
def test_errors_are_jaxs(array, widths, mode, options):
    with pytest.raises((TypeError, ValueError, NotImplementedError)) as expected:
        jnp.pad(array, widths, mode, **options)
    with pytest.raises(expected.type, match=re.escape(str(expected.value))):
        ndpad.jax.pad(array, widths, mode, **options)


def test_other_errors():
    array = jnp.asarray(TIES)
    with pytest.raises(TypeError, match="must be of integral type"):  # JAX 0.8 takes it.
        ndpad.jax.pad(array, True)
    with pytest.raises(jax.errors.ConcretizationTypeError, match="pad_width argument"):
        jax.jit(ndpad.jax.pad)(array, 1)
    with pytest.raises(TypeError, match="a JAX array cannot be written to"):
        ndpad.pad(array, 0, out=array)
    with pytest.raises(ValueError, match="order 'X'"):
        ndpad.pad(array, 0, order="X")
    with pytest.raises(ValueError, match="cannot hold"):
        ndpad.pad(array.astype("uint8"), 1, constant_values=300)
    with pytest.raises(TypeError, match="must be a JAX array too"):
        ndpad.pad_vjp(TIES, array, 0)
    with pytest.raises(ValueError, match="use pad_vjp"):
        ndpad.pad_adjoint(array, 1, "median")
    with pytest.raises(ValueError, match="grad has shape"):
        ndpad.pad_vjp(array, array, 1)


@pytest.mark.parametrize("mode", ["reflect", "edge", "maximum"])
def test_export_with_symbolic_sizes_and_widths(mode):
    def results(array):
        widths = [(1, -size % 8) for size in array.shape]
        padded, pull_back = jax.vjp(lambda each: ndpad.jax.pad(each, widths, mode), array)
        return padded, pull_back(padded)[0], ndpad.pad(array, (-1, 3), mode)

    function = exported(results, jax.ShapeDtypeStruct(jax.export.symbolic_shape("h, w"), "float32"))
    for array in (TIES, np.arange(8, dtype=np.float32)[None]):
        widths = [(1, -size % 8) for size in array.shape]
        padded = np.pad(array, widths, mode)
        expected = (
            padded,
            ndpad.pad_vjp(array, padded, widths, mode),
            ndpad.pad(array, (-1, 3), mode),
        )
        assert_trees_close(function(array), expected)


def test_strict_settings_and_no_jit():
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        function = jax.jit(partial(every_mode, ndpad.jax.pad))
        for array, platform in ((TIES, "tpu"), (TIES, "cpu"), (TIES.astype(np.int16), "cpu")):
            jax.export.export(function, platforms=[platform])(array)
    with jax.disable_jit():
        assert_array_equal(ndpad.jax.pad(TIES, 1, "wrap"), np.pad(TIES, 1, "wrap"))


def test_large_arrays_in_a_loop(device):
    array = random_array(np.random.default_rng(0), (700, 900), np.float32)

    def step(_, array):
        return ndpad.pad(array.T, ((3, -3), (-5, 5)), "wrap").T

    actual = jax.jit(partial(jax.lax.fori_loop, 0, 6, step))(array)
    assert_array_equal(actual, np.roll(array, (-30, 18), (0, 1)))


def test_subnormal_numbers_are_not_flushed():
    array = np.full((2, 3), 1e-40, np.float32)
    assert_same(np.asarray(ndpad.jax.pad(array, 1, "mean")), np.full((4, 5), array[0, 0]))


def test_sharded_arrays():
    run_python(
        ROOT / "tests/python/fronts/jax_on_four_devices.py",
        JAX_NUM_CPU_DEVICES="4",
        JAX_PLATFORMS="cpu",
    )


def test_declarations_match_jaxlibs_header():
    folders = [f"-I{jax.ffi.include_dir()}", f"-I{ROOT / 'python/bindings'}"]
    source = ROOT / "tests/python/fronts/xla_abi_check.cc"
    subprocess.run(["c++", "-std=c++20", "-fsyntax-only", *folders, source], check=True)


def test_importing_ndpad_imports_no_framework():
    script = "import sys, ndpad; print({'jax', 'mlx', 'torch'} & set(sys.modules))"
    assert run_python("-c", script) == "set()\n"


def test_an_infinite_tangent_that_is_not_selected():
    def tangent(pad):
        return jax.jvp(lambda x: pad(jnp.sqrt(x), 1, "maximum"), (jnp.arange(3.0),), (jnp.ones(3),))

    assert_allclose(tangent(ndpad.jax.pad), tangent(jnp.pad))
