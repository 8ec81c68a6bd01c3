"""Arrays that are not plain numbers."""

import gc
import sys
from collections import UserDict
from decimal import Decimal
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from support import COPYING, MODES, STATISTICS, assert_same

import ndpad

NUMBERS = np.array([[3, 1, 4], [1, 5, 9]])
RECORD = np.dtype([("id", "i2"), ("name", "S3"), ("at", "f4", 2)])
KINDS = {
    "list": NUMBERS.tolist(),
    "bytes": NUMBERS.astype("S3"),
    "text": NUMBERS.astype("U5"),
    "variable text": np.strings.multiply(NUMBERS.astype("T"), 20),
    "datetime": NUMBERS.astype("M8[s]"),
    "timedelta": NUMBERS.astype("m8[ns]"),
    "structured": NUMBERS.astype(RECORD),
    "structured with objects": NUMBERS.astype([("a", "i1"), ("b", "O")]),
    "swapped": NUMBERS.astype(">i4"),
    "swapped complex": NUMBERS.astype(">c8"),
    "object": NUMBERS.astype(object),
    "float8": NUMBERS.astype(ml_dtypes.float8_e4m3fn),
    "void": NUMBERS.view("V8"),
}


@pytest.mark.parametrize("pad", [ndpad.pad, ndpad.numpy.pad])
@pytest.mark.parametrize("mode", COPYING)
@pytest.mark.parametrize("kind", KINDS)
def test_copying_modes(pad, mode, kind):
    widths = ((3, 1), (2, 5))
    assert_same(pad(KINDS[kind], widths, mode), np.pad(KINDS[kind], widths, mode))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        (kind, mode)
        for kind in ("swapped", "swapped complex", "object", "float8")
        for mode in MODES[5:]
    ]
    + [("datetime", "maximum"), ("datetime", "minimum")],
)
def test_computing_modes(kind, mode):
    assert_same(ndpad.pad(KINDS[kind], (2, 3), mode), np.pad(KINDS[kind], (2, 3), mode))


@pytest.mark.parametrize("mode", STATISTICS)
def test_statistics_of_durations(mode):
    seconds = np.array([2, 4, 12])
    result = ndpad.pad(seconds.astype("m8[s]"), 1, mode)
    assert_same(result, np.pad(seconds, 1, mode).astype("m8[s]"))


@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
def test_fractions_stay_exact(mode):
    array = np.array([Fraction(1, 3), Fraction(5, 7), Fraction(2)])
    options = {"reflect_type": "odd"}
    assert_same(ndpad.pad(array, (9, 4), mode, **options), np.pad(array, (9, 4), mode, **options))
    assert ndpad.pad(array, (1, 0), "mean")[0] == Fraction(64, 63)
    assert ndpad.pad(array, (1, 0), "linear_ramp", end_values=Fraction(1, 9))[0] == Fraction(1, 9)


@pytest.mark.parametrize(
    ("dtype", "value", "stored"),
    [
        ("U3", "abc", "abc"),
        ("T", "a" * 40, "a" * 40),
        ("M8[D]", "2027-01-02", np.datetime64("2027-01-02")),
        ("m8[ms]", np.timedelta64(2, "s"), np.timedelta64(2000, "ms")),
        (">i2", 258, 258),
        ("O", None, None),
        (RECORD, np.array((1, b"x", (2, 3)), RECORD)[()], np.array((1, b"x", (2, 3)), RECORD)),
        ("i8", Fraction(2**53 + 1), 2**53 + 1),
        ("u8", 2**64 - 1, 2**64 - 1),
        ("f4", Decimal("0.1"), np.float32(0.1)),
        ("f8", 2**70, 2.0**70),
        ("f4", 2**70 + 2**46 + 1, 2.0**70 + 2.0**47),
        ("f8", Fraction(-1, 3), -1 / 3),
        ("g", Decimal("0.1"), np.longdouble("0.1")),
        (np.dtypes.StringDType(na_object=None), None, None),
        ("i2", np.array(7, ">f4"), 7),
        (ml_dtypes.float8_e4m3fn, 0.3, 0.3125),
    ],
)
def test_fills(dtype, value, stored):
    assert ndpad.pad(np.zeros(1, dtype), 1, constant_values=value)[0] == stored


@pytest.mark.parametrize("mode", [*COPYING, "empty"])
def test_objects_are_counted(mode):
    item, fill = object(), object()
    array = np.full((300, 40), item)
    options = {"constant_values": fill} if mode == "constant" else {}
    before = sys.getrefcount(item) + sys.getrefcount(fill)
    result = ndpad.pad(array.T, 3, mode, **options)
    assert sys.getrefcount(item) + sys.getrefcount(fill) - before == (result != None).sum()  # noqa: E711
    ndpad.pad(array.T, 3, mode, out=result, **options)
    del result
    gc.collect()
    assert sys.getrefcount(item) + sys.getrefcount(fill) == before


def test_an_empty_border_is_valid_text():
    assert ndpad.pad(np.full((200, 200), "abc"), 1, "empty")[0].tolist() == [""] * 202


def masked(text):
    words = text.split()
    return np.ma.array([99 if w == "-" else int(w) for w in words], mask=[w == "-" for w in words])


@pytest.mark.parametrize(
    ("mode", "options", "expected"),
    [
        ("edge", {}, "- - - 2 6 7 7 7"),
        ("wrap", {}, "6 7 - 2 6 7 - 2"),
        ("constant", {"constant_values": 4}, "4 4 - 2 6 7 4 4"),
        ("constant", {"constant_values": (4, np.ma.masked)}, "4 4 - 2 6 7 - -"),
        ("maximum", {}, "7 7 - 2 6 7 7 7"),
        ("mean", {}, "5 5 - 2 6 7 5 5"),
        ("median", {"stat_length": (1, 4)}, "- - - 2 6 7 6 6"),
        ("linear_ramp", {"end_values": 1}, "- - - 2 6 7 4 1"),
        ("reflect", {"reflect_type": "odd"}, "- - - 2 6 7 8 12"),
    ],
)
def test_masked_arrays(mode, options, expected):
    array = masked("- 2 6 7")
    array.fill_value = -5
    result = ndpad.pad(array, 2, mode, **options)
    assert result.tolist() == masked(expected).tolist()
    assert result.fill_value == -5
    out = np.ma.array(np.zeros(8, int), mask=True, hard_mask=True)
    assert ndpad.pad(array, 2, mode, out=out, **options).tolist() == result.tolist()


def test_masked_mean_is_as_accurate_as_the_plain_one():
    array = np.ma.array(np.full((200_000, 3), 0.1, "f4"), mask=False)
    array[0] = np.inf, 0.1, 0.1
    array[0, 1] = np.ma.masked
    assert ndpad.pad(array, {0: (1, 0)}, "mean")[0].tolist() == [np.inf, *[np.float32(0.1)] * 2]


@pytest.mark.parametrize("mode", ["empty", "constant", "mean"])
@pytest.mark.parametrize("dtype", ["i1", ml_dtypes.bfloat16, "O"])
def test_new_cells_are_unmasked(mode, dtype):
    array = np.ma.array(np.ones(2000, dtype), mask=np.arange(2000) == 3)
    assert np.flatnonzero(ndpad.pad(array, 100, mode).mask).tolist() == [103]


def test_the_mask_of_out_is_checked_before_writing():
    shared = np.array([0, 1, 0, 0], bool)
    array = np.ma.array([1, 2], mask=shared[1:3])
    for mask, words in [(shared, "overlaps"), (np.broadcast_to(False, 4), "read-only")]:
        out = np.ma.array(np.zeros(4, int), mask=mask)
        with pytest.raises(ValueError, match=words):
            ndpad.pad(array, 1, out=out)
        assert not out.data.any()


def test_out_as_some_fields_of_records_keeps_the_others():
    table = np.full(5, 7, [("a", "i4"), ("b", "i4"), ("c", "i4")])
    ndpad.pad(np.ones(3, table.dtype)[["a", "c"]], 1, out=table[["a", "c"]])
    assert table.tolist() == [(0, 7, 0), *[(1, 7, 1)] * 3, (0, 7, 0)]


def test_a_mask_is_never_lost_or_stale():
    with pytest.raises(TypeError, match="out must be one too"):
        ndpad.pad(masked("- 1"), 1, out=np.zeros(4, int))
    assert ndpad.pad([1, 2], 1, out=masked("- - - -")).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize("pad", [ndpad.pad, ndpad.numpy.pad])
def test_function_as_mode(pad):
    def label(vector, widths, axis, options):
        vector[: widths[0]] = options["base"] + axis
        vector[len(vector) - widths[1] :] = vector.sum()

    widths = ((1, 0), (2, 1))
    assert_same(pad(NUMBERS, widths, label, base=7), np.pad(NUMBERS, widths, label, base=7))


def test_memory_maps(tmp_path):
    source = np.memmap(tmp_path / "source", "i8", "w+", shape=NUMBERS.shape)
    source[...] = NUMBERS
    target = np.memmap(tmp_path / "target", "i8", "w+", shape=(4, 5))
    assert ndpad.pad(source, 1, "wrap", out=target) is target
    assert np.array_equal(target, np.pad(NUMBERS, 1, "wrap"))


def test_a_numpy_scalar_is_a_0d_array():
    assert_same(ndpad.pad(np.float32(3), 1), np.array(3, np.float32))


class Metres(np.ndarray):
    def __array_function__(self, *_):
        return NotImplemented


UNKNOWN = {
    "sparse array": lambda: scipy.sparse.csr_array(np.eye(2)),
    "sparse matrix": lambda: scipy.sparse.dok_matrix(np.eye(2)),
    "dict": lambda: {1: 2},
    "mapping": lambda: UserDict({0: 5, 1: 6}),
    "set": lambda: {1, 2},
    "generator": lambda: (each for each in (1, 2)),
    "object": object,
    "list of masked rows": lambda: [[masked("- 1")], [masked("2 3")]],
    "list of rows with units": lambda: [np.ones(2).view(Metres)],
    "masked units": lambda: np.ma.array(np.ones(2).view(Metres)),
}


@pytest.mark.parametrize("kind", UNKNOWN)
def test_an_unknown_kind_is_refused(kind):
    calls = {
        "pad": lambda x: ndpad.pad(x, 1),
        "pad_to": lambda x: ndpad.pad_to(x, multiple=4),
        "stack": lambda x: ndpad.stack([x, x]),
        "concatenate": lambda x: ndpad.concatenate([x, x]),
        "pad_adjoint": lambda x: ndpad.pad_adjoint(x, 0),
        "pad_vjp": lambda x: ndpad.pad_vjp(x, np.ones(2), 0),
        "fill_halo": lambda x: ndpad.fill_halo(x, 0),
    }
    if not hasattr(UNKNOWN[kind](), "shape"):  # It slices any array that can be sliced.
        calls["unpad"] = lambda x: ndpad.unpad(x, 0)
    if kind in ("dict", "mapping"):  # A mapping is a sample.
        del calls["stack"]
    for name, call in calls.items():
        with pytest.raises(TypeError, match=f"^{name}: "):
            call(UNKNOWN[kind]())


def test_the_drop_in_wraps_an_unknown_kind_as_numpy_does():
    assert_same(ndpad.numpy.pad({1, 2}, 1), np.pad({1, 2}, 1))


def test_the_keys_of_a_mapping_are_no_items():
    with pytest.raises(TypeError, match="needs a list of arrays"):
        ndpad.stack(UserDict(ids=[1, 2]))


def test_numbers_and_lists_of_objects_are_arrays():
    assert ndpad.pad(Fraction(1, 3), 1)[()] == Fraction(1, 3)
    assert ndpad.pad([{1}, None], (1, 0), "wrap").tolist() == [None, {1}, None]


@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
@pytest.mark.parametrize("widths", [(1, 2), (3, 4), (40, 29), (-9, 30), (50, -17), (-4000, 4030)])
def test_odd_reflection_of_every_kind_equals_that_of_integers(mode, widths):
    def pad(array):
        return ndpad.pad(array, {0: widths}, mode, reflect_type="odd")

    numbers = np.array([[3, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8], [9, 7, 9, 3]])
    for dtype in ("O", "m8[s]", ">m8[s]"):
        assert_same(pad(numbers.astype(dtype)), pad(numbers).astype(dtype))

    # A cell is missing if it would change with the missing one.
    missing = np.eye(4, dtype=bool)
    lap = 4 - (mode == "reflect")
    place = np.arange(-widths[0], 4 + widths[1])[:, None]
    reached = (pad(numbers + missing) != pad(numbers)) | ndpad.pad(missing, {0: widths}, mode)
    reached |= ((place < 0) | (place >= 4 + lap)) & missing[0]
    reached |= ((place >= 4) | (place < -lap)) & missing[-1]
    expected = np.ma.array(pad(numbers), mask=reached)
    for dtype in ("i8", ">i4", "O"):
        assert pad(np.ma.array(numbers.astype(dtype), mask=missing)).tolist() == expected.tolist()
    durations = np.where(missing, np.timedelta64("NaT", "s"), numbers.astype("m8[s]"))
    assert np.array_equal(np.isnat(pad(durations)), reached)


@pytest.mark.parametrize("mode", COPYING[1:])
@pytest.mark.parametrize("size", [1, 2, 5])
def test_wide_borders_of_variable_text(mode, size):
    numbers = np.arange(size)
    for widths in ((43, 70), (-13, 50), (31, -12), (0, 1)):
        expected = ndpad.pad(numbers, widths, mode).astype("T")
        assert_same(ndpad.pad(numbers.astype("T"), widths, mode), expected)


def test_a_function_that_raises_leaves_a_file_as_it_was(tmp_path):
    def fail_late(line, widths, axis, options):
        line[0] = 1
        if axis == 1:
            raise ArithmeticError

    target = np.memmap(tmp_path / "target", "u8", "w+", shape=(1000, 1000))
    target[...] = 9
    with pytest.raises(ArithmeticError):
        ndpad.pad(np.ones((998, 998), "u8"), 1, fail_late, out=target)
    assert (target == 9).all()
    assert [each.name for each in tmp_path.iterdir()] == ["target"]


@pytest.mark.parametrize("mode", ["maximum", "minimum", "median"])
@pytest.mark.parametrize("dtype", ["f2", ">f2", "i1"])
def test_a_masked_statistic_is_that_of_the_other_cells(mode, dtype):
    values = np.random.default_rng(0).integers(100, 127, (5, 6)) * (1 if dtype == "i1" else 500)
    array = np.ma.array(values.astype(dtype), mask=np.triu(np.ones((5, 6)), 0))
    with np.errstate(all="ignore"):
        others = [ndpad.pad(row.compressed(), (1, 0), mode)[0] for row in array[1:]]
    assert ndpad.pad(array, {1: (1, 0)}, mode)[:, 0].tolist() == [None, *others]
