"""One file into another, and the tiles that keep its scratch memory bounded."""

import os

import numpy as np
import pytest
from block_cases import ALL_MODES, assert_matches, random_call, random_values
from support import COPYING, ROOT, run_python, scattered

import ndpad
from ndpad._chunks import steps, tiles
from ndpad._fronts.numpy import pads

CASES = int(80 * float(os.environ.get("NDPAD_TEST_SCALE", "1")))


def like_a_file(array):
    """In memory that NumPy does not own."""
    data = np.ndarray(array.shape, array.dtype, bytearray(np.asarray(array).tobytes()))
    return np.ma.array(data, mask=array.mask) if np.ma.isMaskedArray(array) else data


@pytest.fixture
def _tiny_tiles(monkeypatch):
    monkeypatch.setattr(pads, "_LARGE_BYTES", 0)
    monkeypatch.setattr(tiles, "TILE_CELLS", 200)
    monkeypatch.setattr(steps, "MEDIAN_BYTES", 100)


@pytest.mark.usefixtures("_tiny_tiles")
@pytest.mark.parametrize(
    ("dtype", "masked", "modes"),
    [
        (">i4", False, ALL_MODES),
        (">f8", False, ALL_MODES),
        ("i8", True, ALL_MODES),
        ("m8[s]", False, [name for name in ALL_MODES if name != "linear_ramp"]),
    ],
)
def test_tiles_give_what_the_whole_does(dtype, masked, modes):
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        shape, arguments, options = random_call(rng, modes, (1, 2, 5, 9, 20))
        array = random_values(rng, shape, dtype, masked)
        expected = ndpad.pad(array, *arguments, **options)
        out = scattered(rng, np.full(expected.shape, 111, dtype))
        out = np.ma.array(out, mask=True, hard_mask=True) if masked else out
        assert ndpad.pad(like_a_file(array), *arguments, out=out, **options) is out
        assert_matches(out, expected, (seed, arguments, options), inexact=["mean"])


@pytest.mark.usefixtures("_tiny_tiles")
@pytest.mark.parametrize("dtype", [">f8", ">c16", "m8[s]"])
def test_long_medians_with_nan_and_masks(dtype):
    array = np.ma.array((np.arange(1200) % 97).reshape(400, 3).astype(dtype), mask=False)
    array[7, 0], array[:, 1] = np.array(np.nan).astype(dtype), np.ma.masked
    out = np.ma.array(np.zeros((401, 3), dtype))
    first = ndpad.pad(like_a_file(array), {0: (1, 0)}, "median", out=out)[0]
    assert np.isnan(first.data[0])
    assert first.mask.tolist() == [False, True, False]
    assert first[2] == ndpad.pad(array.data[:, 2], 1, "median")[0]


@pytest.mark.usefixtures("_tiny_tiles")
def test_nothing_is_written_before_an_error():
    out = np.full((52, 52), 9, ">u2")
    with pytest.raises(ValueError, match="cannot hold"):
        ndpad.pad(
            like_a_file(np.ones((50, 50), ">u2")), 1, "linear_ramp", end_values={1: -1}, out=out
        )
    assert (out == 9).all()


@pytest.mark.usefixtures("_tiny_tiles")
def test_a_function_writes_to_a_file():
    def label(line, widths, axis, options):
        line[: widths[0]] = line.sum() + axis

    out = like_a_file(np.full((4, 5), 9))
    ndpad.pad(np.ones((2, 3), int), 1, label, out=out)
    assert out.tolist() == [[7, 2, 2, 2, 0], [4, 1, 1, 1, 0], [4, 1, 1, 1, 0], [1, 0, 0, 0, 0]]


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_a_median_too_long_for_the_scratch(dtype):
    size = (16 << 20) // np.dtype(dtype).itemsize + 2
    array = np.random.default_rng(0).random((size, 2), np.float32).astype(dtype)
    array[-1, 1] = np.nan
    found = ndpad.pad(array, {0: (1, 0)}, "median")[0]
    assert found[0] == np.median(array[:, 0])
    assert np.isnan(found[1])


@pytest.mark.parametrize(
    ("dtype", "modes"), [("T", COPYING), ("O", [*COPYING, *ALL_MODES[-3:], "maximum"])]
)
def test_the_routes_without_kernels_take_every_option(dtype, modes):
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        shape, arguments, options = random_call(rng, modes)
        array = random_values(rng, shape, "i8")
        expected = ndpad.pad(array, *arguments, **options).astype(dtype)
        actual = ndpad.pad(array.astype(dtype), *arguments, **options)
        assert_matches(actual, expected, (seed, arguments, options))


def test_a_mask_follows_its_cells_with_every_option():
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        shape, arguments, options = random_call(rng, [*COPYING, "antisymmetric", "linear_ramp"])
        array = random_values(rng, shape, "f8", masked=True)
        expected = np.ma.masked_invalid(ndpad.pad(array.filled(np.nan), *arguments, **options))
        assert_matches(
            ndpad.pad(array, *arguments, **options), expected, (seed, arguments, options)
        )


def test_options_that_those_routes_refuse():
    masked = np.ma.array(np.ones((2, 2), "u1"), mask=[[0, 1], [0, 0]])
    with pytest.raises(TypeError, match="signed"):
        ndpad.pad(masked, 1, "antisymmetric")
    with pytest.raises(ValueError, match="one constant"):
        ndpad.pad(np.array(["a", "b"], "T"), 1, interior=1, constant_values=("x", "y"))
    with pytest.raises(ValueError, match="interior does not apply to a function"):
        ndpad.pad([1, 2], 1, print, interior=1)
    result = ndpad.pad(masked, {0: (1, 0)}, fill=(np.ma.masked, 4), channel_axis=1)
    assert result.tolist() == [[None, 4], [1, None], [1, 1]]


@pytest.mark.parametrize("dtype", ["?", "u8", "f2"])
def test_a_mask_on_one_line_leaves_the_others_as_they_were(dtype):
    array = np.ma.array(np.array([[1, 0, 2], [3, 0, 9]], dtype), mask=[[1, 0, 0], [0, 0, 0]])
    result = ndpad.pad(array, {1: 7}, "reflect", reflect_type="odd")
    assert result[1].tolist() == np.pad(array.data[1], 7, "reflect", reflect_type="odd").tolist()


def test_a_statistic_of_an_empty_border_of_objects():
    result = ndpad.pad(np.array([[1, 2]], object), 1, {0: "empty", 1: "maximum"})
    assert result[1].tolist() == [2, 1, 2, 2]


def test_a_cropped_border_is_never_built():
    far = (-(10**15), 10**15)
    assert ndpad.pad(np.array(["a", "b"], "T"), far, "wrap").tolist() == ["a", "b"]
    assert ndpad.pad(np.array([4, 2], object), far, "linear_ramp").tolist() == [2e-15, 0]
    odd = ndpad.pad(np.array([1, 2], object), far, "reflect", reflect_type="odd")
    assert odd.tolist() == [10**15 + 1, 10**15 + 2]
    spread = ndpad.pad(np.array(["a", "b"], "T"), (far[0], 0), interior=10**15)
    assert spread.tolist() == ["0", "b"]


@pytest.mark.parametrize("megabytes", [80, pytest.param(3000, marks=pytest.mark.slow)])
def test_files_in_bounded_memory(megabytes, tmp_path):
    run_python(ROOT / "tests/python/pad_files.py", tmp_path, str(megabytes))
