"""MLX's arrays, against mx.pad, NumPy's values and the core's gradients."""

import re
from functools import partial

import ml_dtypes
import mlx.core as mx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version
from support import COPYING, MODES, arrays, assert_same, pairs, random_array

import ndpad
import ndpad.mlx
from ndpad._fronts.mlx import front

OWN_MODES = ["constant", "edge", "reflect", "symmetric"]
DTYPES = [np.dtype(code) for code in "?bBhHiIqQefdF"] + [np.dtype(ml_dtypes.bfloat16)]
WIDTHS = ((2, 7), (3, 0))
TIES = np.array([[1, 3, 3, 0], [2, 2, 2, 2], [3, 0, 1, 1]], np.float32)
CALLS = [
    *({"mode": mode} for mode in MODES),
    {"mode": "constant", "constant_values": 3},
    {"mode": "linear_ramp", "end_values": (5, -2)},
    {"mode": "median", "stat_length": 2},
    {"mode": "reflect", "reflect_type": "odd"},
]
every_call = pytest.mark.parametrize(
    "options", CALLS, ids=lambda call: "-".join(map(str, call.values()))
)


def works(call):
    """What MLX itself can do differs between its releases."""
    try:
        call()
    except ValueError:
        return False
    return True


ONE = mx.ones(1, mx.uint8)
HAS_MIRRORS = works(lambda: mx.pad(ONE, 1, "symmetric"))
CHECKS_OVERFLOW = not works(lambda: mx.pad(ONE, 1, "constant", 300))
HAS_TANGENTS_OF_REDUCTIONS = works(lambda: mx.jvp(mx.sum, [mx.ones(2)], [mx.ones(2)]))
# This cannot be tried, because older releases crash.
HAS_TANGENTS_OF_SLICES_GRADIENTS = Version(mx.__version__) >= Version("0.32.2")


def to_mlx(array):
    bits = np.ascontiguousarray(array).view(f"u{array.itemsize}")
    return mx.array(bits).view(getattr(mx, array.dtype.name.replace("bool", "bool_")))


def to_numpy(array):
    if array.dtype == mx.bfloat16:
        return np.array(array.view(mx.uint16)).view(ml_dtypes.bfloat16)
    return np.array(array)


def assert_near(actual, expected):
    assert_allclose(np.array(actual), np.array(expected), 1e-5, 1e-4, strict=True)


@pytest.fixture(params=["kernels", "lowering", "gpu"])
def route(request, monkeypatch):
    if request.param == "gpu" and not mx.is_available(mx.gpu):
        pytest.skip("MLX has no GPU")
    if request.param == "kernels":
        monkeypatch.delattr(front, "lower")
    if request.param == "lowering":
        monkeypatch.setattr(front, "have_values", lambda *_: False)
    with mx.stream(mx.gpu if request.param == "gpu" else mx.cpu):
        yield request.param


@settings(max_examples=150)
@given(st.data(), arrays(DTYPES), st.sampled_from(MODES))
def test_kernels_on_any_layout(data, array, mode):
    widths = data.draw(pairs(array.ndim, 0, 12))
    with mx.stream(mx.cpu):
        strided = to_mlx(np.repeat(array.T[::-1], 2, -1))[..., ::2][::-1].T
        actual = to_numpy(ndpad.mlx.pad(strided, widths, mode))
    assert_same(actual, ndpad.pad(array, widths, mode))


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype.char != "d"], ids=str)
def test_every_mode_and_dtype(route, dtype):
    array = random_array(np.random.default_rng(1), (3, 4), np.uint8).astype(dtype)
    for mode in MODES:
        actual = to_numpy(ndpad.pad(to_mlx(array), ((-1, 4), (8, 2)), mode))
        expected = ndpad.pad(array, ((-1, 4), (8, 2)), mode)
        if mode in COPYING or dtype.kind in "biu":
            assert_same(actual, expected)
        else:
            assert_allclose(actual.astype(complex), expected.astype(complex), 1e-2)


@pytest.mark.parametrize("mode", OWN_MODES)
@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_equals_mlx(route, mode, size):
    array = mx.arange(2 * size).reshape(2, size)
    forms = [2, (11,), [0, 13], [(1, 2)], [(0, 0), (7, 1)], np.array([[1, 0], [2, 3]])]
    for widths in forms:
        if HAS_MIRRORS or mode in ("constant", "edge"):
            expected = np.array(mx.pad(array, widths, mode))
        else:
            expected = np.pad(np.array(array), widths, mode)
        assert_same(np.array(ndpad.mlx.pad(array, widths, mode)), expected)


def test_empty_and_0d_arrays(route):
    assert ndpad.mlx.pad(mx.zeros((0, 3)), ((0, 0), (2, 1)), "reflect").shape == (0, 6)
    assert ndpad.mlx.pad(mx.zeros((0,)), 1, constant_values=4).tolist() == [4, 4]
    assert ndpad.mlx.pad(mx.array(5), 2, "edge").tolist() == 5
    assert ndpad.mlx.pad(mx.array([5]), 1, "empty").tolist() == [0, 5, 0]


def test_the_result_is_a_value_of_its_own(route):
    array = mx.arange(3)
    for padded in (ndpad.mlx.pad(array, 0), ndpad.pad(array, (0, -1))):
        padded[0] = 9
    assert array.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "value", [2.7, True, 1j, -0.0, np.float32(2.5), np.array(3), mx.array([4.5])]
)
def test_fills_are_cast_as_mlx_casts_them(route, value):
    for dtype in (mx.bool_, mx.int64, mx.float16, mx.bfloat16, mx.complex64):
        array = mx.ones((1, 2), dtype)
        assert_same(
            *(to_numpy(pad(array, 1, "constant", value)) for pad in (ndpad.mlx.pad, mx.pad))
        )


@pytest.mark.parametrize(
    ("shape", "arguments"),
    [
        ((2, 3), ([(1, 2)] * 3,)),
        ((2, 3), ([],)),
        ((2, 3), (-1,)),
        ((2, 3), ([(0, 0), (0, -2)], "edge")),
        ((2, 3), (1, "mirror")),
        *[((2, 3), (1, "constant", 300))] * CHECKS_OVERFLOW,
        *[((0,), (2, "reflect")), ((3, 0), (2, "symmetric"))] * HAS_MIRRORS,
    ],
)
def test_errors_are_mlxs(shape, arguments):
    with pytest.raises(ValueError, match=r"[pP]ad|overflow") as expected:
        mx.pad(mx.zeros(shape, mx.uint8), *arguments)
    with pytest.raises(ValueError, match=re.escape(str(expected.value))):
        ndpad.mlx.pad(mx.zeros(shape, mx.uint8), *arguments)


def test_other_errors():
    array = mx.array(TIES)
    for widths in (1.0, (1, 2, 3), [(1,), (2,)], {0: 1}, None, "1"):
        with pytest.raises(TypeError, match="pad_width"):
            ndpad.mlx.pad(array, widths)
    with pytest.raises(TypeError, match="must be an MLX array"):
        ndpad.mlx.pad(TIES, 1)
    with pytest.raises(ValueError, match="must be one value"):
        ndpad.mlx.pad(array, 1, constant_values=mx.array([1, 2]))
    with pytest.raises(ValueError, match="cannot extend axis 0"):
        ndpad.mlx.pad(mx.zeros((0,)), 1, "edge")
    with pytest.raises(ValueError, match="MLX's sizes end at"):
        ndpad.mlx.pad(array, [(0, 0), (2**30, 2**30)])
    with pytest.raises(TypeError, match="cannot be written to"):
        ndpad.pad(array, 0, out=array)


def weights_for(padded):
    return np.cos(np.arange(padded.size, dtype=np.float32)).reshape(padded.shape)


def loss(array, options):
    padded = ndpad.mlx.pad(array, WIDTHS, **options)
    return (mx.array(weights_for(padded)) * padded**2).sum() / 2


def expected_gradient(array, options):
    padded = ndpad.pad(array, WIDTHS, **options)
    return ndpad.pad_vjp(array, weights_for(padded) * padded, WIDTHS, **options)


@every_call
def test_derivatives_with_ties(route, options):
    array, tangent = mx.array(TIES), mx.array(weights_for(TIES))
    gradient = mx.grad(partial(loss, options=options))
    assert_near(gradient(array), expected_gradient(TIES, options))

    weights = weights_for(ndpad.pad(TIES, WIDTHS, **options))
    cells = np.eye(weights.size, dtype=np.float32).reshape(-1, *weights.shape)
    jacobian = np.array([ndpad.pad_vjp(TIES, cell, WIDTHS, **options) for cell in cells])
    pushed = np.tensordot(jacobian, np.array(tangent)).reshape(weights.shape)
    pad = partial(ndpad.mlx.pad, pad_width=WIDTHS, **options)
    second = ndpad.pad_vjp(TIES, weights * pushed, WIDTHS, **options)
    assert_near(mx.vjp(gradient, [array], [tangent])[1][0], second)

    forward = partial(mx.jvp, pad, [array], [tangent])
    if route == "kernels" or HAS_TANGENTS_OF_REDUCTIONS or works(forward):
        assert_near(forward()[1][0], pushed)
    if HAS_TANGENTS_OF_SLICES_GRADIENTS or (route == "kernels" and HAS_TANGENTS_OF_REDUCTIONS):
        assert_near(mx.jvp(gradient, [array], [tangent])[1][0], second)


@every_call
def test_vmap_equals_a_loop(options):
    batch = np.random.default_rng(0).integers(0, 3, (3, 4, 2)).astype(np.float32)
    pad = partial(ndpad.mlx.pad, pad_width=WIDTHS, **options)
    each_loss = partial(loss, options=options)
    for axis in range(3):
        items = np.moveaxis(batch, axis, 0)
        expected = [ndpad.pad(item, WIDTHS, **options) for item in items]
        assert_near(mx.vmap(pad, axis)(mx.array(batch)), expected)
        gradients = [expected_gradient(item, options) for item in items]
        assert_near(mx.vmap(mx.grad(each_loss), axis)(mx.array(batch)), gradients)
    assert_near(mx.grad(lambda each: mx.vmap(each_loss)(each).sum())(mx.array(items)), gradients)


@pytest.mark.parametrize("size", [1, 2])
def test_vmap_on_short_axes(size):
    batch = TIES[:, :size]
    for mode in MODES:
        pad = partial(ndpad.pad, pad_width=(5, 1), mode=mode)
        assert_near(mx.vmap(pad)(mx.array(batch)), list(map(pad, batch)))


def test_vmap_on_a_reversed_view():
    batch = np.arange(54, dtype=np.int16).reshape(3, 3, 6) ** 2

    def pad(array):
        return ndpad.pad(array[::-1, ::-1], ((-2, 3), (-2, 9)), "symmetric", reflect_type="odd")

    assert_array_equal(mx.vmap(pad)(mx.array(batch)), list(map(pad, batch)))


def test_vmap_keeps_ramps_of_integers_apart():
    batch = np.array([[0], [2]], np.int32)
    pad = partial(ndpad.pad, pad_width=98, mode="linear_ramp")
    assert_array_equal(mx.vmap(pad)(mx.array(batch)), list(map(pad, batch)))


# For the other modes, MLX spends seconds in a C++ compiler.
@pytest.mark.parametrize(
    "mode",
    [m if m in (*COPYING, "maximum") else pytest.param(m, marks=pytest.mark.slow) for m in MODES],
)
def test_compile(mode):
    pad = mx.compile(lambda array: ndpad.mlx.pad(array, WIDTHS, mode))
    for array in (TIES, TIES[::-1] + 1):
        assert_near(pad(mx.array(array)), ndpad.pad(array, WIDTHS, mode))


def test_constants_keep_their_values_in_a_compiled_function():
    """They have values, so our kernels run on them while the compiler traces."""
    gradient = mx.grad(lambda array: ndpad.mlx.pad(array, WIDTHS, "reflect").sum())
    compiled = mx.compile(lambda array: mx.stack([array, gradient(mx.ones((3, 4)))]))
    expected = ndpad.pad_adjoint(np.ones((12, 7), np.float32), WIDTHS, "reflect")
    for array in (TIES, TIES + 1):
        assert_near(compiled(mx.array(array)), [array, expected])


def test_compiled_gradient():
    gradient = mx.compile(mx.grad(lambda array: ndpad.mlx.pad(array, (0, 2), "edge").sum()))
    assert gradient(mx.ones(3)).tolist() == [1, 1, 3]


def test_vmap_over_the_gradient_alone():
    pad = partial(ndpad.mlx.pad, pad_width=(2, 0), mode="maximum")
    rows = mx.vmap(lambda row: mx.vjp(pad, [mx.array([4.0, 4.0])], [row])[1][0])(mx.eye(4))
    assert rows.tolist() == [[0.5, 0.5], [0.5, 0.5], [1, 0], [0, 1]]


@pytest.mark.parametrize("mode", [*COPYING, "maximum"])
@pytest.mark.parametrize("size", [1, 2])
def test_shapeless_compile_is_refused(mode, size):
    compiled = mx.compile(partial(ndpad.mlx.pad, pad_width=2, mode=mode), shapeless=True)
    with pytest.raises(ValueError, match="cannot infer output shapes"):
        compiled(mx.ones((size, size), mx.uint32))


@every_call
def test_exported_functions(options, tmp_path):
    pad, path = partial(ndpad.mlx.pad, pad_width=5, **options), str(tmp_path / "pad.mlxfn")
    mx.export_function(path, lambda array: pad(array) + pad(mx.array(TIES)), mx.zeros((3, 4)))
    expected = ndpad.pad(-TIES, 5, **options) + ndpad.pad(TIES, 5, **options)
    assert_near(mx.import_function(path)(mx.array(-TIES))[0], expected)


def test_a_fill_that_is_an_array_has_a_gradient(route):
    def total(array, value):
        return (ndpad.mlx.pad(array, WIDTHS, constant_values=value) ** 2).sum()

    gradients = mx.grad(total, (0, 1))(mx.array(TIES), mx.array(3.0))
    assert_near(gradients[0], 2 * TIES)
    assert gradients[1].item() == 2 * 3 * (12 * 7 - 12)
    pad, ones = partial(ndpad.mlx.pad, pad_width=1), mx.ones(2)
    by_array = mx.jvp(partial(pad, constant_values=mx.array(3.0)), [ones], [ones])[1][0]
    by_value = mx.jvp(lambda value: pad(ones, constant_values=value), [ones[0]], [ones[0]])[1][0]
    assert (by_array.tolist(), by_value.tolist()) == ([0, 1, 1, 0], [1, 0, 0, 1])


def test_the_gradient_functions(route):
    grad = weights_for(np.pad(TIES, WIDTHS))
    adjoint = ndpad.pad_adjoint(mx.array(grad), WIDTHS, "mean")
    assert_near(adjoint, ndpad.pad_adjoint(grad, WIDTHS, "mean"))
    shares = partial(ndpad.pad_vjp, pad_width=WIDTHS, mode="median")
    assert_near(shares(mx.array(TIES), mx.array(grad)), shares(TIES, grad))
    assert not mx.grad(lambda array: shares(array, mx.array(grad)).sum())(mx.array(TIES)).any()


def test_streams():
    array = mx.array(TIES)
    for stream in (mx.cpu, mx.Device(mx.cpu), mx.new_stream(mx.cpu)):
        before = mx.default_stream(mx.default_device())
        pad = partial(ndpad.mlx.pad, pad_width=1, mode="edge", stream=stream)
        assert_near(pad(array + 1), np.pad(TIES + 1, 1, "edge"))
        assert mx.grad(lambda each, pad=pad: pad(each).sum())(array).sum().item() == 30
        assert mx.default_stream(mx.default_device()) == before


def test_a_traced_array_is_told_from_a_plain_one_of_its_kind():
    pad = partial(ndpad.mlx.pad, pad_width=(2, 1), mode="edge")
    array = mx.ones(3)

    def total(each):
        return (pad(array) * pad(2 * each)).sum()

    for _ in range(3):
        assert pad(array).tolist() == [1] * 6
        assert mx.grad(total)(array).tolist() == [6, 2, 4]


def test_a_padded_mask_has_no_gradient():
    def masked(x):
        return mx.where(ndpad.mlx.pad(x > 1, 1, "edge"), ndpad.mlx.pad(x, 1, "edge"), 0)

    x = mx.array([1.0, 2.0, 6.0])
    assert mx.grad(lambda x: masked(x).sum())(x).tolist() == [0, 1, 2]
    assert mx.jvp(masked, [x], [mx.ones(3)])[1][0].tolist() == [0, 0, 1, 1, 1]
