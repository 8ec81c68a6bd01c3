"""``ndpad.map_tiles`` on NumPy's arrays."""

import sys
import tracemalloc
from functools import partial, reduce

import ml_dtypes
import numpy as np
import pytest
from support import assert_same
from tile_cases import SCALE, plain_map, random_tiling, uneven

import ndpad
from ndpad._tiling import blender

IMAGE = np.arange(2 * 9 * 11, dtype=np.float32).reshape(2, 9, 11)


def same(tiles):
    return tiles


def enlarged(tiles, axes, scale):
    return reduce(lambda each, axis: each.repeat(scale, axis + 1), axes, uneven(tiles))


def test_against_a_whole_map_of_weights(monkeypatch):
    for seed in range(int(120 * SCALE)):
        rng = np.random.default_rng(seed)
        monkeypatch.setattr(blender, "GROUP_BYTES", int(rng.choice([0, 1500, 8000, 10**6])))
        array, call = random_tiling(rng)
        scale = int(rng.integers(1, 3)) if isinstance(call["blend"], str) else 1
        function = partial(enlarged, axes=call["axes"], scale=scale)
        result = ndpad.map_tiles(function, array, **call, batch_size=rng.choice([1, 3, 1000]))
        expected = plain_map(function, array, **call, scale=scale)
        np.testing.assert_allclose(result, expected, 1e-12, 1e-12, err_msg=seed, strict=True)


@pytest.mark.parametrize("dtype", [*"?bBhHiIqQe", ">i4", ">f2", ml_dtypes.bfloat16])
def test_the_identity_loses_nothing_of_integers_and_halves(dtype, monkeypatch):
    dtype = np.dtype(dtype)
    for seed in range(6):
        rng = np.random.default_rng(seed)
        monkeypatch.setattr(blender, "GROUP_BYTES", 2000 * (seed % 3))
        values, call = random_tiling(rng)
        array = values > 0 if dtype.kind == "b" else values.astype(dtype)
        if dtype.kind in "iu":
            array = np.frombuffer(bytearray(rng.bytes(array.nbytes)), dtype).reshape(array.shape)
            array.flat[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
        assert_same(ndpad.map_tiles(same, array, **call, batch_size=2), array)


@pytest.mark.parametrize("dtype", "fdgFD")
def test_the_identity_of_wider_floats_is_off_by_roundings(dtype):
    array = (IMAGE * (1 + 1j) if dtype in "FD" else IMAGE).astype(dtype)
    result = ndpad.map_tiles(same, array, (4, 4), overlap=2, blend="gaussian")
    np.testing.assert_allclose(result, array, 4 * np.finfo(dtype).eps, strict=True)


def test_an_infinity_stays_and_a_nan_does_not_spread():
    array = np.array([1, -np.inf, 1, np.nan, 1, np.inf, 1])
    np.testing.assert_allclose(ndpad.map_tiles(same, array, 4, overlap=3, blend="hann"), array)


@pytest.mark.parametrize("dtype", "hiqQ")
def test_integers_that_disagree_are_rounded(dtype):
    array, call = random_tiling(np.random.default_rng(4))
    array, call["blend"] = abs(array * 30).astype(dtype), "gaussian"
    result = ndpad.map_tiles(uneven, array, **call)
    assert result.dtype == dtype
    assert abs(result - plain_map(uneven, array, **call)).max() <= 0.501


@pytest.mark.parametrize("dtype", ["U3", "M8[s]", object, "f4"])
def test_tiles_that_do_not_overlap_keep_any_dtype_and_every_bit(dtype):
    array = -IMAGE if dtype == "f4" else IMAGE.astype(int).astype(dtype)
    assert_same(ndpad.map_tiles(same, array, (4, 3), halo=1, batch_size=5), array)


def test_linear_fades_across_the_overlap():
    levels = iter([0.0, 8.0])
    result = ndpad.map_tiles(lambda x: x + next(levels), np.zeros(16), 10, overlap=4)
    np.testing.assert_allclose(result, [0] * 6 + [1, 3, 5, 7] + [8] * 6)


def test_weights_as_an_array():
    run = partial(ndpad.map_tiles, uneven, IMAGE, overlap=2)
    weights = np.random.default_rng(0).random((4, 5))
    expected = run((4, 5), blend=weights)
    np.testing.assert_allclose(run((5, 4), axes=(-1, 1), blend=weights.T.tolist()), expected)
    np.testing.assert_allclose(run((4, 5), blend=1e300 * weights[None, None]), expected, 1e-6)
    with_zeros = np.outer(np.hanning(4), np.hanning(5))
    np.testing.assert_allclose(
        ndpad.map_tiles(same, IMAGE, (4, 5), overlap=1, blend=with_zeros), IMAGE, 1e-6
    )
    run = partial(
        ndpad.map_tiles, partial(enlarged, axes=(1, 2), scale=2), IMAGE, (4, 5), overlap=2
    )
    assert_same(run(blend=weights), run(blend=weights.repeat(2, 0).repeat(2, 1)))


def test_a_halo_hides_the_seams_at_any_scale():
    def shrunk(images):  # Two cells for every three, after a blur, and twice the rows.
        blurred = np.roll(images, 2, -1) + np.roll(images, -1, -2)
        return blurred.repeat(2, -1)[..., ::3].repeat(2, -2)

    whole = shrunk(np.pad(IMAGE, ((0, 0), (1, 1), (3, 4)), "reflect"))[:, 2:-2, 2:-2]
    result = ndpad.map_tiles(shrunk, IMAGE, (4, 6), overlap=(1, 3), halo=(1, 3))
    assert result.shape == (2, 18, 8)
    np.testing.assert_allclose(result, whole, 1e-6)


def test_the_function_gets_batches_of_the_tiles_with_their_halos():
    batches = []
    options = {"mode": "constant", "fill": [-1, -2], "channel_axis": -1}
    array = IMAGE.transpose(1, 2, 0)
    ndpad.map_tiles(
        lambda x: batches.append(x) or x, array, (4, 4), halo=1, batch_size=4, **options
    )
    assert list(map(len, batches)) == [4, 4, 1]
    starts = ndpad.tile_starts((9, 11), (4, 4)) - 1
    assert_same(np.concatenate(batches), ndpad.windows(array, starts, (6, 6), **options))


@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.parametrize("group_bytes", [0, 10**6])
def test_a_function_may_reuse_its_memory_and_change_its_input(overlap, group_bytes, monkeypatch):
    monkeypatch.setattr(blender, "GROUP_BYTES", group_bytes)
    memory, array = np.empty((1, 2, 4, 4), np.float32), IMAGE.copy()

    def function(tiles):
        memory[:], tiles[:] = tiles, -1
        return memory

    np.testing.assert_allclose(
        ndpad.map_tiles(function, array, (4, 4), overlap=overlap), IMAGE, 1e-6
    )
    assert_same(array, IMAGE)


@pytest.mark.parametrize(
    ("shape", "axes", "change"),
    [
        ((20, 9, 11), (1, 2), lambda x: x.argmax(-3)),
        ((9, 11, 20), (0, 1), lambda x: x.argmax(-1)),
        ((2, 9, 11, 3), (1, 2), lambda x: x.argmax(-1)),
        ((2, 9, 11, 3), (1, 2), lambda x: x.argmax(-4)),
        ((2, 20, 9, 11), (2, 3), lambda x: x.argmax(-3, keepdims=True) > 4),
        ((9, 11), (0, 1), lambda x: np.stack([x > 0, x > 1], -3)),
        ((9, 11), (0, 1), lambda x: np.stack([x > 0, x > 1], -1)),
    ],
)
def test_the_function_and_reduce_may_change_the_other_axes(shape, axes, change):
    array = np.random.default_rng(0).normal(size=shape)
    run = partial(ndpad.map_tiles, array=array, size=(4, 5), axes=axes, overlap=1)
    assert_same(run(change), change(array))
    assert_same(run(same, reduce=change), change(array))


def test_only_the_overlaps_wait_in_memory(monkeypatch):
    monkeypatch.setattr(blender, "GROUP_BYTES", 1 << 17)
    ndpad.set_cache_limit(0)
    array, out = np.ones((1, 768, 512), np.float32), np.empty((768, 512), np.uint8)
    slopes = np.arange(20, dtype=np.float32)[:, None, None]
    for blend in ("hann", np.ones((64, 64))):
        tracemalloc.start()
        ndpad.map_tiles(
            lambda x: x * slopes,
            array,
            (64, 64),
            overlap=8,
            blend=blend,
            reduce=lambda x: x.argmax(0),
            out=out,
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20 * 64 * 512 * 4  # One slab, of the twelve that the scores would take.
        assert (out == 19).all()


def test_out_takes_any_dtype_that_holds_the_results():
    out = np.zeros((11, 9, 2), ">f8").T
    assert ndpad.map_tiles(same, IMAGE, (4, 4), out=out) is out
    np.testing.assert_array_equal(out, IMAGE)
    for array, dtype in (
        (np.array([1, 300]), "u1"),
        (np.int8([-1]), "u8"),
        (np.array([1e6]), "f2"),
    ):
        with pytest.raises(ValueError, match=f"map_tiles: out has .* cannot hold {array[-1]}"):
            ndpad.map_tiles(same, array, 2, out=np.zeros(len(array), dtype))


def test_progress(capsys, monkeypatch):
    ndpad.map_tiles(same, IMAGE, (4, 4), batch_size=2)
    assert capsys.readouterr().err == ""
    ndpad.map_tiles(same, IMAGE, (4, 4), batch_size=2, progress=True)
    assert "9/9" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match="map_tiles: progress=True needs tqdm"):
        ndpad.map_tiles(same, IMAGE, (4, 4), progress=True)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"size": 4}, ValueError, "does not say which axes"),
        ({"overlap": (1, 4)}, ValueError, "overlap has 4"),
        ({"halo": -1}, ValueError, "halo has -1"),
        ({"halo": 0.5}, TypeError, "halo has 0.5"),
        ({"axes": (1, -2)}, ValueError, "twice"),
        ({"axes": (0, 1, 2)}, ValueError, "size has 2 values"),
        ({"batch_size": 0}, ValueError, "batch_size has 0"),
        ({"last": "drop"}, ValueError, "'pad', 'back', 'spread'"),
        ({"mode": "mean"}, ValueError, "computes its cells"),
        ({"overlaps": 1}, TypeError, "did you mean 'overlap'"),
        ({"blend": "cubic"}, ValueError, "'hann', 'mean', or an array"),
        ({"blend": None}, TypeError, "blend is None"),
        ({"blend": np.ones(4)}, ValueError, r"blend has shape \(4,\)"),
        ({"blend": -np.eye(4)}, ValueError, "weights of 0 or more"),
        ({"blend": np.zeros((4, 4))}, ValueError, "not all 0"),
        ({"reduce": "argmax"}, TypeError, "reduce is a str"),
        ({"array": IMAGE[:, :0]}, ValueError, "empty on a tiled axis"),
        ({"out": []}, TypeError, "out is a list"),
        ({"out": np.broadcast_to(0.0, IMAGE.shape)}, ValueError, "read-only"),
        ({"out": IMAGE}, ValueError, "overlap"),
        ({"out": IMAGE.view(np.uint8)[0, ::-1]}, ValueError, "overlap"),
    ],
)
def test_bad_arguments_are_refused_before_the_function_runs(keywords, error, message):
    with pytest.raises(error, match=f"^map_tiles: .*{message}"):
        ndpad.map_tiles(pytest.fail, **{"array": IMAGE, "size": (4, 4), **keywords})


@pytest.mark.parametrize(
    ("function", "keywords", "error", "message"),
    [
        (lambda x: None, {}, TypeError, "the function returned a NoneType"),
        (lambda x: (x, x), {}, TypeError, "returned a tuple"),
        (lambda x: {"scores": x}, {}, TypeError, "returned a dict"),
        (lambda x: x[0], {}, ValueError, r"shape \(2, 4, 4\) for 1 tiles"),
        (lambda x: x.sum((1, 2)), {}, ValueError, "hides the tiled axes"),
        (np.ma.MaskedArray, {}, TypeError, "masks do not blend"),
        (lambda x: x.astype(str), {"overlap": 1}, TypeError, "cannot be blended"),
        (lambda x: x[..., 1:-1, 1:-1], {"halo": 1}, ValueError, "must return the halo too"),
        (lambda x: x[..., ::2], {"last": "back"}, ValueError, "starts at 7 falls between"),
        (same, {"blend": np.ones((4, 5))}, ValueError, r"a tile's size, \(4, 4\)"),
        (same, {"reduce": lambda x: x[:, ::2]}, ValueError, "must keep the tiled axes"),
        (same, {"reduce": lambda x: x[0]}, ValueError, r"out has shape .* must be \(9, 11\)"),
        (lambda x: x * 1j, {}, TypeError, "cannot hold results of complex64"),
    ],
)
def test_bad_results_are_refused_before_out_is_written(function, keywords, error, message):
    out = np.zeros_like(IMAGE)
    with pytest.raises(error, match=f"^map_tiles: .*{message}"):
        ndpad.map_tiles(function, IMAGE, (4, 4), out=out, **keywords)
    assert not out.any()


@pytest.mark.parametrize("change", [lambda x: x[:, :1], lambda x: x[..., :2], np.float64])
def test_results_must_stay_alike(change):
    changes = iter([same, change])
    with pytest.raises(ValueError, match=r"map_tiles: .*but at first shape \(n, 2, 4, 4\)"):
        ndpad.map_tiles(lambda x: next(changes)(x), IMAGE, (4, 4))


def test_the_functions_own_errors_keep_their_names():
    with pytest.raises(ValueError, match=r"^pad: "):
        ndpad.map_tiles(lambda x: ndpad.pad(x, 1, "nothing"), IMAGE, (4, 4))
