"""pad_adjoint and pad_vjp on NumPy arrays."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COPYING, arrays, assert_same, pairs, scattered

import ndpad

FLOATS = [np.dtype(code) for code in "efdgFD"] + [np.dtype(ml_dtypes.bfloat16)]
LINEAR = [*COPYING, "linear_ramp", "mean"]


def modes_by_side(rank, names):
    side = st.sampled_from(names)
    return st.lists(st.tuples(side, side), min_size=rank, max_size=rank).map(
        lambda modes: dict(enumerate(modes))
    )


def fits(array, widths):
    return all(size + sum(pair) >= 0 for size, pair in zip(array.shape, widths, strict=True))


@given(st.data(), arrays([*FLOATS, np.dtype("i4"), np.dtype("u1")]))
def test_equals_a_scatter_by_source_index(data, array):
    widths = data.draw(pairs(array.ndim, -3, 25).filter(lambda widths: fits(array, widths)))
    mode = data.draw(modes_by_side(array.ndim, COPYING))
    sources = ndpad.pad(np.arange(1, array.size + 1).reshape(array.shape), widths, mode)
    rng = np.random.default_rng(0)
    grad = rng.integers(0, 9, sources.shape)
    sums = np.bincount(sources.ravel(), grad.ravel(), array.size + 1)[1:].astype(int)
    unit = 1 - 2j if array.dtype.kind == "c" else 1
    result = ndpad.pad_adjoint(scattered(rng, (grad * unit).astype(array.dtype)), widths, mode)
    with np.errstate(over="ignore"):
        expected = (sums.reshape(array.shape) * unit).astype(array.dtype)
    assert result.dtype == array.dtype
    np.testing.assert_array_equal(result.astype(complex), expected.astype(complex))


@given(st.data(), arrays([np.dtype("d"), np.dtype("D")]), st.sampled_from(["even", "odd"]))
def test_is_the_transpose_of_pad(data, array, reflect_type):
    widths = data.draw(pairs(array.ndim, -3, 25).filter(lambda widths: fits(array, widths)))
    mode = data.draw(modes_by_side(array.ndim, LINEAR))
    used = {name for pair in mode.values() for name in pair}
    options = {"reflect_type": reflect_type} if used & {"reflect", "symmetric"} else {}
    options |= {"stat_length": data.draw(st.sampled_from([None, 2]))} if "mean" in used else {}
    padded = ndpad.pad(array, widths, mode, **options)
    grad = np.random.default_rng(1).normal(size=padded.shape).astype(array.dtype)
    back = ndpad.pad_adjoint(grad, widths, mode, **options)
    assert abs((padded * grad).sum() - (array * back).sum()) <= 1e-12 * (1 + abs(padded).sum())


@pytest.mark.parametrize("mode", ["maximum", "minimum", "median", "mean"])
@pytest.mark.parametrize("options", [{}, {"stat_length": ((2, 3), (4, 1))}])
def test_ties_are_shared_as_in_jax(mode, options):
    rng = np.random.default_rng(2)
    widths = ((2, 1), (1, 3))
    vjp = jax.jit(lambda x, g: jax.vjp(lambda x: jnp.pad(x, widths, mode, **options), x)[1](g)[0])
    for trial in range(20):
        array = rng.choice(np.float32([-1, -0.0, 0, 1, 2]), (5, 6))
        if trial == 0 and mode == "median":
            array[2, 3] = np.nan
        grad = rng.normal(size=(8, 10)).astype(np.float32)
        result = ndpad.pad_vjp(array, grad, widths, mode, **options)
        np.testing.assert_allclose(result, vjp(array, grad), atol=1e-5)


def test_an_extreme_of_nan_has_a_nan_gradient_as_in_jax():
    result = ndpad.pad_vjp([[1, np.nan], [1, 2]], np.ones((2, 3)), {1: (1, 0)}, "maximum")
    np.testing.assert_array_equal(result, [[np.nan, np.nan], [1, 2]])


def test_fills_decide_a_later_statistic():
    arguments = (
        np.ones((1, 1)),
        np.ones((3, 2)),
        ((2, 0), (1, 0)),
        {0: "linear_ramp", 1: "maximum"},
    )
    assert ndpad.pad_vjp(*arguments, end_values=5) == 3
    assert ndpad.pad_adjoint(np.ones(4), 1, constant_values=7).tolist() == [1, 1]


def test_oversized_reflection():
    result = ndpad.pad_adjoint(np.ones((1, 3, 12, 12), "f"), {2: 5, 3: 5}, "reflect")
    assert_same(result, np.full((1, 3, 2, 2), 36, "f"))


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float32"])
def test_long_sums_do_not_stall(dtype):
    width = 2**25 if dtype == "float32" else 2**13
    grad = np.broadcast_to(np.array(1, dtype), width + 1)
    assert ndpad.pad_adjoint(grad, (width - 1, 0), "edge").tolist() == [width, 1]


@pytest.mark.parametrize(
    "options", [{"mode": "linear_ramp"}, {"mode": "reflect", "reflect_type": "odd"}]
)
def test_an_infinite_gradient_reaches_only_the_cells_it_depends_on(options):
    result = ndpad.pad_adjoint([np.inf, 1, 1, 1, 1, 1, 1], (2, 0), **options)
    assert not np.isnan(result).any()
    assert result[-1] == 1


@pytest.mark.parametrize(
    "mode", ["mean", "maximum", {0: "median", 1: "edge"}, {0: "edge", 1: "mean"}]
)
def test_scratch_stays_small_where_one_axis_grows_and_another_is_cropped(mode):
    size = 10**6
    array, grad = np.ones((1, size), "f"), np.ones((size, 1), "f")
    result = ndpad.pad_vjp(array, grad, ((size - 1, 0), (0, 1 - size)), mode)
    assert (result[0, 0], result.sum()) == (size, size)


def test_order_and_out():
    grad = np.asfortranarray(np.arange(30.0).reshape(5, 6))
    expected = ndpad.pad_adjoint(grad, 1, "wrap")
    assert expected.flags.f_contiguous
    assert ndpad.pad_adjoint(grad, 1, "wrap", order="C").flags.c_contiguous
    assert ndpad.pad_vjp(np.zeros((3, 4)), grad, 1, "wrap").flags.c_contiguous
    memory = np.zeros((3, 8))
    out = memory[:, ::2]
    assert ndpad.pad_adjoint(grad, 1, "wrap", out=out) is out
    assert_same(out, expected)
    assert not memory[:, 1::2].any()
    assert_same(ndpad.pad_adjoint(grad.astype(">f8"), 1, "wrap"), expected.astype(">f8"))


def test_empty_arrays():
    assert ndpad.pad_adjoint(np.ones((0, 5)), {1: 1}, "edge").shape == (0, 3)
    assert ndpad.pad_adjoint(np.ones(2), 1).shape == (0,)
    assert ndpad.pad_adjoint(np.ones(0), (-4, 1), "edge").tolist() == [0, 0, 0]
    assert ndpad.pad_adjoint(np.float32(3), 1, "edge") == 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ndpad.pad_adjoint(np.ones(3), 2), ValueError, "pad_adjoint: axis 0 has size 3"),
        (lambda: ndpad.pad_adjoint(np.ones(4), 2, "edge"), ValueError, "pad_adjoint: cannot ext"),
        (lambda: ndpad.pad_adjoint(np.ones(4), -(2**63), "edge"), ValueError, "to no input"),
        (lambda: ndpad.pad_adjoint(np.ones(4), -(2**58), "edge"), MemoryError, "allocate"),
        (lambda: ndpad.pad_adjoint(np.ones(4), 1, "median"), ValueError, "use pad_vjp"),
        (lambda: ndpad.pad_adjoint([1, 2, 3], 1, "mean"), TypeError, "fractions, which int64"),
        (lambda: ndpad.pad_adjoint([True] * 3, 1, "edge"), TypeError, "are bool"),
        (lambda: ndpad.pad_adjoint(["a"] * 3, 1), TypeError, "must hold numbers, not <U1"),
        (lambda: ndpad.pad_adjoint(np.ma.ones(3), 1), TypeError, "a mask has no gradient"),
        (lambda: ndpad.pad_adjoint(np.ones(3), 1, "mirror"), ValueError, "pad_adjoint: unknown"),
        (lambda: ndpad.pad_adjoint(np.ones(3), 1, out=np.ones(2)), ValueError, "out has shape"),
        (lambda: ndpad.pad_vjp(np.ones(2), np.ones(3), 1), ValueError, r"pad_vjp: grad has shape"),
        (lambda: ndpad.pad_vjp(np.ones(1, "f"), np.ones(3), 1), TypeError, "grad has dtype"),
        (lambda: ndpad.pad_vjp([1j], [1j] * 3, 1, "maximum"), TypeError, "real floats only"),
    ],
)
def test_bad_requests(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_out_may_overlap_neither_array():
    array, grad = np.ones(3), np.ones(5)
    for out in (array, grad[:3]):
        with pytest.raises(ValueError, match="pad_vjp: out may overlap"):
            ndpad.pad_vjp(array, grad, 1, "maximum", out=out)


@pytest.mark.parametrize("cells", [2**20 + 1, 2**21 + 2])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_the_median_of_a_long_line_goes_to_its_middle_cells(cells, dtype):
    line = np.random.default_rng(cells).normal(size=cells).astype(dtype)
    grad = np.zeros(cells + 1, dtype)
    grad[0] = 2
    order, expected = np.argsort(line, kind="stable"), np.zeros(cells, dtype)
    np.add.at(expected, order[[(cells - 1) // 2, cells // 2]], 1)
    assert np.array_equal(ndpad.pad_vjp(line, grad, (1, 0), "median"), expected)
