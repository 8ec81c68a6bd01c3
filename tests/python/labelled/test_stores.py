"""Arrays of Zarr and HDF5 as ``out``, and as inputs that are read in tiles."""

import tracemalloc

import dask
import dask.array as da
import h5py
import numpy as np
import pytest
import xarray as xr
import zarr
from block_cases import assert_matches, random_call, random_values

import ndpad
from ndpad._chunks import stores


@pytest.fixture
def file(tmp_path):
    with h5py.File(tmp_path / "arrays.h5", "w") as opened:
        yield opened


class Store:
    """A store in memory, which records what is read and written."""

    def __init__(self, values, chunks):
        self.values, self.shape, self.dtype = values, values.shape, values.dtype
        self.chunks, self.reads, self.writes = chunks, [], []

    def __getitem__(self, box):
        self.reads.append(box)
        return self.values[box].copy()

    def __setitem__(self, box, values):
        self.writes.append(box)
        self.values[box] = values


def held(kind, values, rng, file):
    chunks = tuple(int(rng.integers(max(size // 2, 1), max(size, 1) + 1)) for size in values.shape)
    if kind == "zarr":
        return zarr.create_array({}, data=values, chunks=chunks, compressors=None)
    if kind == "hdf5":
        chunks = chunks if values.size and rng.random() < 0.7 else None
        return file.create_dataset(None, data=values, chunks=chunks)
    if kind == "store":
        return Store(values, tuple(rng.integers(1, 5, values.ndim)))
    return da.from_array(values, chunks) if kind == "dask" else values


@pytest.mark.parametrize(
    ("source", "target", "cases"),
    [
        ("store", "store", 100),
        ("numpy", "hdf5", 20),
        ("hdf5", "numpy", 20),
        ("dask", "hdf5", 10),
        ("dask", "zarr", 6),
        ("numpy", "zarr", 6),
        ("zarr", "zarr", 4),
        ("hdf5", "zarr", 4),
    ],
)
def test_as_in_memory(source, target, cases, file, monkeypatch):
    monkeypatch.setattr(stores, "TILE_BYTES", 800)
    for seed in range(cases):
        rng = np.random.default_rng(seed)
        shape, arguments, options = random_call(rng)
        values = random_values(rng, shape, rng.choice(["i4", "f8"]))
        expected = ndpad.pad(values, *arguments, **options)
        out = held(target, np.full_like(expected, 111), rng, file)
        assert ndpad.pad(held(source, values, rng, file), *arguments, out=out, **options) is out
        assert_matches(out[...], expected, (seed, arguments, options))


def test_each_chunk_is_written_once_and_little_is_read_twice(monkeypatch):
    monkeypatch.setattr(stores, "TILE_BYTES", 8 * 40 * 40)
    source, out = Store(np.ones((200, 200)), (10, 10)), Store(np.zeros((206, 206)), (20, 20))
    ndpad.pad(source, 3, "reflect", out=out)
    assert (out.values == 1).all()
    assert {each.start % 20 for box in out.writes for each in box[:2]} == {0}
    assert sum(out.values[box].size for box in out.writes) == out.values.size
    assert sum(source.values[box].size for box in source.reads) < 1.3 * source.values.size


@pytest.mark.parametrize("source", ["numpy", "dask", "hdf5", "zarr", "xarray"])
def test_memory_is_bounded(source, file, tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "TILE_BYTES", 1 << 19)
    shape, chunks = (2048, 2048), (256, 256)
    if source == "numpy":
        array = np.broadcast_to(1.0, shape)
    elif source == "dask":
        array = da.ones(shape, chunks=chunks) * 1
    elif source == "hdf5":
        array = file.create_dataset("in", shape, "f8", chunks=chunks, fillvalue=1)
    else:
        names = {"name": "in", "dimension_names": ("y", "x"), "fill_value": 1}
        array = zarr.create_array(tmp_path / "in", shape=shape, dtype="f8", chunks=chunks, **names)
        if source == "xarray":
            array = xr.open_zarr(tmp_path / "in", chunks=None, consolidated=False)["in"]
    out = file.create_dataset("out", (2054, 2054), "f8", chunks=chunks)
    tracemalloc.start()
    with dask.config.set(num_workers=2):
        ndpad.pad(array, 3, {0: "wrap", 1: "mean"}, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 << 20  # The array has 32 MiB.
    assert (out[-260:] == 1).all()


def test_the_other_functions_and_odd_arrays(file):
    def new(shape, dtype="i8"):
        return file.create_dataset(None, shape, dtype)

    assert ndpad.pad_to([1, 2], 4, out=new(4, ">i8"))[:].tolist() == [1, 2, 0, 0]
    assert ndpad.stack([[1, 2], [3]], out=new((2, 2)))[:].tolist() == [[1, 2], [3, 0]]
    assert ndpad.concatenate([[1], [3]], 0, 1, out=new(4))[:].tolist() == [0, 1, 3, 0]
    assert ndpad.pad(np.array(5), 1, out=new(()))[()] == 5
    assert ndpad.pad(new((0, 1)), {0: 1}, constant_values=4, out=new((2, 1)))[1] == 4
    labelled = xr.DataArray([1, 2], dims="x")
    for each in (labelled, labelled.chunk()):
        assert ndpad.pad_to(each, {"x": 3}, mode="wrap", out=new(3))[:].tolist() == [1, 2, 1]
    sharded = zarr.create_array({}, shape=(6,), dtype="i8", chunks=(2,), shards=(4,))
    assert ndpad.pad([1, 2], 2, "edge", out=sharded)[:].tolist() == [1, 1, 1, 2, 2, 2]
    with dask.config.set(scheduler="processes"):
        assert ndpad.pad(da.arange(2), 2, "wrap", out=sharded)[:].tolist() == [0, 1] * 3


@pytest.mark.parametrize("lazily", [np.asanyarray, da.from_array])
def test_nothing_is_written_before_an_error(lazily):
    out, ones = Store(np.zeros(6, "u1"), (2,)), np.ones(4, "u1")
    for array, width, options, error, message in [
        (ones, 2, {}, ValueError, r"out has shape \(6,\), but it must be \(8,\)"),
        (ones.astype("i1"), 1, {}, TypeError, "out has dtype uint8, but it must be int8"),
        (ones, 1, {"constant_values": (0, 300)}, ValueError, "cannot hold"),
        (ones, 1, {"mode": print}, TypeError, "needs whole lines"),
        (np.ma.array(ones), 1, {}, TypeError, "holds no mask"),
    ]:
        with pytest.raises(error, match=message):
            ndpad.pad(lazily(array), width, out=out, **options)
    assert out.writes == []


def test_an_out_that_is_read_only_or_is_the_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xr.Dataset({"a": ("x", np.arange(4))}).to_zarr("group", consolidated=False)
    out = zarr.open_array(tmp_path / "group/a", mode="r+")
    read = zarr.open_group("group", mode="r")["a"]
    opened = [xr.open_zarr("group", chunks=each, consolidated=False).a for each in (None, {})]
    for source in (out, read, da.from_zarr(read) + 1, *opened, ndpad.pad(opened[0], 0)):
        with pytest.raises(ValueError, match="out is the array that the input reads"):
            ndpad.pad(source, (1, -1), "wrap", out=out)
    with h5py.File("a.h5", "w") as file:
        file["a"] = np.arange(4)
        with pytest.raises(ValueError, match="out is the array that the input reads"):
            ndpad.pad(file["a"], (1, -1), "wrap", out=file["a"])
    with h5py.File("a.h5") as file:
        for fixed in (read, file["a"]):
            with pytest.raises(ValueError, match="read-only"):
                ndpad.pad([1, 2], 1, out=fixed)
