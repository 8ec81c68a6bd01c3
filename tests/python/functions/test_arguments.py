"""The forms that ndpad.pad takes, and what it refuses."""

import itertools
import re
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support import MODES, assert_same

import ndpad

GRID = np.arange(6).reshape(2, 3)


@pytest.mark.parametrize(
    ("pad_width", "shape"),
    [
        (1, (4, 5)),
        ([1], (4, 5)),
        ((1, 2), (5, 6)),
        ([[1], [2]], (4, 7)),
        ([(1, 2)], (5, 6)),
        (np.array([[0, 1], [2, 3]], np.uint8), (3, 8)),
        (np.array(2), (6, 7)),
        ({-1: (1, 2)}, (2, 6)),
        ({np.int64(0): 1}, (4, 3)),
        ({}, (2, 3)),
    ],
)
def test_width_forms(pad_width, shape):
    assert ndpad.pad(GRID, pad_width).shape == shape


@pytest.mark.parametrize(
    ("typed", "mode"),
    [("replicate", "edge"), ("circular", "wrap"), ("zeros", "constant"), (" Reflect\n", "reflect")],
)
def test_mode_names(typed, mode):
    assert_same(ndpad.pad(GRID, 2, typed), np.pad(GRID, 2, mode))


def test_options_by_axis():
    modes = {0: ("constant", "maximum"), -1: ("reflect", "linear_ramp")}
    result = ndpad.pad(
        [[1, 4], [3, 2]],
        {0: 1, 1: (1, 2)},
        modes,
        constant_values={0: 7},
        stat_length={0: 1},
        reflect_type={1: "odd"},
        end_values={-1: (0, 10)},
    )
    assert result.tolist() == [[7, 7, 7, 8, 10], [-2, 1, 4, 7, 10], *[[4, 3, 2, 6, 10]] * 2]


def test_statistics_come_from_the_uncropped_input():
    assert ndpad.pad([9, 1, 2], (-1, 1), "maximum").tolist() == [1, 2, 9]


@pytest.mark.parametrize(
    ("shape", "widths", "mode", "expected"),
    [
        ((10**6, 1), ((0, 1 - 10**6), (0, 10**6)), "linear_ramp", (1, 0)),
        ((10**6, 1), ((-(10**6), 1), (0, 10**6)), "maximum", (10**6, 10**6)),
        ((1, 10**6), ((10**6, 0), (1, -(10**6))), {0: "wrap", 1: "mean"}, (500000.5, 500000.5)),
        ((2, 2), ((10**12, -(10**12)), (0, 1)), "linear_ramp", (0, 0)),
    ],
)
def test_crops_keep_computing_modes_small(shape, widths, mode, expected):
    result = ndpad.pad(np.arange(1.0, np.prod(shape) + 1).reshape(shape), widths, mode)
    assert (result.flat[0], result.flat[-1]) == expected


def test_an_empty_border_does_not_change_the_others():
    array = np.arange(1, 101).reshape(100, 1)
    outs = [np.full((101, 11), stale) for stale in (0, 7)]
    for out in outs:
        ndpad.pad(array, ((0, 1), (0, 10)), {0: "empty", 1: "linear_ramp"}, out=out)
    assert_same(outs[0][:100], outs[1][:100])


def test_repeated_calls_follow_their_arguments():
    widths = ([1, 1], [0, 0])
    fixed = ((1, 0), (0, 1))
    for width in range(8):
        widths[0][0] = width
        assert ndpad.pad(GRID, widths).shape == (3 + width, 3)
        for array in (GRID, GRID[:, ::-1], GRID.astype("f8"), GRID.astype(">i8")):
            for mode in ("edge", "mean"):
                assert_same(ndpad.pad(array, fixed, mode), np.pad(array, fixed, mode))
        assert ndpad.pad(GRID, -1, order="A").shape == (0, 1)
        with pytest.raises(ValueError, match="negative"):
            ndpad.numpy.pad(GRID, -1)


def test_widths_of_a_0d_array_are_checked():
    assert ndpad.pad(5, ()) == ndpad.pad(5, 3) == 5
    with pytest.raises(TypeError, match="integers"):
        ndpad.pad(5, 1.5)


def test_elements_of_no_bytes():
    record = np.dtype([("nothing", "V0"), ("number", "i4")])
    out = np.ones((22, 22), record)
    ndpad.pad(np.zeros((20, 20), record)["nothing"].T, 1, "edge", out=out["nothing"])
    assert out["number"].all()


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("dtype", ["f4", "O"])
def test_order(axes, dtype):
    array = np.ones((3, 4, 5), dtype).transpose(axes)
    for mode in ("edge", "mean"):
        assert ndpad.pad(array, 1, mode).transpose(np.argsort(axes)).flags.c_contiguous
        assert ndpad.pad(array, 1, mode, order="C").flags.c_contiguous
        assert ndpad.pad(array, 1, mode, order="f").flags.f_contiguous


@pytest.mark.parametrize("mode", MODES)
def test_out_may_be_a_slice_beside_the_input(mode):
    sheet = np.full((9, 20), -1)
    sheet[:2, :3] = GRID
    expected = sheet.copy()
    expected[1:9:2, 19:14:-1] = np.pad(GRID, 1, mode)
    out = sheet[1:9:2, 19:14:-1]
    assert ndpad.pad(sheet[:2, :3], 1, mode, out=out) is out
    assert_same(sheet, expected)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "words"),
    [
        ((1.0,), {}, TypeError, "pad_width must hold integers, but has 1.0"),
        (("1",), {}, TypeError, "pad_width must hold integers, but has '1'"),
        (((1, None),), {}, TypeError, "has None"),
        ((True,), {}, TypeError, "has True"),
        ((np.ones(2),), {}, TypeError, "pad_width must hold integers"),
        (((1, 2, 3),), {}, ValueError, "pad_width (1, 2, 3) does not fit an array of 2 axes"),
        (((1, (2, 3)),), {}, ValueError, "does not fit"),
        (({0: 1, -2: 1},), {}, ValueError, "names axis 0 twice"),
        (({2: 1},), {}, ValueError, "names axis 2, but the array has 2 axes"),
        (({"x": 1},), {}, TypeError, "axes are integers"),
        ((2**63,), {}, ValueError, "overflows a 64-bit size"),
        ((2**62,), {}, ValueError, "overflow a 64-bit size"),
        ((2**40,), {}, ValueError, "is too big"),
        ((-2,), {}, ValueError, "widths (-2, -2) crop axis 0 of size 2 below zero"),
        ((1, "mirror"), {}, ValueError, "unknown mode 'mirror'; the modes are constant, edge"),
        ((1, None), {}, TypeError, "mode None must be a name or a dict by axis"),
        ((1, ("edge", "wrap")), {}, ValueError, "must be a name or a dict by axis"),
        ((1, {0: "edge"}), {}, ValueError, "axis 1 is padded, but mode"),
        (((-1, 1), "circular"), {}, ValueError, "'circular' is ambiguous with widths (-1, 1)"),
        ((1, "edge"), {"constant_values": 1}, ValueError, "does not apply to mode 'edge'"),
        ((1,), {"value": 1}, TypeError, "unknown keyword 'value'"),
        ((1,), {"constant_values": "1"}, TypeError, "'1' for int64 is not a number"),
        ((1,), {"constant_values": 0.5}, ValueError, "int64 cannot hold the fill value 0.5"),
        ((1, "linear_ramp"), {"end_values": 0.5}, ValueError, "cannot hold the fill value 0.5"),
        ((1, "reflect"), {"reflect_type": "od"}, ValueError, "must be 'even' or 'odd'"),
        ((1, "mean"), {"stat_length": -1}, ValueError, "stat_length -1 on axis 0 is negative"),
        ((1, "mean"), {"stat_length": 0}, ValueError, "NaN, which int64 cannot hold"),
        ((1, "maximum"), {"stat_length": 0}, ValueError, "must be at least 1"),
        ((1,), {"constant_values": np.ma.masked}, TypeError, "the input must be a masked array"),
        ((1,), {"order": "Z"}, ValueError, "order 'Z' must be"),
    ],
)
def test_bad_arguments(arguments, options, error, words):
    out = np.full((4, 5), -1)
    for target in (None, out):
        with pytest.raises(error, match=f"^pad: .*{re.escape(words)}"):
            ndpad.pad(GRID, *arguments, out=target, **options)
    assert (out == -1).all()


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("u1", 300),
        ("u1", -1),
        (">u2", 70000),
        ("i4", 4.5),
        ("i4", np.nan),
        ("i8", 2**63),
        ("i8", Fraction(1, 2)),
        ("u8", 2**64),
        ("?", 2),
        ("f2", 1e6),
        ("f4", 1e39),
        ("f8", 10**400),
        ("f8", 1j),
        ("U2", "abc"),
        ("m8[s]", np.uint64(2**64 - 1)),
        (ml_dtypes.float4_e2m1fn, 1000),
        ("M8[D]", "2027-01-02T03"),
        ("m8[s]", np.timedelta64(1, "ms")),
        ([("a", "u1"), ("b", "f4")], 300),
    ],
)
def test_fills_that_the_dtype_cannot_hold(dtype, value):
    with pytest.raises(ValueError, match=r"^pad: .* cannot hold the fill value"):
        ndpad.pad(np.zeros(2, dtype), 1, constant_values=value)


@pytest.mark.parametrize("mode", ["mean", "linear_ramp"])
def test_computing_on_text(mode):
    with pytest.raises(TypeError, match=f"^pad: mode '{mode}' cannot compute with <U1"):
        ndpad.pad(["a", "b"], 1, mode)


@pytest.mark.parametrize("mode", ["edge", "median"])
@pytest.mark.parametrize("dtype", ["f4", "O", "m8[s]"])
def test_too_large_to_allocate(mode, dtype):
    with pytest.raises(MemoryError, match="allocate"):
        ndpad.pad(np.ones(3, dtype), 2**45, mode)


@pytest.mark.parametrize("mode", ["edge", "mean", lambda *_: None])
@pytest.mark.parametrize("dtype", ["i8", ">i8", "O"])
def test_bad_out(mode, dtype):
    memory = np.arange(40).astype(dtype)
    array = memory[:6].reshape(2, 3)
    frozen = memory[20:].reshape(4, 5)
    frozen.flags.writeable = False
    crowded = np.ndarray((4, 5), dtype, np.zeros(5, dtype), strides=(0, 8))
    for out, error, words in [
        (memory[20:].reshape(5, 4), ValueError, r"shape \(5, 4\), but the result has shape \(4, 5"),
        (np.zeros((4, 5), "u8"), TypeError, "out has dtype uint64"),
        (frozen, ValueError, "read-only"),
        (memory[5:25].reshape(4, 5), ValueError, "may overlap the input"),
        (crowded, ValueError, "may overlap itself"),
        ([[0] * 5] * 4, TypeError, "must be a NumPy array"),
    ]:
        with pytest.raises(error, match=f"^pad: .*{words}"):
            ndpad.pad(array, 1, mode, out=out)
    assert memory.tolist() == list(range(40))
