"""The lowering and the arithmetic on symbols, against the core. NumPy is the framework."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy_lowering import (
    SYMBOLIC,
    CountingOps,
    NumpyOps,
    Symbol,
    arguments_for,
    lowered,
)
from support import COPYING, MODES, NUMBERS, assert_close, assert_same, random_array

import ndpad
from ndpad._calls.padding import Padding, read_padding, uniform
from ndpad._calls.request import Request
from ndpad._calls.symbolic import result_shape
from ndpad._core import Rule

DTYPES = [dtype for dtype in NUMBERS if dtype.char not in "gG"]
RULES = [*MODES, "reflect_odd", "symmetric_odd"]


@st.composite
def requests(draw, rules=RULES, dtypes=DTYPES, most_axes=3):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rng.choice([1, 2, 3, 4, 7], draw(st.integers(1, most_axes))).tolist()
    widths = []
    for size in shape:
        before = int(rng.choice([0, 1, 2, 5, 30, -1, -2, -12]))
        after = max(int(rng.choice([0, 1, 3, 6, 23, -1, -3, -9])), -size - before)
        widths += [before, after]
    chosen = [draw(st.sampled_from(rules)) for _ in widths]
    array = random_array(rng, shape, draw(st.sampled_from(dtypes)))
    return array, *arguments_for(chosen, widths, rng)


def assert_near(actual, expected):
    if expected.size == 0 or expected.dtype.kind in "biu":
        assert_same(actual, expected)
    else:
        assert_close(actual, expected, 16)


@given(requests(COPYING), SYMBOLIC)
def test_copying_modes_keep_every_bit(request, symbolic):
    array, pad_width, mode, options = request
    if array.dtype != bool:
        array = np.frombuffer(np.random.default_rng(0).bytes(array.nbytes), array.dtype)
        array = array.reshape(request[0].shape)
    actual = lowered("pad", array, pad_width, mode, options, symbolic=symbolic)
    assert_same(actual, ndpad.pad(array, pad_width, mode, **options))


@given(requests(), st.sampled_from(["", "", "sizes and widths"]))
def test_mixed_modes(request, symbolic):
    array, pad_width, mode, options = request
    if array.dtype.itemsize == 8 and array.dtype.kind in "iu":
        array = array % 100 + 10**6  # Odd reflections must not wrap to where doubles are coarse.
    actual = lowered("pad", array, pad_width, mode, options, symbolic=symbolic)
    assert_near(actual, ndpad.pad(array, pad_width, mode, **options))


@given(requests(["linear_ramp", "median"], [np.float16, np.float32, np.float64]))
def test_ramps_and_medians_have_the_last_bit(request):
    array, pad_width, mode, options = request
    assert_same(lowered("pad", *request), ndpad.pad(array, pad_width, mode, **options))


@given(requests(["linear_ramp", "linear_ramp", *RULES], [np.int16]), SYMBOLIC)
def test_a_crop_does_not_change_a_ramp(request, symbolic):
    array, pad_width, mode, options = request
    array = array % 4 * 30  # Such values meet the ends, and fall on whole numbers.
    uncropped = {axis: np.maximum(pair, 0).tolist() for axis, pair in pad_width.items()}
    crops = {axis: np.minimum(pair, 0).tolist() for axis, pair in pad_width.items()}
    expected = ndpad.pad(ndpad.pad(array, uncropped, mode, **options), crops)
    assert_same(lowered("pad", array, pad_width, mode, options, symbolic=symbolic), expected)


@pytest.mark.parametrize("other", ["linear_ramp", "reflect"])
@pytest.mark.parametrize(("far_cell", "expected"), [(90, 63), (0, 62)])
def test_a_corner_of_a_huge_array(other, far_cell, expected):
    row = np.full(20_000, 90, np.int32)
    row[-1] = far_cell
    array, widths = np.broadcast_to(row, (20_000, 20_000)), dict.fromkeys((0, 1), (10, -19_746))
    tracemalloc.start()
    try:
        corner = lowered("pad", array, widths, {0: "linear_ramp", 1: other}, {})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (corner.shape, corner[7, 100]) == ((264, 264), expected)
    assert peak < 10 * corner.nbytes


@given(requests(["mean", "median"], [np.dtype(code) for code in "?bBhHiI"]))
def test_integers_are_exact_without_float64(request):
    ops = NumpyOps()
    ops.has_float64 = False
    array, pad_width, mode, options = request
    assert_same(lowered("pad", *request, ops=ops), ndpad.pad(array, pad_width, mode, **options))


@given(requests(dtypes=[np.float32, np.float64, np.float16, ml_dtypes.bfloat16]))
def test_gradients_with_ties(request):
    array, pad_width, mode, options = request
    array = (array.astype(int) % 4).astype(array.dtype)
    shape = ndpad.pad(array, pad_width, mode, **options).shape
    grad = (np.random.default_rng(0).integers(1, 4, shape) / 256).astype(array.dtype)
    actual = lowered("pad_vjp", grad, pad_width, mode, options, array)
    assert_near(actual, ndpad.pad_vjp(array, grad, pad_width, mode, **options))


@given(requests([*COPYING, *RULES[-2:]], [np.uint8, np.int32, np.complex64]))
def test_adjoints_of_integers_and_complex_numbers(request):
    array, pad_width, mode, options = request
    grad = ndpad.pad(array, pad_width, mode, **options)
    actual = lowered("pad_adjoint", grad, pad_width, mode, options)
    assert_near(actual, ndpad.pad_adjoint(grad, pad_width, mode, **options))


@pytest.mark.parametrize("mode", MODES)
def test_nan_and_infinity(mode):
    array = np.array([[1, np.nan, 3, 2], [np.inf, 0, 1, np.inf], [4, 2, 2, 1]])
    pad_width = {1: (2, 3)}
    expected = ndpad.pad(array, pad_width, mode)
    np.testing.assert_array_equal(lowered("pad", array, pad_width, mode, {}), expected)
    grad = np.ones_like(expected)
    grad[2, 0] = np.inf
    actual = lowered("pad_vjp", grad, pad_width, mode, {}, array)
    np.testing.assert_allclose(actual, ndpad.pad_vjp(array, grad, pad_width, mode))


@pytest.mark.parametrize("rule", RULES)
def test_operations_and_indices_do_not_grow(rule):
    calls = []
    for width in (421, 42001):  # The same phase of each period, with 7 cells.
        array, ops = np.arange(7.0), CountingOps()
        arguments = arguments_for([rule, rule], [width, width], np.random.default_rng(0))
        lowered("pad_vjp", lowered("pad", array, *arguments, ops=ops), *arguments, array, ops)
        calls.append(ops.calls)
        assert ops.longest_index <= (0 if rule in COPYING else width)
    assert calls[0] == calls[1]


def test_empty_axes():
    empty = np.zeros((0, 3), np.int8)
    options = {"constant_values": 4}
    assert_same(lowered("pad", empty, 1, "constant", options), np.full((2, 5), 4, np.int8))
    assert lowered("pad", empty, {1: 9}, "reflect", {}).shape == (0, 21)
    assert lowered("pad_adjoint", empty, {1: 1}, "wrap", {}).shape == (0, 1)
    for symbolic in ("", "widths"):
        with pytest.raises(ValueError, match="cannot extend axis 0 in mode 'reflect'"):
            lowered("pad", empty, 1, "reflect", {}, symbolic=symbolic)


@given(requests(COPYING, [np.float32]))
def test_shapes_from_symbols(request):
    array, pad_width, mode, options = request
    padded = ndpad.pad(array, pad_width, mode, **options).shape
    dtype = ("float32", 4)
    padding = read_padding(Request("pad", array, None, pad_width, mode, options, None, "K"), dtype)
    padding = Padding(tuple(map(Symbol, padding.widths)), padding.rules)
    for operation, shape, expected in [
        ("pad", array.shape, padded),
        ("pad_adjoint", padded, array.shape),
    ]:
        actual = result_shape(operation, dtype, list(map(Symbol, shape)), padding)
        assert tuple(map(int, actual)) == expected


def test_modes_are_checked_on_symbolic_axes():
    padding = uniform((Symbol(1), 0), Rule("mean"))
    with pytest.raises(TypeError, match="has fractions, which int32 cannot hold"):
        result_shape("pad_adjoint", ("int32", 4), [Symbol(5)], padding)
