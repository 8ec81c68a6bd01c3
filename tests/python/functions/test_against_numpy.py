"""Every mode, on every instruction set, against the real numpy.pad."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import (
    COPYING,
    MODES,
    NUMBERS,
    STATISTICS,
    arrays,
    assert_close,
    assert_same,
    pairs,
    random_array,
    scattered,
)

import ndpad

FLOATS = [dtype for dtype in NUMBERS if dtype.kind not in "biu"]
WHOLE = [dtype for dtype in NUMBERS if dtype.kind in "biu"]


def check(array, widths, mode, **options):
    expected = np.pad(array, widths, mode, **options)
    assert_same(ndpad.pad(array, widths, mode, **options), expected)
    result = ndpad.numpy.pad(array, widths, mode, **options)
    assert_same(result, expected)
    assert result.strides == expected.strides


def pad_side_by_side(array, widths, modes):
    for axis, (before, after) in enumerate(widths):
        lines = np.moveaxis(array, axis, 0)
        others = [(0, 0)] * (array.ndim - 1)
        head = np.pad(lines, [(max(before, 0), 0), *others], modes[axis][0])[: max(before, 0)]
        rest = np.pad(lines, [(0, after), *others], modes[axis][1])
        array = np.moveaxis(np.concatenate([head, rest])[max(-before, 0) :], 0, axis)
    return array


@given(arrays(), st.sampled_from(COPYING), st.data())
def test_copying_modes(simd, array, mode, data):
    options = {"constant_values": data.draw(pairs(array.ndim, 0, 1))} if mode == "constant" else {}
    check(array, data.draw(pairs(array.ndim, 0, 20)), mode, **options)


@given(arrays(), st.sampled_from(STATISTICS), st.data())
def test_statistics(simd, array, mode, data):
    assume(mode != "mean" or array.dtype in WHOLE)
    lengths = data.draw(st.none() | pairs(array.ndim, 1, 12))
    check(array, data.draw(pairs(array.ndim, 0, 14)), mode, stat_length=lengths)


@given(arrays(FLOATS), st.data())
def test_float_mean_is_within_a_few_roundings_of_the_true_mean(simd, array, data):
    widths = data.draw(pairs(array.ndim, 0, 3))
    precise = np.pad(array.astype(np.clongdouble), widths, "mean")
    precise = precise if array.dtype.kind == "c" else precise.real
    assert_close(ndpad.pad(array, widths, "mean"), precise.astype(array.dtype), 8)


@given(arrays(), st.data())
def test_linear_ramp(simd, array, data):
    high = 1 if array.dtype == bool else 100
    end = st.integers(0, high)
    if array.dtype in FLOATS:
        end |= st.floats(-100, 100) | end.map(array.dtype.type) | end.map(np.float32)
    # Each form makes NumPy compute in a different type.
    ends = data.draw(end | st.tuples(end, end) | pairs(array.ndim, 0, high))
    check(array, data.draw(pairs(array.ndim, 0, 20)), "linear_ramp", end_values=ends)


@given(arrays(), st.sampled_from(["reflect", "symmetric"]), st.data())
def test_odd_reflection(simd, array, mode, data):
    reach = 20 if array.dtype in WHOLE else min(array.shape) - 1
    check(array, data.draw(pairs(array.ndim, 0, reach)), mode, reflect_type="odd")


@given(arrays(FLOATS, sizes=(2, 3, 7)), st.sampled_from(["reflect", "symmetric"]), st.data())
def test_wide_odd_reflection_of_floats(array, mode, data):
    widths = data.draw(pairs(array.ndim, 0, 16))
    precise = np.pad(array.astype(np.clongdouble), widths, mode, reflect_type="odd")
    precise = precise if array.dtype.kind == "c" else precise.real
    assume(np.abs(precise).max() < 30000)
    result = ndpad.pad(array, widths, mode, reflect_type="odd")
    assert_close(result, precise.astype(array.dtype), 64)


@given(arrays([np.dtype("i2"), np.dtype("i8")]), st.sampled_from([*MODES, "odd"]), st.data())
def test_negative_widths_crop_the_padded_array(array, mode, data):
    widths = np.array(data.draw(pairs(array.ndim, -9, 12)))
    assume((array.shape + widths.sum(axis=1) >= 0).all())
    mode, options = ("reflect", {"reflect_type": "odd"}) if mode == "odd" else (mode, {})
    padded = np.pad(array, widths.clip(0), mode, **options)
    crops = zip(padded.shape, (-widths).clip(0), strict=True)
    expected = padded[tuple(slice(before, size - after) for size, (before, after) in crops)]
    assert_same(ndpad.pad(array, widths, mode, **options), expected)
    # The same through the code for Python objects.
    if mode in [*COPYING, "maximum"] and not options:
        result = ndpad.pad(array.astype(object), widths, mode, **options)
        assert result.tolist() == expected.tolist()


@given(arrays([np.dtype("i4")]), st.data())
def test_each_side_is_what_its_mode_alone_gives(array, data):
    widths = data.draw(pairs(array.ndim, 0, 10))
    names = st.sampled_from([mode for mode in MODES if mode != "linear_ramp"])
    modes = {axis: data.draw(st.tuples(names, names)) for axis in range(array.ndim)}
    assert_same(ndpad.pad(array, widths, modes), pad_side_by_side(array, widths, modes))


@pytest.mark.parametrize("seed", range(40))
def test_crops_that_remove_most_of_a_large_padded_array(seed):
    rng = np.random.default_rng(seed)
    axes = [(1200, (-1199, 3)), (2, (900, 400)), (3, (rng.integers(-2, 3), 1))]
    shape, widths = zip(*(axes[i] for i in rng.permutation(3)), strict=True)
    modes = {axis: tuple(rng.choice([*COPYING, *STATISTICS], 2)) for axis in range(3)}
    array = random_array(rng, shape, "i2")
    assert_same(ndpad.pad(array, widths, modes), pad_side_by_side(array, widths, modes))


@pytest.mark.parametrize("shape", [(300_001,), (700, 530), (70_000, 5), (9, 40_000), (90, 33, 101)])
@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i4", "u8", "f2", "f4", "f8", "c8"])
def test_arrays_that_threads_share(shape, dtype):
    rng = np.random.default_rng(0)
    array = random_array(rng, shape, dtype)
    widths = [(min(size - 1, 90_000) // 3, 2) for size in shape]
    ndpad.set_num_threads(3)
    for mode in MODES:
        if mode != "mean" or array.dtype in WHOLE:
            check(array, widths, mode)
    check(scattered(rng, array), widths, "symmetric", reflect_type="odd")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("mode", [*STATISTICS, "linear_ramp", "reflect"])
@pytest.mark.parametrize("dtype", [dtype for dtype in FLOATS if dtype.kind != "V"])
@pytest.mark.parametrize("size", [3, 4, 70, 301])
def test_nan_infinity_and_extremes(simd, mode, dtype, size):
    rng = np.random.default_rng(size)
    info = np.finfo(dtype)
    array = rng.integers(1, 9, (size, size)).astype(dtype)
    specials = [np.nan, -np.nan, np.inf, -np.inf, info.smallest_subnormal]
    for value in specials + ([] if mode == "mean" else [info.max, -info.max]):
        array[tuple(rng.integers(size, size=2))] = value
    options = {"reflect_type": "odd"} if mode == "reflect" else {}
    for widths in ([(2, 1), (0, 0)], [(0, 0), (2, 1)]):
        result = ndpad.pad(array, widths, mode, **options)
        expected = np.pad(array, widths, mode, **options)
        tolerance = 8 * info.eps if mode == "mean" else 0
        np.testing.assert_allclose(result, expected, rtol=tolerance)


@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
@pytest.mark.parametrize("shape", [(1,), (2,), (3,), (31,), (3, 5)])
def test_odd_reflection_over_many_periods(mode, shape):
    array = np.random.default_rng(0).integers(99, size=shape)
    check(array, (70_001, 9_000) if len(shape) == 1 else (333, 401), mode, reflect_type="odd")


def test_median_of_lines_with_few_distinct_values(simd):
    rng = np.random.default_rng(0)
    for size in (1, 2, 255, 256, 257, 1000, 40_000, 40_001):
        for spread in (1, 2, 3, 1000):
            check(rng.integers(spread, size=size), 1, "median")
            check(np.sort(rng.integers(spread, size=size)).astype("f4"), 1, "median")


@pytest.mark.parametrize("shape", [(7,), (1000,), (40, 300)])
def test_means_of_huge_integers_round_as_numpys(shape):
    check(np.random.default_rng(0).integers(2**62, size=shape), 1, "mean")


def test_the_largest_integers_do_not_wrap_around():
    for dtype in (np.int64, np.uint64):
        array = np.full(2, np.iinfo(dtype).max)
        for mode in ("mean", "median"):
            assert ndpad.pad(array, 1, mode).tolist() == [np.iinfo(dtype).max] * 4


@pytest.mark.parametrize("mode", COPYING)
def test_copies_keep_every_bit(mode):
    bits = np.array([0x7FA00001, 0x80000000, 0xFFC12345], np.uint32)
    fill = {"constant_values": bits.view("f4")[:1]} if mode == "constant" else {}
    as_bits = {"constant_values": bits[0]} if mode == "constant" else {}
    result = ndpad.pad(bits.view("f4"), 7, mode, **fill)
    assert_same(result.view("u4"), np.pad(bits, 7, mode, **as_bits))


@pytest.mark.parametrize("mode", MODES)
def test_rank_0_rank_64_and_broadcast_inputs(mode):
    check(np.array(5), 2, mode)
    widths = [(1, 0)] + [(0, 0)] * 61 + [(0, 2), (1, 1)]
    deep = ndpad.pad(np.arange(6).reshape([2] + [1] * 62 + [3]), widths, mode)
    shallow = np.pad(np.arange(6).reshape(2, 1, 3), [(1, 0), (0, 2), (1, 1)], mode)
    assert_same(deep.squeeze(), shallow)
    check(np.broadcast_to(np.arange(5), (4, 300, 5)), 3, mode)


@pytest.mark.parametrize("shape", [(3_000_000,), (2000, 1500), (40_000, 10, 7)])
def test_outputs_large_enough_to_stream(simd, shape):
    array = np.arange(np.prod(shape), dtype="f8").reshape(shape)
    widths = [(shape[0] // 2, 1), *[(2, 1)] * (len(shape) - 1)]
    for mode in ("constant", "reflect"):
        assert np.array_equal(ndpad.pad(array, widths, mode), np.pad(array, widths, mode))
