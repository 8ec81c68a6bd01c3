"""Pads one file into another in each mode, while the process may allocate only 64 MiB more.

Usage: pad_files.py FOLDER MEGABYTES. Linux leaves shared mappings of files out of RLIMIT_DATA.
"""

import re
import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import ndpad

ODD = {"reflect_type": "odd"}
# The dtype, the rows (None for one line), the widths of each axis, the mode and its options.
CASES = [
    ("<f8", None, (3, 5), "median", {}),
    ("<f8", None, (-3, 5), "mean", {}),
    ("<f8", 1000, (-3, 5), "linear_ramp", {}),
    ("<f8", 1000, (5, -3), "symmetric", ODD),
    ("<f8", 1000, (5, -3), "wrap", {}),
    (">f8", None, (-3, 5), "median", {}),
    (">f8", 1000, (3, 5), "median", {}),
    (">f8", 2, (0, 1), "minimum", {}),
    (">f8", 1000, (3, 5), "antisymmetric", {}),
    (">f8", 1000, (3, 5), "pole", {"lon_axis": 1}),
    ("<M8[s]", 1000, (3, 5), "maximum", {}),
]


@contextmanager
def little_memory():
    ndpad.empty_cache()
    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (used + (64 << 20), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


def main(folder, cells):
    ndpad.set_num_threads(2)
    source = np.memmap(folder / "source", "u1", "w+", shape=8 * cells)
    target = np.memmap(folder / "target", "u1", "w+", shape=13 * cells)
    with little_memory(), pytest.raises(MemoryError):
        ndpad.pad(source, 1)
    numbers = np.random.default_rng(0).integers(10**6, size=100_003)
    for dtype, rows, widths, mode, options in CASES:
        array = np.memmap(folder / "source", dtype, "r+", shape=cells)
        ndpad.pad(numbers.astype(dtype), (0, cells - len(numbers)), "wrap", out=array)
        array = array if rows is None else array.reshape(rows, -1)
        shape = [size + sum(widths) for size in array.shape]
        out = target[: 8 * np.prod(shape)].view(dtype).reshape(shape)
        with little_memory():
            ndpad.pad(array, widths, mode, out=out, **options)
        # Sums of these whole numbers are exact in any order.
        assert np.array_equal(out, ndpad.pad(array, widths, mode, **options)), (dtype, mode)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), int(sys.argv[2]) * 10**6 // 8)
    finally:
        for name in ("source", "target"):
            Path(sys.argv[1], name).unlink(missing_ok=True)
