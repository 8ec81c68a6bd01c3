"""Arrays with more elements than 32 bits can count. Each test takes up to 9 GB."""

import numpy as np
import pytest
from support import COPYING, MODES, STATISTICS, assert_same

import ndpad

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("count", [2**31, 2**32])]
WIDE = 2**16 + 3


def noise(*shape):
    return np.resize(np.random.default_rng(0).integers(0, 128, 1_000_003, "i1"), shape)


def rows_to_check(array):
    """Those where a 32-bit offset would wrap, those at the ends, and some between."""
    rows = len(array)
    marks = [mark // array[0].size + step for mark in (2**31, 2**32) for step in (-1, 0, 1)]
    return sorted({0, 1, *range(0, rows, 997), *(m for m in marks if m < rows), rows - 1})


@pytest.mark.parametrize("mode", MODES)
def test_wide_borders(count, mode):
    array = noise(count // WIDE + 9, 11)
    widths = (0, 0), (5, WIDE)
    result = ndpad.pad(array, widths, mode)
    assert result.size > count
    rows = rows_to_check(result)
    # NumPy's ramps depend on whether any line is flat, and some of these are.
    assert_same(result[rows], np.pad(array[[*rows, array[:, -1].argmin()]], widths, mode)[:-1])


@pytest.mark.parametrize(("columns", "order"), [(7, "K"), (WIDE, "K"), (WIDE, "F")])
def test_thin_borders(count, columns, order):
    array = noise(count // columns + 9, columns)
    widths = (0, 0), (2, 1)
    result = ndpad.pad(array, widths, "reflect", order=order)
    rows = rows_to_check(array)
    assert_same(result[rows], np.pad(array[rows], widths, "reflect"))


@pytest.mark.parametrize("mode", COPYING[1:])
def test_one_long_border(count, mode):
    array = noise(1001)
    result = ndpad.pad(array, (0, count + 9), mode)
    period = 2 * 1001 * 1000  # A multiple of each mode's.
    expected = np.pad(array, (0, period), mode)[array.size :]
    border = result[array.size :]
    for start in range(0, border.size, period):
        part = border[start : start + period]
        assert np.array_equal(part, expected[: part.size]), start


@pytest.mark.parametrize("mode", STATISTICS)
def test_statistic_of_one_long_line(count, mode):
    array = np.full(count + 9, 100, "u1")
    array[-3:] = 3, 200, 7
    expected = {"maximum": 200, "minimum": 3, "mean": 100, "median": 100}[mode]
    assert ndpad.pad(array, (-array.size, 2), mode).tolist() == [expected] * 2


@pytest.mark.parametrize("columns", [9, WIDE])
def test_gradient(count, columns):
    grad = noise(count // columns + 9, columns + 2)
    result = ndpad.pad_adjoint(grad, ((0, 0), (1, 1)), "wrap")
    assert result.size > count
    rows = rows_to_check(result)
    expected = grad[rows, 1:-1]
    expected[:, [-1, 0]] += grad[rows][:, [0, -1]]
    assert_same(result[rows], expected)
