"""An input and an ``out`` that map the same bytes at different addresses."""

import mmap
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
import torch

import ndpad

CELLS = 3 << 20
VALUES = np.arange(CELLS, dtype="f4")
CALLS = {
    "pad": (1000, 1002, lambda x, out: ndpad.pad(x, 1, "reflect", out=out)),
    "pad_to": (1000, 1024, lambda x, out: ndpad.pad_to(x, 1024, align="end", out=out)),
    "pad_adjoint": (1002, 1000, lambda x, out: ndpad.pad_adjoint(x, 1, "edge", out=out)),
    "pad_vjp": (1000, 1000, lambda x, out: ndpad.pad_vjp(x, x * 2, (1, -1), "maximum", out=out)),
    "stack": (1000, 2000, lambda x, out: ndpad.stack([x * 2, x[1:]], out=out.reshape(2, -1))),
    "concatenate": (1000, 2002, lambda x, out: ndpad.concatenate([x * 2, x], 0, 1, out=out)),
}


@pytest.fixture
def path(tmp_path):
    VALUES.tofile(tmp_path / "file")
    return tmp_path / "file"


def mapped(path, first, cells, mode="r+", dtype="f4"):
    return np.memmap(path, dtype, mode, 4 * first, (cells,))


def assert_refused(path, call):
    with pytest.raises(ValueError, match="out may overlap the input"):
        call()
    assert np.array_equal(np.fromfile(path, "f4"), VALUES)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("wrap", [np.asanyarray, np.asarray], ids=["memmap", "view"])
def test_each_function_refuses_overlap_and_takes_disjoint_parts(path, name, wrap):
    cells, written, call = CALLS[name]
    array = wrap(mapped(path, 5000, cells))
    for first in 5000, 5000 + cells - 1, 5000 - written + 2:
        assert_refused(path, lambda: call(array, wrap(mapped(path, first, written))))  # noqa: B023
    expected = call(VALUES[5000 : 5000 + cells], np.empty(written, "f4")).ravel()
    for first in 5000 + cells, 5000 - written:
        call(array, wrap(mapped(path, first, written)))
        assert np.array_equal(mapped(path, first, written), expected)


def test_other_ways_to_the_same_file(path):
    link = path.with_name("link")
    link.hardlink_to(path)
    with path.open("r+b") as file:
        plain = np.frombuffer(mmap.mmap(file.fileno(), 0), "f4")[:100]
    out = mapped(path, 0, 102)
    for array in mapped(link, 0, 100), mapped(path, 0, 100, "r"), mapped(path, 0, 100, "c"), plain:
        assert_refused(path, lambda: ndpad.pad(array[::-1], 1, out=out))  # noqa: B023
    tensor = torch.from_file(str(path), shared=True, size=102, dtype=torch.float32)
    assert_refused(path, lambda: ndpad.concatenate([torch.from_numpy(plain)], 0, 1, out=tensor))
    link.unlink()
    path.unlink()
    with pytest.raises(ValueError, match="overlap"):
        ndpad.pad(plain, 1, out=out)


def test_shared_memory():
    first = SharedMemory(create=True, size=4096)
    second = SharedMemory(first.name)
    first.unlink()
    array, out = (np.ndarray(1024, "f4", each.buf) for each in (first, second))
    array[:] = VALUES[:1024]
    with pytest.raises(ValueError, match="overlap"):
        ndpad.pad(array[:100], 1, out=out[:102])
    ndpad.pad(array[:100], 1, out=out[100:202])
    assert np.array_equal(array[:202], [*VALUES[:100], 0, *VALUES[:100], 0])


def test_what_does_not_reach_the_input_is_taken(path):
    other = path.with_name("other")
    VALUES.tofile(other)
    for out in mapped(other, 0, 102), mapped(path, 0, 102, "c"):
        ndpad.pad(mapped(path, 0, 100), 1, out=out)
        assert np.array_equal(out, np.pad(VALUES[:100], 1))
    left, right = (mapped(path, 0, 1000).reshape(10, 100) for _ in range(2))
    ndpad.pad(left[:, :40], {1: 2}, "edge", out=right[:, 50:94])
    assert np.array_equal(left[:, 50:94], np.pad(left[:, :40], ((0, 0), (2, 2)), "edge"))


def test_the_routes_around_the_kernels(path):
    cells = CELLS - 2
    array, out = mapped(path, 0, cells), mapped(path, 0, CELLS)
    swapped, swapped_out = (each.view(">f4") for each in (array, out))
    masked, masked_out = np.ma.masked_equal(array, 7, copy=False), np.ma.MaskedArray(out)
    assert_refused(path, lambda: ndpad.pad(swapped, 1, "maximum", out=swapped_out))
    assert_refused(path, lambda: ndpad.pad(masked, 1, "mean", out=masked_out))
    assert_refused(path, lambda: ndpad.pad(array, (-1, 3), "median", out=out))
    assert_refused(path, lambda: ndpad.pad(array, 1, lambda *arguments: None, out=out))


def test_masks_in_one_file(path):
    array = np.ma.MaskedArray(np.ones(100), mapped(path, 0, 100, dtype=bool))
    out = np.ma.MaskedArray(np.ones(102), mapped(path, 0, 102, dtype=bool))
    assert_refused(path, lambda: ndpad.pad(array, 1, "edge", out=out))


@pytest.mark.parametrize("name", CALLS)
def test_tensors(path, name):
    cells, written, call = CALLS[name]
    array = torch.from_numpy(mapped(path, 0, cells))
    whole = torch.from_file(str(path), shared=True, size=CELLS, dtype=torch.float32)
    for out in whole[:written], torch.from_numpy(mapped(path, 0, written)):
        assert_refused(path, lambda: call(array, out))  # noqa: B023
    expected = call(array.clone(), torch.empty(written))
    assert torch.equal(call(array, whole[cells : cells + written]), expected)


def test_a_tensor_that_was_moved_to_shared_memory():
    out = torch.zeros(102).share_memory_()
    descriptor, size = out.untyped_storage()._share_fd_cpu_()
    whole = torch.frombuffer(mmap.mmap(descriptor, 0), dtype=torch.float32)
    with pytest.raises(ValueError, match="overlap"):
        ndpad.pad(whole[: size // 4 - 2], 1, out=out)
