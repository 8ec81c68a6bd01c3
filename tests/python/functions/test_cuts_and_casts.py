"""``max_shape``, ``keep`` and ``dtype`` in ``ndpad.stack``."""

import tracemalloc

import dask.array as da
import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from support import assert_same

import ndpad
from ndpad._calls.symbolic import Sizes
from ndpad._joins.stacking import Stacking, stacked_widths

SIDES = ["start", "center", "end"]
ROWS = [[1, 2, 3, 4, 5, 6], [7], [8, 9, 10]]
EXTRAS = {"return_lengths": True, "return_mask": True}


def by_hand(items, most, multiple, aligns, keeps, mode):
    def lead(change, side):
        return change * SIDES.index(side) // 2

    cut = []
    for item in items:
        extra = np.maximum(np.subtract(item.shape, most), 0)
        starts = map(lead, extra, keeps)
        cut.append(item[tuple(slice(at, at + n) for at, n in zip(starts, most, strict=True))])
    lengths = np.array([each.shape for each in cut])
    slot = -(-lengths.max(0) // multiple) * multiple
    widths = [
        [(lead(n, at), n - lead(n, at)) for n, at in zip(slot - own, aligns, strict=True)]
        for own in lengths
    ]
    pairs = list(zip(cut, widths, strict=True))
    batch = np.stack([np.pad(each, own, mode) for each, own in pairs])
    return batch, lengths, np.stack([np.pad(np.ones(x.shape, bool), own) for x, own in pairs])


@pytest.mark.parametrize("make", [np.asarray, np.ma.array, torch.from_numpy])
def test_cutting_equals_slicing_first(make):
    rng = np.random.default_rng(0)
    for _ in range(40):
        items = [rng.integers(99, size=rng.integers(1, 9, 2)) for _ in range(3)]
        multiple = rng.integers(1, 3, 2)
        most, mode = multiple * rng.integers(1, 6, 2), rng.choice(["constant", "wrap", "maximum"])
        aligns, keeps = rng.choice(SIDES, (2, 2)).tolist()
        how = {"max_shape": most, "multiple": multiple, "align": aligns, "keep": keeps}
        found = ndpad.stack(map(make, items), mode=mode, **how, **EXTRAS)
        expected = by_hand(items, most, multiple, aligns, keeps, mode)
        for one, other in zip(found, expected, strict=True):
            assert_same(np.asarray(one), other)


def test_widths_for_symbols_equal_the_cores():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shapes, (align, keep) = rng.integers(1, 9, (3, 1)), rng.choice(SIDES, 2).tolist()
        shape, crop, most = [(-1, False, 4), (4, False, 4), (3, True, 6), (3, True, -1)][
            rng.integers(4)
        ]
        how = Stacking(0, shape, None, align, crop, None, {}, False, False, None, most, keep)
        # NumPy's integers are not plain ints, so they take the way of symbols.
        found, expected = (stacked_widths(Sizes(), x, how, None) for x in (shapes, shapes.tolist()))
        assert found == expected


@pytest.mark.parametrize("make", [list, jnp.array, mx.array, lambda x: da.from_array(np.array(x))])
def test_the_start_is_kept_unless_told_otherwise(make):
    def stacked(**how):
        return np.asarray(ndpad.stack(map(make, ROWS), **how)).tolist()

    assert stacked(max_shape=2, align="end") == [[1, 2], [0, 7], [8, 9]]
    assert stacked(max_shape=2, keep="end") == [[5, 6], [7, 0], [9, 10]]
    assert stacked(max_shape=50) == stacked()
    assert stacked(shape=2, max_shape=2, align="end") == stacked(max_shape=2, align="end")
    assert stacked(shape=2, crop=True, align="end") == [[5, 6], [0, 7], [9, 10]]
    assert stacked(shape=2, crop=True, align="end", keep="start")[0] == [1, 2]


def cut_and_cast(*items):
    return ndpad.stack(items, max_shape=4, align="end", dtype="float16", **EXTRAS)


def test_one_graph_serves_items_that_are_cut_and_that_are_not():
    compiled = torch.compile(cut_and_cast, backend="aot_eager", fullgraph=True, dynamic=True)
    for sizes, stance in [((7, 3), "default"), ((2, 9), "fail_on_recompile"), ((3, 2), "default")]:
        items = [torch.arange(size, dtype=torch.float32, requires_grad=True) for size in sizes]
        with torch.compiler.set_stance(stance):
            found, expected = compiled(*items), cut_and_cast(*items)
        torch.testing.assert_close(found, expected)
        for batch in found[0], expected[0]:
            grads = torch.autograd.grad(batch.sum(), items)
            assert [x.tolist() for x in grads] == [[i < 4 for i in range(n)] for n in sizes]


def test_jax_jit():
    items = [np.float32(row) for row in ROWS]
    for found, expected in zip(jax.jit(cut_and_cast)(*items), cut_and_cast(*items), strict=True):
        assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("make", [np.asarray, np.ma.array, torch.tensor, jnp.array, mx.array])
@pytest.mark.parametrize("dtype", ["float32", np.float32, np.dtype("f")])
def test_items_are_converted_before_they_are_padded(make, dtype):
    items = [make(np.uint8([1, 2])), make(np.int16([-3]))]
    batch = ndpad.stack(items, dtype=dtype, constant_values=0.5)
    assert type(batch) is type(items[0])
    assert_same(np.asarray(batch), np.float32([[1, 2], [-3, 0.5]]))


def test_dask_stays_lazy():
    batch = ndpad.stack([da.arange(2), da.ones(1)], dtype="f", constant_values=0.5)
    assert_same(batch.compute(), np.float32([[0, 1], [1, 0.5]]))


@pytest.mark.parametrize("dtype", [torch.int32, torch.bfloat16, torch.bool, mx.int16, mx.bfloat16])
def test_a_frameworks_dtype_gives_its_arrays(dtype):
    for rows in [[1, 1], [], [1]], [np.ones(2), np.ones(0), np.ones(1)]:
        batch, lengths, mask = ndpad.stack(rows, dtype=dtype, **EXTRAS)
        assert batch.dtype == dtype
        assert type(batch) is type(lengths) is type(mask)
        assert batch.tolist() == mask.tolist() == [[1, 1], [0, 0], [1, 0]]


def test_lists_go_straight_to_the_dtype():
    assert ndpad.stack([[2**64 - 1, 1], [2]], dtype="u8")[0].tolist() == [2**64 - 1, 1]
    assert_same(ndpad.stack([[], []], dtype="i2", shape=1), np.zeros((2, 1), "i2"))
    assert_same(ndpad.stack([[], [[1, 2]]], dtype="i2"), np.int16([[[0, 0]], [[1, 2]]]))


@pytest.mark.parametrize("make", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize(
    "how",
    [
        {"constant_values": -0.5, "align": "center", "axis": 2, **EXTRAS},
        {"fill": (0.5, 1, 2), "channel_axis": 0, "multiple": (32, 32)},
        {"mode": "reflect", "max_shape": (160, 170), "keep": "end", "align": "center", **EXTRAS},
        {"mode": "mean", "max_shape": (160, 170)},
        {"mode": {1: "pole", 2: "wrap"}, "lon_axis": 2, "max_shape": (170,)},
        {"interior": {1: 1}},
    ],
    ids=str,
)
def test_large_items_are_converted_as_small_ones(make, how):
    rng = np.random.default_rng(0)
    items = [rng.integers(256, size=(3, *size), dtype="u1") for size in [(150, 200), (180, 164)]]
    found = ndpad.stack(map(make, items), dtype="float32", **how)
    expected = ndpad.stack([make(each.astype("f")) for each in items], **how)
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_large_items_get_no_converted_copies():
    items = [np.ones(size, "u1") for size in (1 << 20, 900_000)]
    tracemalloc.start()
    batch = ndpad.stack(items, dtype="f", max_shape=1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * batch.nbytes


LARGE = [np.ones((2, 40_000), "u1"), np.ones((2, 50_000), "u1")]


@pytest.mark.parametrize(
    ("items", "how", "words"),
    [
        (ROWS, {"max_shape": -2}, "max_shape has -2"),
        (ROWS, {"max_shape": 2.5}, "max_shape must hold integers"),
        (ROWS, {"max_shape": 5, "multiple": 2}, "max_shape .* 5, which is not a multiple of 2"),
        (ROWS, {"max_shape": 5, "shape": 6}, "size 6, but max_shape allows only 5"),
        (ROWS, {"max_shape": 5, "shape": 4}, "ask for crop"),
        (ROWS, {"max_shape": 5, "keep": "left"}, "keep 'left' must be 'start'"),
        (ROWS, {"dtype": "flaot"}, "dtype 'flaot'"),
        (ROWS, {"dtype": "u1", "constant_values": -100}, "cannot hold"),
        ([[1], [300]], {"dtype": "u1"}, "cannot convert item 1 to uint8"),
        ([[1], [300]], {"dtype": torch.uint8}, "cannot convert item 1 to uint8"),
        ([np.ma.array([1])], {"dtype": torch.uint8}, "has no masks"),
        ([torch.ones(1)], {"dtype": object}, "none that torch has"),
        ([torch.ones(1), [1]], {"dtype": int}, "item 1 is a list"),
        ([jnp.ones(1)], {"dtype": "float64"}, "jax_enable_x64"),
        (LARGE, {"dtype": "f", "fill": (1, 2, 3), "channel_axis": 0}, "fill has 3 values"),
        (LARGE, {"dtype": "i1", "constant_values": 200}, "cannot hold"),
    ],
)
def test_refusals(items, how, words):
    with pytest.raises((TypeError, ValueError), match=f"^stack: .*{words}"):
        ndpad.stack(items, **how)
