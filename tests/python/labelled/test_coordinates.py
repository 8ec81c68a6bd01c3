"""Evenly spaced coordinates continue, and the others are filled as xarray fills them."""

import datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ndpad


def along(values):
    return xr.DataArray(np.zeros(len(values)), {"x": values}, "x")


def dates(freq, start="2000-01-01", **options):
    return pd.date_range(start, periods=12, freq=freq, **options)


EVEN = {
    "integers": np.arange(-9, 27, 3, "i1"),
    "unsigned, falling": np.arange(24, 0, -2).astype("u2"),
    "beyond a double": 2**62 + np.arange(12),
    "byte-swapped": np.arange(12, dtype=">i4"),
    "hours": dates("6h"),
    "nanoseconds": dates("7ns", unit="ns"),
    "hours, falling": dates("-6h"),
    "months": dates("MS", "2000-03-01"),
    "middles of months": dates("MS") + pd.Timedelta("14D 12h"),
    "ends of months": dates("ME"),
    "quarters, falling": dates("QS")[::-1],
    "years": dates("YS", "1998"),
    "hours as the clock is put back": dates("h", "2021-10-30 20:00", tz="Europe/Berlin"),
    "days as the clock is put forward": dates("D", "2021-03-19", tz="Europe/Berlin"),
    "durations": pd.timedelta_range("-1D", periods=12, freq="5h"),
    "periods": pd.period_range("2000-01", periods=12, freq="M"),
    "dates": np.array([datetime.date(2000, 2, 25) + datetime.timedelta(i) for i in range(12)]),
    "dates by month": np.array([datetime.date(2000 + i // 6, 1 + i % 6 * 2, 5) for i in range(12)]),
}


@pytest.mark.parametrize("mode", ["constant", "wrap", "mean"])
@pytest.mark.parametrize("name", EVEN)
def test_even_ones_continue_exactly(name, mode):
    whole = along(EVEN[name])
    for part, widths in ((slice(4, 7), (4, 5)), (slice(0, 7), (0, 5))):
        padded = ndpad.pad(whole[part], widths, mode)
        xr.testing.assert_identical(padded, whole)
        assert padded.x.dtype == whole.x.dtype
    xr.testing.assert_identical(ndpad.pad(whole[:7], (-9, 5), mode), whole[9:])


@pytest.mark.parametrize(
    ("whole", "error"),
    [
        (np.linspace(90, -90, 1801).astype("f4"), 2e-5),
        (np.arange(-180, 180, 0.1, "f4"), 1e-4),
        (np.arange(0, 360, 0.1).astype("f4").astype("f8"), 1e-4),
        (np.cumsum(np.full(5000, 0.1)), 1e-9),
        ((np.arange(300) / 12).round(6), 2e-6),
        (np.arange(20) * 1e-30, 1e-43),
        (np.arange(20.0) * 30 + 5e6, 0),
    ],
)
def test_floats_continue_and_keep_their_bits(whole, error):
    padded = ndpad.pad(along(whole[3:-2]), (3, 2), "edge").x.values
    assert padded.dtype == whole.dtype
    assert np.array_equal(padded[3:-2], whole[3:-2])
    assert np.abs(padded - whole).max() <= error


UNEVEN = {
    "floats": [0.0, 1.0, 2.001, 3.0],
    "small floats": [0, 1e-12, 3e-12],
    "far from zero": np.array([0, 10, 21, 30], "f4") + 5e6,
    "Gaussian latitudes": np.degrees(np.arcsin(np.polynomial.legendre.leggauss(256)[0])),
    "integers": np.array([1, 2, 4], "i2"),
    "integers that wrap around": np.array([100, 200, 44], "u1"),
    "one value": [5],
    "equal values": [5, 5, 5],
    "a gap": [0, np.nan, 2],
    "infinity": [0, np.inf],
    "times": pd.to_datetime(["2000-01-06", "2000-01-07", "2000-01-10"]),
    "missing times": pd.to_datetime(["2000-01-06", None]),
    "text": ["a", "b", "c"],
    "truths": [False, True],
}


@pytest.mark.parametrize("mode", ["constant", "edge", "symmetric", "wrap", "maximum"])
@pytest.mark.parametrize("name", UNEVEN)
def test_the_others_are_as_in_xarray(name, mode):
    given = along(UNEVEN[name])
    padded, expected = ndpad.pad(given, (2, 1), mode).x, given.pad(x=(2, 1), mode=mode).x
    xr.testing.assert_identical(padded, expected)
    assert padded.dtype == expected.dtype


def test_each_side_follows_its_own_mode():
    padded = ndpad.pad(along([1, 2, 4]), 1, {"x": ("circular", "antisymmetric")})
    np.testing.assert_array_equal(padded.x, [4, 1, 2, 4, np.nan])


def test_the_ends_of_a_dtype():
    assert ndpad.pad(along(np.array([0, 200], "u1")), 1).x.values.tolist() == [-200, 0, 200, 400]
    late = ("2261-01-01", "2262-01-01"), ("2262-04-10", "2262-04-11")
    for values in ([0, 2**62], np.array([0, 3e38], "f4"), *np.array(late, "M8[ns]")):
        with pytest.raises(ValueError, match=r"in 'x' .* beyond the range"):
            ndpad.pad(along(values), (0, 1))


def test_interior_cells_lie_between():
    for values, expected in [
        ([0, 4], [-2, 0, 2, 4, 6]),
        ([0, 1], [-0.5, 0, 0.5, 1, 1.5]),
        ([0, 1, 3], [np.nan, 0, np.nan, 1, np.nan, 3, np.nan]),
        (dates("2h")[1:3], dates("h")[1:6]),
    ]:
        np.testing.assert_array_equal(ndpad.pad(along(values), 1, interior=1).x, expected)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_coordinates_without_an_index(is_lazy):
    given = xr.DataArray(np.zeros(3), {"even": ("x", [1, 2, 3]), "odd": ("x", [1.0, 2, 4])}, "x")
    padded = ndpad.pad(given.chunk(2) if is_lazy else given, 1, "reflect")
    assert (padded.even.chunks is not None, len(padded.xindexes)) == (is_lazy, 0)
    assert padded.even.values.tolist() == [0, 1, 2, 3, 4]
    assert padded.odd.values.tolist() == [2, 1, 2, 4, 2]


def test_indexes_go_on_working():
    given = along([1, 2, 3]).assign_coords(name=("x", list("abc"))).set_xindex("name")
    padded = ndpad.pad(given, (0, 1), constant_values=9)
    assert (padded.sel(x=4).item(), padded.sel(name="b").x.item()) == (9, 2)

    grid = xr.DataArray(np.ones((2, 2, 2)), {"a": [1, 2], "b": ["p", "q"], "t": [0, 1]})
    stacked = grid.stack(z=("a", "b"))
    assert ndpad.pad(stacked, {"t": 1}).unstack().shape == (4, 2, 2)
    assert ndpad.pad(stacked, {"z": (0, 1)}, "wrap").indexes["z"][-1] == (1, "p")
    assert ndpad.pad(stacked, {"z": (0, 1)}).sel(a=2).shape == (2, 2)

    ranged = xr.Coordinates.from_xindex(xr.indexes.RangeIndex.arange(0.0, 3.0, 1.0, dim="x"))
    assert ndpad.pad(xr.DataArray([1, 2, 3], ranged), 1).sel(x=-1.0) == 0


@pytest.mark.parametrize(
    "values", [pd.CategoricalIndex(list("aba")), dates("h", tz="Asia/Tokyo")[[0, 1, 5]]]
)
def test_the_types_of_pandas_are_kept(values):
    padded = ndpad.pad(along(values), 1, {"x": ("wrap", "constant")}).indexes["x"]
    assert padded.dtype == values.dtype
    assert list(padded[:-1]) == [values[-1], *values]
    assert pd.isna(padded[-1])
