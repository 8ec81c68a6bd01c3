"""Lazy padding of Dask's arrays."""

import os

import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pytest
from block_cases import ALL_MODES, assert_matches, random_call, random_values
from dask.optimization import cull
from distributed import Client
from support import COPYING, run_python

import ndpad
from bench.chunks import local_cluster

CASES = int(80 * float(os.environ.get("NDPAD_TEST_SCALE", "1")))


@pytest.fixture(autouse=True)
def _on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def chunked(rng, array):
    """In uneven chunks, some of which are empty."""
    cuts = [np.sort(rng.integers(size + 1, size=rng.integers(4))) for size in array.shape]
    chunks = [
        np.diff([0, *each, size]).tolist() for each, size in zip(cuts, array.shape, strict=True)
    ]
    return da.from_array(array, tuple(map(tuple, chunks)), name=False)


def random_pad(seed, dtype, masked=False, modes=ALL_MODES):
    rng = np.random.default_rng(seed)
    shape, arguments, options = random_call(rng, modes, (1, 2, 5, 8, 13))
    array = random_values(rng, shape, dtype, masked)
    lazy = chunked(rng, array)
    expected = ndpad.pad(array, *arguments, **options)
    return lazy, ndpad.pad(lazy, *arguments, **options), expected, (seed, arguments, options)


@pytest.mark.parametrize(
    ("dtype", "masked", "modes"),
    [
        ("i2", False, ALL_MODES),
        (">f8", False, ALL_MODES),
        ("i4", True, ALL_MODES),
        ("T", False, COPYING),
    ],
)
def test_equals_the_pad_of_the_computed_array(dtype, masked, modes):
    for seed in range(CASES):
        lazy, result, expected, call = random_pad(seed, dtype, masked, modes)
        assert_matches(result.compute(), expected, call)
        if expected.size:
            assert all(map(int.__le__, result.chunksize, lazy.chunksize)), call


def test_chunks_have_the_shapes_and_the_dtype_that_they_claim():
    for seed in range(20):
        _, result, _, call = random_pad(seed, ">i2")
        blocks = dask.compute(*result.to_delayed().ravel())
        claimed = [(block.shape, result.dtype) for block in result.blocks.ravel()]
        assert [(block.shape, block.dtype) for block in blocks] == claimed, call


def chunks_read(result, source, index):
    needed, _ = cull(dict(result.dask), [(result.name, *index)])
    return sorted(key[1:] for key in needed if key[0] == source.name)


@pytest.mark.parametrize(
    ("mode", "options", "above", "corner"),
    [
        ("constant", {}, [], []),
        ("edge", {}, [(0, 1)], [(0, 0)]),
        ("reflect", {}, [(0, 1)], [(0, 0)]),
        ("reflect", {"reflect_type": "odd"}, [(0, 1)], [(0, 0)]),
        ("wrap", {}, [(3, 1)], [(3, 3)]),
        ("pole", {"lon_axis": 1}, [(0, 3)], [(0, 1)]),
        ("linear_ramp", {}, [(0, 1)], [(0, 0)]),
        ("mean", {"stat_length": 10}, [(0, 1)], [(0, 0)]),
        ("median", {"stat_length": 11}, [(0, 1), (1, 1)], [(0, 0), (0, 1), (1, 0), (1, 1)]),
    ],
)
def test_a_chunk_reads_only_what_it_needs(mode, options, above, corner):
    source = da.ones((40, 40), chunks=10)
    result = ndpad.pad(source, 3, mode, **options)
    assert chunks_read(result, source, (2, 3)) == [(1, 2)]
    assert chunks_read(result, source, (0, 2)) == above
    assert chunks_read(result, source, (0, 0)) == corner


@pytest.mark.parametrize("mode", COPYING)
def test_a_wide_border_comes_in_chunks_with_a_task_each(mode):
    source = da.zeros((61440, 30757), chunks=4000)  # dask/dask#11740
    result = ndpad.pad(source, {0: (0, 27530)}, mode)
    assert (result.shape, result.chunksize) == ((88970, 30757), (4000, 4000))
    assert result.numblocks[0] <= 24
    assert len(result.dask.layers[result.name]) == result.npartitions


def test_widths_beyond_the_axis():
    source = da.from_array(np.array([1, 2]), 1)  # dask/dask#6127
    assert ndpad.pad(source, (0, 3), "wrap").compute().tolist() == [1, 2, 1, 2, 1]
    assert ndpad.pad(source, 1, "mean").compute().tolist() == [2, 1, 2, 2]
    far = ndpad.pad(source, (-(10**15), 10**15), "reflect", reflect_type="odd")
    assert far.compute().tolist() == [10**15 + 1, 10**15 + 2]


def test_a_median_gathers_only_about_a_chunk_in_a_task():
    array = np.random.default_rng(0).normal(size=(40, 30))
    with dask.config.set({"array.chunk-size": "1KiB"}):
        result = ndpad.pad(da.from_array(array, 10), 2, "median")
    sizes = []
    with dask.callbacks.Callback(posttask=lambda key, value, *_: sizes.append(value.nbytes)):
        assert np.array_equal(result.compute(optimize_graph=False), np.pad(array, 2, "median"))
    assert 10 * 3 * 8 in sizes  # The strips that a column of chunks is cut into.


def test_names_follow_the_meaning():
    source = da.ones(6, chunks=2)
    assert ndpad.pad(source, 1, "edge").name == ndpad.pad(source, {0: (1, 1)}, " Replicate").name
    calls = [{}, {"constant_values": 0.5}, {"constant_values": -0.0}, {"interior": 1}]
    names = {ndpad.pad(each, 1, **call).name for call in calls for each in (source, source + 1)}
    assert len(names) == 8


def test_edge_shapes():
    assert ndpad.pad(da.ones((0, 3)), ((0, 0), (2, 1)), "reflect").compute().shape == (0, 6)
    assert ndpad.pad(da.ones((0, 0)), 2, constant_values=3).compute().tolist() == [[3] * 4] * 4
    assert ndpad.pad(da.ones((0, 1000), "u1"), {0: 10**6}).chunksize[0] <= 2**27 / 1000
    assert ndpad.pad(da.ones(()), 1).compute() == 1
    assert ndpad.pad(da.ones(3), 1, "empty").compute()[1:4].tolist() == [1] * 3
    assert np.isnan(
        ndpad.pad(da.ones(3, chunks=1), 1, "mean", stat_length=0).compute()[[0, 4]]
    ).all()


def test_a_masked_fill_and_the_fill_value():
    source = da.ma.masked_array(da.arange(4, chunks=2), [0, 1, 0, 0], fill_value=-5)
    result = ndpad.pad(source, 1, constant_values=(8, np.ma.masked)).compute()
    assert (result.tolist(), result.fill_value) == ([8, 0, None, 2, 3, None], -5)


def test_masks_that_dask_does_not_know_of():
    source = da.arange(3, chunks=2).map_blocks(np.ma.masked_equal, 1, meta=np.empty(0, int))
    assert ndpad.pad(source, 0, interior=1).compute().tolist() == [0, 0, None, 0, 2]


def never(block):
    raise AssertionError("computed")


@pytest.mark.parametrize(
    ("dtype", "width", "options", "error", "words"),
    [
        ("u1", 1, {"constant_values": 300}, ValueError, "cannot hold"),
        ("u1", 1, {"mode": "antisymmetric"}, TypeError, "signed"),
        ("u1", 1, {"mode": "mean", "stat_length": 0}, ValueError, "NaN"),
        ("U2", 1, {"mode": "mean"}, TypeError, "cannot compute"),
        ("M8[s]", 1, {"mode": "reflect", "reflect_type": "odd"}, TypeError, "cannot compute"),
        ("u1", 1, {"mode": "mirror"}, ValueError, "unknown mode"),
        ("u1", -3, {}, ValueError, "below zero"),
        ("u1", 10**12, {}, ValueError, "rechunk"),
        ("u1", 1, {"order": "Z"}, ValueError, "order"),
        ("u1", 1, {"out": np.zeros(6, "u1")}, TypeError, "store"),
        ("u1", 1, {"mode": print}, TypeError, "function"),
    ],
)
def test_errors_come_at_once(dtype, width, options, error, words):
    source = da.zeros(4, chunks=2).map_blocks(never, meta=np.empty(0, dtype))
    with pytest.raises(error, match=words):
        ndpad.pad(source, width, **options)


def test_what_is_refused():
    source = da.arange(4.0, chunks=2)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        ndpad.pad(source[source > 1], 1)
    with pytest.raises(TypeError, match="pad_adjoint: cannot return a Dask array"):
        ndpad.pad_adjoint(source, 1)
    with pytest.raises(TypeError, match="pad_vjp: cannot return a"):
        ndpad.pad_vjp(source, np.ones(6), 1)


def test_ndpad_does_not_import_dask():
    run_python("-c", "import sys, ndpad; ndpad.pad([1], 1); assert 'dask' not in sys.modules")


def test_on_two_worker_processes():
    with local_cluster() as cluster, Client(cluster) as client:
        assert len({*client.run(os.getpid).values(), os.getpid()}) == 3
        for seed in range(6):
            _, result, expected, call = random_pad(seed, "i4", masked=seed % 3 == 0)
            assert_matches(client.compute(result).result(), expected, call)


def test_targets_and_joins_stay_lazy():
    items = [np.arange(12, dtype=">i4").reshape(3, 4), np.arange(4, dtype=">i4").reshape(1, 4)]
    lazy = [da.from_array(each, 2) for each in items]
    for call in (
        lambda x: ndpad.pad_to(x[0], multiple=(4, 8), mode="pole", lon_axis=1),
        lambda x: ndpad.concatenate(x, 0, (5, -1), "reflect"),
        lambda x: ndpad.stack(x, multiple=(3,), align="center", mode="wrap"),
        lambda x: ndpad.stack(x, return_mask=True)[1],
    ):
        assert call(lazy).dtype == call(items).dtype
        assert call(lazy).compute().tolist() == call(items).tolist()
    assert ndpad.stack(lazy, return_lengths=True, along=0)[1].tolist() == [3, 1]
    with pytest.raises(ValueError, match=r"^stack: .*unknown size"):
        ndpad.stack([lazy[0][lazy[0][:, 0] > 0], lazy[1]])


def test_text_is_widened_lazily():
    items = [da.from_array(np.array(each)) for each in (["a", "bc"], ["def"])]
    batch = ndpad.stack(items, constant_values="<pad>")
    assert batch.compute().tolist() == [["a", "bc"], ["def", "<pad>"]]


@pytest.mark.parametrize("mode", ["constant", "reflect", "mean"])
def test_a_stack_of_ragged_items_has_a_chunk_for_each(mode):
    items = [np.arange(i * (41 - i)).reshape(i, 41 - i) for i in range(1, 41)]
    results = ndpad.stack(map(da.from_array, items), mode=mode, align="center", return_mask=True)
    expected = ndpad.stack(items, mode=mode, align="center", return_mask=True)
    for result, values in zip(results, expected, strict=True):
        assert result.npartitions == 40
        assert len(result.dask) < 40 * 30
        assert np.array_equal(result.compute(), values)


def test_joins_do_not_cut_an_item_where_the_others_are_cut():
    items = [da.ones((2, 200, 200), chunks=(2, 100 + i, 100 + i)) for i in range(20)]
    assert ndpad.concatenate(items).numblocks == (20, 2, 2)
    assert ndpad.stack(items).numblocks == (20, 1, 2, 2)
    with dask.config.set({"array.chunk-size": "80kB"}):
        batch = ndpad.stack([da.ones((1, 1000)), da.ones((1000, 1))])
    assert np.prod(batch.chunksize) * 8 <= 80_000
    assert batch.npartitions < 500


def test_joins_of_items_with_no_cells():
    items = [np.ones((0, 3)), np.ones((2, 0)), np.ones((1, 3))]
    for join, some in [
        (ndpad.stack, items),
        (ndpad.stack, items[:1]),
        (ndpad.concatenate, items[::2]),
    ]:
        lazy = [da.from_array(each, 2) for each in some]
        assert np.array_equal(join(lazy).compute(), join(some))


def test_masked_chunks_of_bfloat16():
    array = np.ma.array(np.arange(4).astype(ml_dtypes.bfloat16), mask=[0, 1, 0, 0])
    for call in (
        lambda x: ndpad.pad(x, 1),
        lambda x: ndpad.pad(x, 3, {0: ("mean", "reflect")}),
        lambda x: ndpad.stack([x, x[1:]]),
        lambda x: ndpad.concatenate([x, x], 0, 1, "edge"),
    ):
        result = call(da.from_array(array, name=False, asarray=False)).compute()
        assert (result.dtype, result.tolist()) == (array.dtype, call(array).tolist())
