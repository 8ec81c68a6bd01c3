"""windows, add_windows and shift on NumPy's arrays."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COPYING, NUMBERS, assert_same, random_array, scattered
from window_cases import WindowCase, plain_sums, plain_windows, random_case

import ndpad

seeds = st.integers(0, 2**32).map(np.random.default_rng)
SUMMED = [dtype for dtype in NUMBERS if dtype.kind != "b"]


def maybe_scattered(rng, array):
    return scattered(rng, array) if rng.random() < 0.5 else array


@given(seeds, st.sampled_from(SUMMED))
def test_a_window_is_a_slice_of_the_padded_array(rng, dtype):
    case = random_case(rng)
    array = maybe_scattered(rng, random_array(rng, case.shape, dtype))
    expected = plain_windows(array, case)
    starts = maybe_scattered(rng, case.starts.astype(rng.choice(["i2", ">i4", "i4", "i8"])))
    assert_same(ndpad.windows(array, starts, case.size, case.mode, **case.where), expected)
    out = scattered(rng, np.zeros_like(expected))
    assert ndpad.windows(array, starts, case.size, case.mode, out=out, **case.where) is out
    assert_same(out, expected)


@given(seeds, st.sampled_from(SUMMED), st.booleans())
def test_add_windows_is_the_adjoint(rng, dtype, has_weights):
    case = random_case(rng)
    # Small whole numbers add exactly in any order, so the one rounding of 16 bits shows.
    wide = np.dtype("c16" if dtype.kind == "c" else "i8" if dtype.kind in "iu" else "f8")

    def numbers(shape):
        parts = rng.integers(0, 8, (2, *shape))
        return (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(wide)

    target = numbers(case.shape)
    values = numbers(plain_windows(target, case).shape)
    weights = rng.integers(0, 4, case.size).astype("u1") if has_weights else None
    expected = plain_sums(target, values, case, weights).astype(dtype)
    target, values = (maybe_scattered(rng, each.astype(dtype)) for each in (target, values))
    if has_weights and dtype == np.float32:
        weights = scattered(rng, weights.astype(dtype))
    result = ndpad.add_windows(
        target, values, case.starts, case.mode, weights=weights, **case.where
    )
    assert result is target
    assert_same(target, expected)


LARGE = [
    ((3, 300, 400), (1, 2), None, (40,), (70, 90)),
    ((300, 400, 3), (0, 1), None, (500,), (17, 31)),
    ((64, 3, 40, 40), (2, 3), 0, (64, 2), (40, 40)),
    ((20, 60, 70, 24), (1, 2), 0, (20, 3), (9, 30)),
    ((2, 200_000), (1,), None, (90,), (3000,)),
    ((2, 700, 600), (1, 2), None, (2,), (600, 500)),
    ((40, 50, 60), (0, 1, 2), None, (9,), (30, 20, 40)),
    ((3, 2), (0, 1), None, (3,), (200, 300)),
]


@pytest.mark.parametrize("mode", COPYING)
@pytest.mark.parametrize(("shape", "axes", "batch_axis", "leading", "size"), LARGE)
def test_large_calls_agree_on_any_number_of_threads(shape, axes, batch_axis, leading, size, mode):
    rng = np.random.default_rng(0)
    starts = rng.integers(np.negative(size) // 2, np.take(shape, axes), (*leading, len(axes)))
    case = WindowCase(shape, starts, size, mode, axes, batch_axis, {})
    array = rng.random(shape, np.float32)
    expected = plain_windows(array, case)
    weights = rng.random(size, np.float32)
    sums = []
    for threads in (1, 3):
        ndpad.set_num_threads(threads)
        cut = ndpad.windows(array, starts, size, mode, **case.where)
        assert_same(cut, expected)
        add = {"starts": starts, "mode": mode, "weights": weights, **case.where}
        sums.append(ndpad.add_windows(array.copy(), cut, **add))
    assert_same(*sums)
    exact = plain_sums(array.astype(float), cut.astype(float), case, weights.astype(float))
    np.testing.assert_allclose(sums[0], exact, rtol=1e-3)


def test_each_instruction_set_copies_and_adds_rows_of_every_length(simd):
    rng = np.random.default_rng(1)
    for dtype, mode in (("u1", "reflect"), ("f2", "constant"), ("f4", "edge"), ("f8", "wrap")):
        array = rng.integers(0, 9, (5, 150)).astype(dtype)
        for length in (*range(1, 20), 31, 32, 33, 64, 65, 128, 129, 300):
            starts = np.array([[-1, -length // 2], [2, 3], [3, 149]])
            case = WindowCase(array.shape, starts, (3, length), mode, (0, 1), None, {})
            cut = ndpad.windows(array, starts, case.size, mode)
            assert_same(cut, plain_windows(array, case))
            sums = ndpad.add_windows(array.copy(), cut, starts, mode)
            assert_same(sums, plain_sums(array, cut, case))


@pytest.mark.parametrize("order", ["C", "F", "strided"])
def test_a_large_window_of_many_channels_has_the_fill_of_each(order):
    array = np.ones((3, 9000, 2))[:, :, 0].T
    array = array if order == "strided" else array.copy(order)
    fill = np.arange(9000)
    cut = ndpad.windows(array, [-2], 7, fill=fill, channel_axis=0)
    assert_same(cut, ndpad.pad(array, 2, fill=fill, channel_axis=0))


def test_a_streamed_result_has_every_byte():
    array = np.random.default_rng(2).integers(0, 255, (700, 1501), np.uint8)
    starts = np.array([[row, 7 * row - 500] for row in range(-50, 150)])
    case = WindowCase(array.shape, starts, (400, 451), "constant", (0, 1), None, {})
    assert np.array_equal(ndpad.windows(array, starts, case.size), plain_windows(array, case))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_floats_add_in_float32(dtype):
    ones, starts = np.ones((4096, 2), dtype), np.zeros((4096, 1), int)
    target = np.array([0, 0, -0.0], dtype)
    assert_same(ndpad.add_windows(target, ones, starts), np.array([4096, 4096, -0.0], dtype))
    assert ndpad.add_windows(np.ones(3, "f4"), ones, starts).tolist() == [4097, 4097, 1]


@pytest.mark.parametrize("mode", COPYING)
@pytest.mark.parametrize("size", [3, 400_000])
def test_a_window_far_outside_follows_the_period(mode, size):
    array = np.arange(1, 5, dtype="f4")
    far = 2**62 // 24 * 24  # A multiple of each mode's period.
    starts = [[far], [-far]]
    near = [[24], [-24 * size]]
    assert_same(ndpad.windows(array, starts, size, mode), ndpad.windows(array, near, size, mode))
    ones = np.ones((2, size), "f4")
    assert_same(*(ndpad.add_windows(array.copy(), ones, each, mode) for each in (starts, near)))


@pytest.mark.parametrize(
    ("array", "fill"),
    [
        (np.array(["a", "bc", "d", "e"]), "z"),
        (np.array(["a", "b" * 40, "d", "e"], np.dtypes.StringDType()), "z" * 30),
        (np.array([None, [1], "d", 2.5], object), "fill"),
        (np.arange(4).astype("M8[D]"), np.datetime64("NaT", "D")),
        (np.arange(4, dtype=">f4"), 7),
        (np.array([True, False, True, True]), True),
        (np.array([(1, 2.0)] * 4, np.dtype("i1,f8", align=True)), 0),
        (np.ma.masked_equal([1, 2, 3, 4], 2), 9),
        (np.ma.masked_equal([1, 2, 3, 4], 2), np.ma.masked),
        (np.ma.array([1, 2, 3, 4]), np.ma.masked),
        (np.ma.array([(1, 2.0)] * 4, mask=[(0, 1)] * 4, dtype="i1,f8"), 0),
    ],
)
@pytest.mark.parametrize("mode", ["constant", "default", "reflect"])
def test_every_kind_of_array_that_pad_takes(array, fill, mode):
    options = {"constant_values": fill} if mode == "constant" else {}
    mode = mode.replace("default", "constant")
    expected = ndpad.pad(array, (2, -1), mode, **options)
    out = np.zeros_like(expected)
    for result in (
        ndpad.windows(array, [-2], 5, mode, **options),
        ndpad.windows(array, [-2], 5, mode, out=out, **options),
    ):
        assert (type(result), result.dtype) == (type(expected), expected.dtype)
        assert result.tolist() == expected.tolist()


def test_the_mask_is_true_inside_the_array():
    image = np.ones((2, 3, 4, 5))
    starts = [[[4, -1]], [[0, 3]]]
    _, mask = ndpad.windows(
        image, starts, (3, 2), "wrap", axes=(3, 2), batch_axis=0, return_mask=True
    )
    assert mask.astype(int).tolist() == [[[[0, 0, 0], [1, 0, 0]]], [[[1, 1, 1], [0, 0, 0]]]]


def test_default_axes_leave_out_the_batch_and_the_channels():
    image = np.arange(24).reshape(2, 4, 3)
    assert_same(ndpad.windows(image, [1, 2], (1, 2), channel_axis=-1), image[1:, 2:])
    assert ndpad.windows(image, [[0]] * 3, 2, batch_axis=-1).shape == (3, 2, 2)


def test_a_result_keeps_the_order_of_the_axes_in_memory():
    batch = np.zeros((4, 8, 8, 3)).transpose(0, 3, 1, 2)
    result = ndpad.windows(batch, np.zeros((4, 2), int), 5, batch_axis=0)
    assert result.transpose(0, 2, 3, 1).flags.c_contiguous


def test_nothing_to_cut_or_to_add():
    assert ndpad.windows(np.ones((3, 4)), [], (2, 2)).shape == (0, 2, 2)
    assert ndpad.windows(np.ones((0, 4)), [[1]], 2, "reflect").shape == (1, 0, 2)
    assert ndpad.windows(np.ones(0), [[1]], 0, "reflect").shape == (1, 0)
    assert ndpad.windows(np.ones(0), [[-1]], 2, constant_values=3).tolist() == [[3, 3]]
    assert ndpad.add_windows(np.ones(0), np.ones((1, 2)), [[0]]).shape == (0,)
    assert ndpad.add_windows(np.ones(2), np.ones((0, 2)), np.ones((0, 1), int)).tolist() == [1, 1]


@given(seeds)
def test_shift_in_wrap_is_roll(rng):
    array = random_array(rng, (3, 4, 5), "f4")
    shifts = rng.integers(-128, 128, (4, 2)).astype(rng.choice(["i1", "u1"]))
    by_axis = ndpad.shift(array, shifts[0], "wrap", axes=(2, 0))
    assert_same(by_axis, np.roll(array, shifts[0].tolist(), (2, 0)))
    by_item = [np.roll(array[:, i], shifts[i].tolist(), (0, 1)) for i in range(4)]
    assert_same(ndpad.shift(array, shifts, "wrap", batch_axis=1), np.stack(by_item, 1))


def test_one_shift_serves_the_axes_that_are_named():
    assert ndpad.shift([1, 2, 3], 1, constant_values=9).tolist() == [9, 1, 2]
    assert ndpad.shift([[1, 2], [3, 4]], -1, axes=(0, 1)).tolist() == [[4, 0], [0, 0]]
    with pytest.raises(ValueError, match=r"shift: shifts has shape \(\), but it must have the"):
        ndpad.shift([[1, 2], [3, 4]], 1)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"starts": [[0.0, 1.0]]}, TypeError, "starts must hold integers, not float64"),
        ({"starts": np.ones((1, 2), bool)}, TypeError, "starts must hold integers, not bool"),
        ({"starts": [[0, 1], [2]]}, ValueError, "starts has rows of different lengths"),
        ({"starts": np.ma.masked_equal([[0, 1]], 1)}, ValueError, "starts has masked cells"),
        ({"starts": [[0, 1, 2]]}, ValueError, "last axis"),
        ({"starts": [[0, 2**62 + 1]]}, ValueError, "the start 4611686018427387905 overflows"),
        ({"starts": [[0, -(2**70)]]}, ValueError, "the start -1180591620717411303424 overflows"),
        (
            {"starts": np.array([[0, 2**64 - 1]], "u8")},
            ValueError,
            "18446744073709551615 overflows",
        ),
        ({"mode": "mean"}, ValueError, "mode 'mean' computes its cells"),
        ({"mode": "reflect", "reflect_type": "odd"}, ValueError, "odd images computes"),
        ({"mode": {0: "edge"}}, ValueError, "axis 1 is padded, but mode"),
        ({"interior": 1}, ValueError, "takes no interior"),
        ({"mode": "pole", "lon_axis": 1, "negate": True}, ValueError, "takes no negate"),
        ({"axes": (1, -1)}, ValueError, "axes names axis 1 twice"),
        ({"axes": (0, 2)}, ValueError, "axes names axis 2, but the array has 2 axes"),
        ({"axes": 0}, ValueError, r"axes is \(0,\), but a window has 2 axes"),
        ({"colour": 1}, TypeError, "unknown keyword 'colour'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(changes, error, message):
    arguments = {"starts": [[0, 1]], **changes}
    array, out = np.ones((3, 4)), np.zeros((1, 2, 2))
    with pytest.raises(error, match=f"^windows: .*{message}"):
        ndpad.windows(array, size=(2, 2), out=out, **arguments)
    with pytest.raises(error, match=f"^add_windows: .*{message}"):
        ndpad.add_windows(array, out + 1, **arguments)
    assert (array == 1).all()
    assert not out.any()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ndpad.windows(x[:0], [0, 0], 2, "reflect"), ValueError, "because it is empty"),
        (lambda x: ndpad.windows(x, [0, 0], (2, -1)), ValueError, "size -1 on axis 1 is negative"),
        (lambda x: ndpad.windows(x, [0, 0], (2, 1.5)), TypeError, "size must hold integers"),
        (lambda x: ndpad.windows(x, [0], 2**62), ValueError, "overflows"),
        (lambda x: ndpad.windows(x, [0], 2**45), MemoryError, "the result"),
        (lambda x: ndpad.windows(x, 0, 2), ValueError, "starts is one number"),
        (lambda x: ndpad.windows(x, [[0]], 2, batch_axis=0), ValueError, "has 3 items"),
        (lambda x: ndpad.windows(x, [1, 0], (3, 4), out=x), ValueError, "out may overlap"),
        (lambda x: ndpad.windows(x, [0, 0], 2, out=x * 1), ValueError, "out has shape"),
        (lambda x: ndpad.add_windows(x, x[:2], [1, 0]), ValueError, "target may overlap values"),
        (lambda x: ndpad.add_windows(x, [[1], [1]], [0]), ValueError, "values has shape"),
        (lambda x: ndpad.add_windows(x, [1], [0, 0]), ValueError, "the windows have 2 axes"),
        (lambda x: ndpad.add_windows(x, [[1j]], [0, 0]), TypeError, "cannot add as float64"),
        (lambda x: ndpad.add_windows(x, [[1]], [0, 0], weights=[1]), ValueError, "weights has"),
        (lambda x: ndpad.add_windows(x > 0, [[1]], [0, 0]), TypeError, "adds numbers"),
        (lambda x: ndpad.add_windows([1.0], [1], [0]), TypeError, "cannot add to a list"),
        (
            lambda x: ndpad.add_windows(np.broadcast_to(x, (3, 4)), [[1]], [0, 0]),
            ValueError,
            "read",
        ),
    ],
)
def test_other_mistakes_name_their_cause(call, error, message):
    array = np.ones((3, 4))
    with pytest.raises(error, match=f"^(add_)?windows: .*{message}"):
        call(array)
    assert (array == 1).all()
