"""Computed borders on many short axes, whose lines are packed, and ramps of one cell."""

import numpy as np
import pytest

import ndpad


def assert_equals_numpy(array, widths, mode, **options):
    with np.errstate(all="ignore"):
        expected = np.pad(array, widths, mode, **options)
    actual = ndpad.pad(array, widths, mode, **options)
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert (np.signbit(actual) == np.signbit(expected))[actual == actual].all()


@pytest.mark.parametrize("dtype", "Bhiqefd")
@pytest.mark.parametrize("mode", ["linear_ramp", "symmetric", "maximum"])
def test_many_short_axes_equal_numpy(dtype, mode):
    rng = np.random.default_rng(0)
    options = {"linear_ramp": {"end_values": (7, 0)}, "symmetric": {"reflect_type": "odd"}}
    for _ in range(8):
        shape = [*rng.integers(2, 7, 3), rng.choice([1, 3, 19, 45])]
        array = rng.uniform(0, 100, shape).astype(dtype).transpose(rng.permutation(4))
        most = array.shape if mode == "symmetric" else rng.permutation([2, 3, 5, 40])
        widths = [rng.integers(size + 1, size=2).tolist() for size in most]
        assert_equals_numpy(array, widths, mode, **options.get(mode, {}))


@pytest.mark.parametrize("bits", range(44, 63, 2))
def test_ramps_of_large_integers(bits):
    array = np.random.default_rng(0).integers(-(1 << bits), 1 << bits, (3, 50))
    for end in (0, -(1 << bits) + 1):
        assert_equals_numpy(array, (2, 9), "linear_ramp", end_values=end)


def test_ramps_from_each_float16():
    array = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    for end in (0.0, 1e-7, -0.1, 60000.0):
        assert_equals_numpy(array[None], [(3, 5), (0, 0)], "linear_ramp", end_values=end)
    assert_equals_numpy(array[::7, None], [(0, 0), (35, 9)], "linear_ramp", end_values=0.3)


@pytest.mark.parametrize("dtype", "efd")
@pytest.mark.parametrize("end", [0.0, -0.0, 0.1, -60000.0])
def test_a_ramp_of_one_cell_still_follows_its_edge(dtype, end):
    for edge in (1, -np.inf, np.nan, np.finfo(dtype).max):
        array = np.random.default_rng(0).uniform(-9, 9, (7, 8, 9)).astype(dtype)
        array[-1, -1, -1] = edge
        for widths in (1, [(1, 3), (2, 1), (0, 1)]):
            assert_equals_numpy(array, widths, "linear_ramp", end_values=end)
