"""The computing modes with negative widths: the values of the uncropped pad, in little memory."""

import dask.array as da
import numpy as np
import pytest
from support import STATISTICS, assert_same, run_python

import ndpad

ODD = {"reflect_type": "odd"}
CALLS = [
    ("linear_ramp", {"end_values": 5}),
    ("reflect", ODD),
    ("symmetric", ODD),
    *((mode, options) for mode in STATISTICS for options in ({}, {"stat_length": 400})),
]


def numpy_pad(array, widths, mode, **options):
    widths = np.array(widths)
    padded = np.pad(array, widths.clip(0), mode, **options)
    crops = zip(padded.shape, (-widths).clip(0), strict=True)
    return padded[tuple(slice(before, size - after) for size, (before, after) in crops)]


def on_dask(array, *arguments, **options):
    lazy = da.from_array(array, [max(size // 3, 4) for size in array.shape], name=False)
    return ndpad.pad(lazy, *arguments, **options).compute(scheduler="synchronous")


def between_files(array, widths, *arguments, **options):
    """Swapped bytes, in memory that NumPy does not own."""
    swapped = array.dtype.newbyteorder()
    source = np.frombuffer(array.astype(swapped).tobytes(), swapped).reshape(array.shape)
    out = np.empty(array.shape + np.sum(widths, axis=1), swapped)
    return ndpad.pad(source, widths, *arguments, out=out, **options).astype(array.dtype)


ROUTES = pytest.mark.parametrize("pad", [ndpad.pad, on_dask, between_files])


@pytest.mark.parametrize(("mode", "options"), CALLS)
@pytest.mark.parametrize(
    "widths", [((10, -880), (-690, 30)), ((-1, 10), (10, -1)), ((-905, 30), (30, -710))]
)
def test_a_crop_of_a_large_array(mode, options, widths):
    array = np.random.default_rng(0).integers(-999, 999, (900, 700))
    expected = numpy_pad(array, widths, mode, **options)
    assert_same(ndpad.pad(array, widths, mode, **options), expected)


@ROUTES
@pytest.mark.parametrize(("last", "expected"), [(90, 63), (0, 62)])
def test_a_flat_line_among_the_cropped_cells_decides_the_rounding(pad, last, expected):
    column = np.full((600_000, 1), 90)
    column[-1] = last
    widths = ((0, 1 - len(column)), (10, 0))
    assert pad(column, widths, "linear_ramp")[0, 7] == expected


@ROUTES
@pytest.mark.parametrize(("edge", "expected"), [(1, 63), (-1, 62)])
def test_so_does_one_in_a_cropped_border(pad, edge, expected):
    """The first ramp falls from 90 to the edge, and so may pass 0. Only its rim is shown."""
    array = np.full((2, 300_000), 90)
    widths = ((500_000, -500_001), (10, -len(array[0])))
    array[0, 0] = edge
    result = pad(array, widths, "linear_ramp", end_values=((90, 0), (0, 0)))
    assert result[0, 7] == expected


@ROUTES
def test_integers_are_refused_where_the_cropped_lines_are_too_many(pad):
    array = np.full((2, 300_000), 90)
    widths = ((10**12, -(10**12)), (10, -len(array[0])))
    with pytest.raises(ValueError, match="pad: the ramp of width 10 on axis 1"):
        pad(array, widths, "linear_ramp", end_values=((90, 0), (0, 0)))
    result = pad(array.astype(float), widths, "linear_ramp", end_values=((90, 0), (0, 0)))
    assert result[0, 7] == pytest.approx(63)


@pytest.mark.parametrize(("edge", "expected"), [(1, 63), (-1, 62)])
def test_a_cropped_border_decides_for_masked_cells_too(edge, expected):
    array = np.ma.array([[edge, 90]], mask=[[False, True]])
    result = ndpad.pad(array, ((500, -500), (10, 0)), "linear_ramp", end_values=((90, 0), (0, 0)))
    assert result[0, 7] == expected


MEMORY = """
import numpy as np, ndpad
from pad_files import little_memory

ndpad.set_num_threads(2)
calls = [("linear_ramp", {}), ("reflect", {"reflect_type": "odd"}), ("antisymmetric", {})]
calls += [(mode, {"stat_length": 300}) for mode in ("mean", "median")] + [("maximum", {})]
line = np.ones(40_000, "f4")
for array in (
    np.lib.stride_tricks.sliding_window_view(line, 20_000),
    np.lib.stride_tricks.as_strided(line, (700, 700, 700), (4, 4, 4)),
    np.broadcast_to(line[:1], (10**6,) * 3),
):
    widths = [(8, 56 - size) for size in array.shape]
    for mode, options in calls:
        with little_memory():
            result = ndpad.pad(array, widths, mode, **options)
        corner = ndpad.pad(np.ones((56,) * array.ndim, "f4"), (8, 0), mode, **options)
        assert np.array_equal(result, corner), (array.shape, mode)

line = np.ones(12_000, "i8")
rows = [np.lib.stride_tricks.sliding_window_view(line.astype(t), 6000) for t in (">i8", "m8[s]")]
hidden = np.broadcast_to(np.arange(6000) == 3000, rows[0].shape)
for array in (*rows, np.ma.array(rows[0], mask=hidden)):
    for mode, options in (calls[1], calls[-1]):
        with little_memory():
            result = ndpad.pad(array, (8, -5900), mode, **options)
        assert (result == array[0, 0]).all(), (array.dtype, mode)

size = 100_000
array, grad = np.arange(size, dtype="f4")[None], np.ones((size + 1, 1), "f4")
with little_memory():
    result = ndpad.pad_vjp(array, grad, ((size, 0), (1, -size)), "maximum")
assert result[0, -1] == result.sum() == size + 1
"""


def test_a_corner_of_a_vast_view_takes_little_memory():
    run_python("-c", MEMORY)
