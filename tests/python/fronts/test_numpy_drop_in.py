"""ndpad.numpy.pad: NumPy's own tests, and its casts and errors."""

import inspect
import re
import warnings

import numpy as np
import pytest
from support import assert_same, run_python

import ndpad


def test_numpys_own_test_file(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    report = run_python(
        *("-m", "pytest", "-q", "-c", tmp_path / "pytest.ini", "-p", "numpy_swap"),
        *("--pyargs", "numpy.lib.tests.test_arraypad", "-k", "not TestAsPairs"),
    )
    assert int(re.search(r"(\d+) passed", report)[1]) > 600
    assert "skipped" not in report


def test_signature():
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    assert described(ndpad.numpy.pad) == described(np.pad)


def assert_same_outcome(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            expected = np.pad(*arguments, **options)
        except Exception as error:
            with pytest.raises(type(error)):
                ndpad.numpy.pad(*arguments, **options)
        else:
            result = ndpad.numpy.pad(*arguments, **options)
            assert_same(result, expected)
            assert result.strides == expected.strides


VALUES = [300, -1, 4.5, np.nan, 1e6, 2**70, None, "7", 1j, True, np.float32(0.1), np.uint8(9)]
FORMS = [(1, 2.5), [[1], [300]], [[1, 300]], [(1, 2), (3.5, 4)], (1, 2, 3), [[[1]]], ("a", 1)]


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", ">f4", "c8", "U2", "O", "m8[s]"])
@pytest.mark.parametrize("value", VALUES + FORMS, ids=repr)
def test_casts_of_fills(dtype, value):
    assert_same_outcome(np.ones((2, 2), dtype), 1, constant_values=value)


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", ">i2", "c8", "O"])
@pytest.mark.parametrize("value", [300, -1, 4.5, 1e6, 1j, np.float32(0.1), *FORMS[:5]], ids=repr)
def test_casts_of_end_values(dtype, value):
    assert_same_outcome(np.ones((2, 2), dtype), 3, "linear_ramp", end_values=value)


@pytest.mark.parametrize("length", [1.6, (1, 2.4), np.uint8(2), -1, [[1], [2]], (1, 2, 3), "a"])
def test_stat_lengths(length):
    assert_same_outcome(np.arange(12.0).reshape(3, 4), 1, "maximum", stat_length=length)


@pytest.mark.parametrize(
    "pad_width",
    [
        np.int8(1),
        range(2),
        [[1], [2]],
        1.0,
        True,
        (),
        [1, [1, 2]],
        2**62,
        (True, 2),
    ],
)
def test_widths(pad_width):
    assert_same_outcome(np.ones((2, 2)), pad_width, "edge")


def test_widths_by_axis():
    """Older releases of NumPy take no dict."""
    array = np.ones((2, 2))
    assert_same(ndpad.numpy.pad(array, {1: 2}), np.pad(array, ((0, 0), (2, 2))))
    assert_same(ndpad.numpy.pad(array, {0: 1, -2: 2}), np.pad(array, ((2, 2), (0, 0))))
    with pytest.raises(IndexError):
        ndpad.numpy.pad(array, {2: 1})


@pytest.mark.parametrize("mode", ["circular", "zeros", "Edge", {0: "edge"}, ["edge"]], ids=repr)
def test_only_numpys_modes(mode):
    assert_same_outcome(np.ones(2), 1, mode)


def test_order_of_a_byte_swapped_slice():
    assert_same_outcome(np.ones((2, 3), ">f4", order="F")[:, ::2], 1, "mean")


def test_types_with_their_own_pad_keep_it():
    class Lazy:
        def __array_function__(self, function, types, arguments, keywords):
            return function, arguments[1:], keywords

    outcome = ndpad.numpy.pad(Lazy(), 1, "mean", stat_length=2)
    assert outcome == (np.pad, (1, "mean"), {"stat_length": 2})
    with pytest.raises(TypeError, match=r"numpy\.asarray"):
        ndpad.pad(Lazy(), 1)
