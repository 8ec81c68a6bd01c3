"""``ndpad.tile_starts``, and the tilings that went wrong in other libraries."""

from itertools import product

import numpy as np
import pytest
from support import assert_same

import ndpad


def line(length, size, overlap=0, last="pad"):
    return ndpad.tile_starts((length,), (size,), overlap, last=last)[:, 0].tolist()


def test_each_way_to_end():
    assert line(11, 4, 1) == [0, 3, 6, 9]
    assert line(11, 4, 1, "back") == [0, 3, 6, 7]
    assert line(11, 4, 1, "spread") == [0, 2, 5, 7]
    assert line(110, 64, 0.5, "spread") == [0, 23, 46]
    assert line(10, 4, 0.99) == list(range(7))
    assert [line(3, 8, 0, last) for last in ("pad", "back", "spread")] == [[0], [-2], [-2]]


@pytest.mark.parametrize("last", ["pad", "back", "spread"])
def test_the_fewest_tiles_cover_every_cell(last):
    for length, size, overlap in product(range(1, 24), range(1, 8), range(7)):
        if overlap < size:
            starts = line(length, size, overlap, last)
            assert starts[0] <= 0
            assert starts[-1] + size >= length
            assert all(0 < step <= size - overlap for step in np.diff(starts))
            assert len(starts) == 1 or (len(starts) - 2) * (size - overlap) + size < length
            assert last == "pad" or length < size or starts[-1] + size == length


def test_axes_go_in_c_order_and_each_has_its_overlap():
    starts = ndpad.tile_starts((9, 5, 6), np.array([3, 4]), [1, 0.5])
    assert_same(starts, np.array([[0, 0], [0, 2], [2, 0], [2, 2]], np.int64))
    assert ndpad.tile_starts((4, 0), (2, 2)).shape == (0, 2)
    assert ndpad.tile_starts(5, 2, last=" Back").tolist() == [[0], [2], [3]]
    assert line(2**60 + 1, 2**59, 0, "spread")[-1] == 2**59 + 1


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (((8, 8), 4), ValueError, r"write \(4,\) for the last one, or \(4, 4\)"),
        (((8,), (4, 4)), ValueError, "size has 2 values"),
        (((8,), ()), ValueError, "no axes"),
        (((8,), 0), ValueError, "size has 0, but it must be from 1"),
        (((8,), 2.0), TypeError, "size has 2.0, but it must be an integer"),
        (((-1,), 2), ValueError, "shape has -1"),
        (((8,), 4, 4), ValueError, "overlap has 4, but it must be below the size, 4"),
        (((8,), 4, -1), ValueError, "overlap has -1"),
        (((8,), 4, 1.0), ValueError, "give cells as an integer"),
        (((8,), 4, float("nan")), ValueError, "overlap has nan"),
        (((8,), 4, "1"), TypeError, "overlap has '1'"),
        (((8, 8), (4, 4), (1, 1, 1)), ValueError, "overlap has 3 values"),
        (((2**70,), 4), ValueError, "shape has"),
        (((2**60,), 1), MemoryError, ""),
        (((10**6,) * 3, (1, 1, 1)), MemoryError, ""),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=f"^tile_starts: .*{message}"):
        ndpad.tile_starts(*arguments)


def test_a_last_tile_that_is_not_full_is_kept():
    """kornia#2655"""
    array = np.arange(1, 6)
    starts = ndpad.tile_starts(array.shape, 2)
    tiles = ndpad.windows(array, starts, 2)
    assert tiles.tolist() == [[1, 2], [3, 4], [5, 0]]
    assert_same(ndpad.add_windows(np.zeros_like(array), tiles, starts), array)
    assert_same(ndpad.map_tiles(lambda x: x, array, 2, mode="constant"), array)


def test_a_photograph_that_the_step_does_not_divide():
    """patchify.py#7"""
    photo = np.random.default_rng(0).integers(0, 256, (844, 1280), np.uint8)
    starts = ndpad.tile_starts(photo.shape, (256, 256), 128)
    assert [len(set(column)) for column in starts.T] == [6, 9]
    assert len(starts) == 54
    assert_same(ndpad.map_tiles(lambda x: x, photo, (256, 256), overlap=128), photo)


def test_a_window_that_is_larger_than_the_image():
    """vision#3297"""
    image = np.array([[1, 2], [3, 4]])
    (start,) = ndpad.tile_starts(image.shape, (4, 4), last="back")
    assert_same(ndpad.windows(image, start, (4, 4)), np.pad(image, 1))


def test_a_frame_that_is_longer_than_the_signal():
    """librosa#385"""
    signal = np.array([1, 2, 3, 99])[:3]
    assert ndpad.windows(signal, ndpad.tile_starts((3,), 4, 2), 4).tolist() == [[1, 2, 3, 0]]
