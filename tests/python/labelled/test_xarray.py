"""DataArrays and Datasets: names for axes, laziness, and what is kept."""

import pickle

import dask
import numpy as np
import pytest
import xarray as xr
from block_cases import assert_matches, random_call, random_values
from support import MODES
from xarray.core import indexing

import ndpad
from ndpad._chunks import stores

DIMS = ("time", "y", "x")


def field():
    values = np.arange(24.0).reshape(2, 3, 4) ** 1.5
    coords = {
        "y": ("y", [1.0, 2.5, 7.0], {"units": "m"}),
        "x": [3, 4, 8, 9],
        "name": ("x", list("abcd")),
        "area": (("y", "x"), np.arange(12, dtype="i2").reshape(3, 4)),
        "height": 2.0,
        "time": np.array(["2001-01-01", "2001-01-05"], "M8[ns]"),
    }
    return xr.DataArray(values, coords, DIMS, "heat", {"units": "K"})


def dataset():
    parts = {"heat": field(), "row": ("y", [1, 2, 3]), "flag": ("time", [True, False])}
    return xr.Dataset(parts, attrs={"title": "test"})


class Counted(xr.backends.BackendArray):
    """The array of a file, which counts the cells that are read."""

    def __init__(self, values):
        self.values, self.shape, self.dtype, self.cells = values, values.shape, values.dtype, 0

    def __getitem__(self, key):
        basic = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, basic, self.read)

    def read(self, key):
        self.cells += self.values[key].size
        return self.values[key].copy()


def unread(values):
    file = Counted(values)
    return xr.DataArray(indexing.LazilyIndexedArray(file), dims=DIMS[-values.ndim :]), file


def never(*_, **__):
    raise AssertionError("something was computed")


@pytest.mark.parametrize("kind", ["memory", "dask", "file"])
@pytest.mark.parametrize("mode", [*MODES, "odd"])
def test_as_xarray_pads(mode, kind, tmp_path):
    given = dataset() if mode != "odd" else dataset().drop_vars("name")
    options = {"constant": {"constant_values": 5}, "odd": {"reflect_type": "odd"}}.get(mode, {})
    mode, widths = mode.replace("odd", "reflect"), {"x": (5, 2), "y": 1}
    expected = given.pad(widths, mode, **options)
    if kind == "file":
        given.drop_vars("name", errors="ignore").to_zarr(tmp_path, consolidated=False)
        given = xr.open_zarr(tmp_path, chunks=None, consolidated=False)
        expected = expected.drop_vars("name", errors="ignore")
    given = given.chunk(2) if kind == "dask" else given
    with dask.config.set(scheduler=never):
        whole = ndpad.pad(given, widths, mode, **options)
        one = ndpad.pad(given.heat, widths, mode, **options)
    assert bool(whole.chunks) == (kind == "dask")  # That fails unless all variables agree.
    for padded in (whole.heat, whole.area, one, one.area, given.heat, given.area):
        assert padded.variable._in_memory == (kind == "memory")
    xr.testing.assert_allclose(whole, expected, rtol=1e-14)
    xr.testing.assert_identical(whole.copy(data=expected.data_vars), expected)
    xr.testing.assert_identical(one, whole.heat)
    for name in expected.variables:
        assert whole[name].dtype == expected[name].dtype, name


def named(dims, value):
    is_dict = isinstance(value, dict)
    return {dims[axis]: each for axis, each in value.items()} if is_dict else value


@pytest.mark.parametrize("kind", ["memory", "dataset", "file"])
def test_every_option_takes_names(kind, monkeypatch):
    monkeypatch.setattr(stores, "TILE_BYTES", 800)
    for seed in range(60):
        rng = np.random.default_rng(seed)
        shape, (widths, mode), options = random_call(rng)
        values, dims = random_values(rng, shape, "i8"), DIMS[-len(shape) :]
        expected = ndpad.pad(values, widths, mode, **options)
        options = {key: named(dims, value) for key, value in options.items()}
        options |= {key: dims[options[key]] for key in options if key.endswith("_axis")}
        if "interior" in options:
            options["interior"] = dict(zip(dims, options["interior"], strict=True))
        given = unread(values)[0] if kind == "file" else xr.DataArray(values, dims=dims)
        given = given.assign_coords({dim: np.arange(size) for dim, size in given.sizes.items()})
        if kind == "dataset":  # Its dimensions come in another order, and a variable lacks some.
            given = xr.Dataset({"line": given[dims[-1]].variable.to_base_variable(), "all": given})
        widths = dict(zip(dims, widths, strict=True))
        padded = ndpad.pad(given, widths, named(dims, mode), **options)
        padded = padded["all"] if kind == "dataset" else padded
        if expected.size:
            picks = [rng.integers(size, size=3) for size in expected.shape]
            assert_matches(padded[tuple(picks)].values, expected[np.ix_(*picks)], seed)
            assert_matches(padded[..., ::-2].values, expected[..., ::-2], seed)
            assert_matches(padded[-1].values, expected[-1, ...], seed)
        assert_matches(padded.values, expected, seed)


def test_the_data_is_what_a_bare_array_gives():
    counts = field().astype("u1").rename(None)
    for widths in (1, (1, 2), ((0, 0), (1, 2), (3, -1)), {-1: 2}, 0):
        padded = ndpad.pad(counts, widths)
        assert (padded.name, padded.dtype, padded.attrs) == (None, "u1", {"units": "K"})
        assert np.array_equal(padded, ndpad.pad(counts.values, widths))
        assert not np.shares_memory(padded.values, counts.values)
    assert ndpad.pad(counts.chunk(), 1).name is None
    assert ndpad.pad(counts, {"x": 1, 1: 2}, order="F").values.flags.f_contiguous
    xr.testing.assert_identical(
        ndpad.pad(counts.variable, {"x": 1}), ndpad.pad(counts, {"x": 1}).variable
    )
    assert ndpad.pad(counts[0, 0, 0], 1).identical(counts[0, 0, 0])


def test_a_result_shares_nothing_with_its_input():
    given = dataset()
    padded = ndpad.pad(given, {"time": 1})
    padded.row[0], padded.area[0], padded.attrs["title"], padded.heat.attrs["units"] = 9, 9, "", ""
    xr.testing.assert_identical(given, dataset())


def test_a_function_as_the_mode():
    def mark(line, widths, axis, options):
        line[: widths[0]] = options["value"]

    padded = ndpad.pad(field(), {"x": (1, 0)}, mark, value=7)
    assert (padded[..., 0] == 7).all()
    with pytest.raises(TypeError, match=r"load\(\) first"):
        ndpad.pad(unread(np.ones(3))[0], 1, mark)


def test_a_file_is_read_only_where_the_result_is():
    values = np.arange(60_000.0).reshape(30, 40, 50)
    given, file = unread(values)
    widths = {"y": 3, "x": 3}
    padded = ndpad.pad(given, widths, "reflect")
    xr.testing.assert_identical(ndpad.unpad(padded, widths)[:0], given[:0])
    assert file.cells == 0
    expected = np.pad(values, ((0, 0), (3, 3), (3, 3)), "reflect")
    assert np.array_equal(padded[7, :9, :9], expected[7, :9, :9])
    assert file.cells == 6 * 6
    assert np.array_equal(pickle.loads(pickle.dumps(padded.copy())), expected)
    assert np.array_equal(padded.chunk(20), expected)
    assert np.array_equal(ndpad.pad(padded.T, 1), np.pad(expected.T, 1))
    padded[0] = -1
    assert (padded[0] == -1).all()
    assert np.array_equal(given, values)


def test_values_by_variable_and_modes_that_a_variable_lacks():
    padded = ndpad.pad(dataset(), {"x": 1, "y": 1}, constant_values={"heat": np.nan, "y": (7, 8)})
    assert np.isnan(padded.heat[:, 0]).all()
    assert padded.row.values.tolist() == [7, 1, 2, 3, 8]
    padded = ndpad.pad(
        dataset(), {"x": 1, "y": 1}, {"x": "constant", "y": "wrap"}, constant_values=0.5
    )
    assert padded.row.values.tolist() == [3, 1, 2, 3, 1]
    assert padded.area[0].values.tolist()[1:-1] == [8, 9, 10, 11]
    padded = ndpad.pad(dataset(), {"y": 1}, "pole", lon_axis="x")
    assert padded.row.values.tolist() == [1, 1, 2, 3, 3]
    assert padded.area[0].values.tolist() == [2, 3, 0, 1]
    assert ndpad.pad(dataset(), (1, 0)).sizes == {"time": 3, "y": 4, "x": 5}


@pytest.mark.parametrize("is_lazy", [False, True])
def test_walls_and_winds(is_lazy):
    wind = field().reset_coords(drop=True)
    given = xr.Dataset({"u": wind, "heat": wind, "row": dataset().row})
    given = given.chunk(2) if is_lazy else given
    padded = ndpad.pad(given, {"y": 1}, "pole", lon_axis="x", negate={"u": True})
    assert np.array_equal(padded.u[:, 0], -wind[:, 0, [2, 3, 0, 1]])
    assert np.array_equal(padded.heat[:, 0], wind[:, 0, [2, 3, 0, 1]])
    padded = ndpad.pad(given, {"y": 1}, "pole", lon_axis="x", negate=[1], channel_axis="time")
    assert np.sign(padded.u[:, 0, 0]).values.tolist() == [1, -1]
    with pytest.raises(ValueError, match=r"in 'row' .* has no longitudes"):
        ndpad.pad(given, {"y": 1}, "pole", lon_axis="x", negate=True)
    modes = {"y": "edge", "x": "dirichlet"}
    padded = ndpad.pad(given, {"y": 1, "x": 1}, modes, boundary_values={"x": (1, 2)})
    assert np.array_equal(padded.heat[:, 1:-1, -1], 4 - wind[..., -1])


@pytest.mark.parametrize("make", [field, dataset])
def test_pad_to_and_back(make):
    given = make().chunk()
    with dask.config.set(scheduler=never):
        for goal in ({"shape": {"x": 8, "y": 8}}, {"multiple": 8, "axis": ("y", "x")}):
            padded = ndpad.pad_to(given, **goal, align={"x": "center"}, mode="edge")
            assert padded.sizes == {"time": 2, "y": 8, "x": 8}
        back = ndpad.unpad(padded, {"x": 2, "y": (0, 5)})
        assert ndpad.pad_to(given, same={"x": 3}, dilation={"x": 2}).sizes["x"] == 8
        cut = ndpad.pad_to(given, 2, axis="x", crop=True)
        spread = ndpad.pad(given, 1, interior={"x": 1}, fill=(1, 0), channel_axis="time")
        assert ndpad.unpad(spread, 1, interior={"x": 1}, channel_axis="time").sizes == given.sizes
        padded, widths = ndpad.pad_to(given, multiple={"y": 4}, align="end", return_widths=True)
        assert widths == {"time": (0, 0), "y": (1, 0), "x": (0, 0)}
        assert ndpad.widths_for(given.sizes, {"y": 4}, align="end") == widths
        assert ndpad.unpad(padded, widths).sizes == given.sizes
    xr.testing.assert_identical(back, given)
    xr.testing.assert_identical(cut, given.isel(x=slice(2)))
    assert cut.x.dtype == given.x.dtype


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ndpad.pad(field(), {"X": 1}), ValueError, r"pad: pad_width names 'X', but.*'x'"),
        (lambda: ndpad.pad(field(), {"x": 1, 2: 1}), ValueError, "twice"),
        (lambda: ndpad.pad(field(), {"x": 1, -1: 1}), ValueError, "twice"),
        (lambda: ndpad.pad(field(), 1, {"x": "edge"}), ValueError, r"\('time', 'y', 'x'\), axis 0"),
        (lambda: ndpad.pad(field(), 1, "pole", lon_axis="lon"), ValueError, "lon_axis names 'lon'"),
        (lambda: ndpad.pad(field(), {"y": 1}, "pole"), ValueError, "lon_axis"),
        (lambda: ndpad.pad(field(), 1, "edge", end_values=1), ValueError, "does not apply"),
        (lambda: ndpad.pad(field(), 1, x=1), TypeError, "keyword 'x'"),
        (lambda: ndpad.pad(dataset(), {0: 1}), ValueError, "names 0"),
        (lambda: ndpad.pad(dataset(), [(1, 1)] * 3), ValueError, "order of the dimensions"),
        (lambda: ndpad.pad(dataset(), {"y": 1}, constant_values=np.nan), ValueError, "in 'row'"),
        (
            lambda: ndpad.pad(dataset(), 1, constant_values={"row": 1, "hot": 2}),
            ValueError,
            "'hot'",
        ),
        (lambda: ndpad.pad(dataset(), 1, out=np.ones(3)), TypeError, "a Dataset has many"),
        (lambda: ndpad.pad(dataset().drop_vars("heat"), {"x": -3}), ValueError, "crop|negative"),
        (lambda: ndpad.pad_to(dataset(), (8, 8)), ValueError, "pad_to: shape .* order"),
        (lambda: ndpad.pad_to(field(), {"x": 2}), ValueError, "pad_to: with dimensions"),
        (lambda: ndpad.unpad(field(), {"z": 2}), ValueError, "unpad: pad_width names 'z'"),
        (lambda: ndpad.pad_adjoint(field(), 1), TypeError, "pad_adjoint: would drop the labels"),
        (lambda: ndpad.pad_vjp(field(), field().data, 0), TypeError, "pad_vjp: would drop"),
        (lambda: ndpad.fill_halo(field(), 1), TypeError, "fill_halo: would drop the labels"),
        (lambda: ndpad.stack([field()]), TypeError, "stack: would drop the labels"),
        (lambda: ndpad.stack([field().data, field()]), TypeError, "stack: would drop the labels"),
        (lambda: ndpad.concatenate([field()]), TypeError, "concatenate: would drop the labels"),
        (lambda: ndpad.widths_for(field().sizes, (9, 9)), ValueError, "widths_for: .* order"),
        (lambda: ndpad.pad_to(field(), multiple=8), ValueError, "could mean"),
        (lambda: ndpad.pad(dataset()[["time"]], (-4, 1)), ValueError, "in 'time'"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
