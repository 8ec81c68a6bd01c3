"""Inputs and comparisons that several test files use."""

import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

ROOT = Path(__file__).parents[2]
COPYING = ["constant", "edge", "reflect", "symmetric", "wrap"]
STATISTICS = ["maximum", "minimum", "mean", "median"]
MODES = [*COPYING, "linear_ramp", *STATISTICS]
NUMBERS = [np.dtype(code) for code in "?bBhHiIqQefdgFDG"] + [np.dtype(ml_dtypes.bfloat16)]


def random_array(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        # 64-bit values stay where float64 holds their sums and ramps without leaving the range.
        bits = 1 if dtype.kind == "b" else min(8 * dtype.itemsize, rng.choice([3, 40]))
        low = -(2 ** (int(bits) - 1)) if dtype.kind == "i" else 0
        return rng.integers(low, low + 2 ** int(bits), shape).astype(dtype)
    values = rng.normal(size=shape) * 20
    if dtype.kind == "c":
        values = values.round() + 1j * rng.normal(size=shape)
    return np.asarray(values).astype(dtype)


def scattered(rng, array):
    """The same values, in a random layout: permuted, stepped, reversed or unaligned."""
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, 1, -1, 2, -2], array.ndim)
    shape = [array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    memory = np.zeros(int(np.prod(shape)) * array.itemsize + 1, np.uint8)
    base = np.ndarray(shape, array.dtype, memory, offset=rng.integers(2))
    view = base[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = array
    return view


@st.composite
def arrays(draw, dtypes=NUMBERS, sizes=(1, 2, 3, 4, 5, 8, 9, 17, 40)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.lists(st.sampled_from(sizes), min_size=1, max_size=3))
    array = random_array(rng, shape, draw(st.sampled_from(dtypes)))
    return scattered(rng, array) if draw(st.booleans()) else array


def pairs(rank, low, high):
    side = st.integers(low, high)
    return st.lists(st.tuples(side, side), min_size=rank, max_size=rank)


def assert_same(actual, expected):
    """Equal in type, shape and every bit. The unused bytes of a long double are left out."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.dtype.char in "gG":
        np.testing.assert_array_equal(actual, expected)
    elif actual.dtype.hasobject:
        assert list(map(str, actual.flat)) == list(map(str, expected.flat))
    else:
        assert actual.tobytes() == expected.tobytes(), f"{actual!r} != {expected!r}"


def assert_close(actual, expected, roundings):
    """Within so many roundings of the largest value."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    unit = float(ml_dtypes.finfo(actual.dtype).eps)
    actual, expected = actual.astype(np.clongdouble), expected.astype(np.clongdouble)
    assert np.abs(actual - expected).max() <= roundings * unit * np.abs(expected).max()


def run_python(*arguments, **environment):
    paths = os.pathsep.join([str(ROOT / "python"), str(ROOT / "tests/python")])
    done = subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "PYTHONPATH": paths, **environment},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
