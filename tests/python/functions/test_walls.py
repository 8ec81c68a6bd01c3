"""The modes dirichlet and neumann."""

from fractions import Fraction

import dask.array as da
import ml_dtypes
import numpy as np
import pytest
import torch
from numpy_lowering import lowered
from support import assert_same, scattered

import ndpad
from ndpad._core import Rules

WALLS = ["dirichlet", "neumann"]


def by_slices(array, axis, widths, modes, values):
    """The two formulas, for widths up to the axis's size."""
    lines = np.moveaxis(array, axis, -1)
    borders = []
    for mirror, width, mode, value in zip(
        (lines, lines[..., ::-1]), widths, modes, values, strict=True
    ):
        mirror, value = mirror[..., :width], np.array([value], array.dtype)
        distances = np.arange(1, 2 * width, 2).astype(array.dtype)
        borders.append(
            value + value - mirror if mode == "dirichlet" else mirror + value * distances
        )
    return np.moveaxis(np.concatenate([borders[0][..., ::-1], lines, borders[1]], -1), -1, axis)


@pytest.mark.parametrize("dtype", [*"bBhHiIqQefdgFDG", ml_dtypes.bfloat16, ">f4", "O", "m8[s]"])
def test_pad_and_fill_halo_follow_the_formulas(dtype):
    rng = np.random.default_rng(0)
    for _ in range(20):
        shape = rng.choice([1, 2, 5, 40], rng.integers(1, 4))
        array = rng.integers(20, size=shape).astype(dtype)
        widths = [rng.integers(min(size, 3) + 1, size=2).tolist() for size in shape]
        modes = {axis: tuple(rng.choice(WALLS, 2).tolist()) for axis in range(len(shape))}
        values = rng.integers(5, size=(len(shape), 2)).astype(dtype)
        if array.dtype.kind == "c":
            array, values = array * (1 - 2j), values * (2 + 1j)
        expected, numbers = (x.view("i8") if x.dtype.kind == "m" else x for x in (array, values))
        for axis, pair in enumerate(widths):
            expected = by_slices(expected, axis, pair, modes[axis], numbers[axis])
        expected = expected.astype(dtype)
        actual = ndpad.pad(scattered(rng, array), widths, modes, boundary_values=values)
        np.testing.assert_array_equal(actual, expected, strict=True)
        grid = ndpad.pad(array, widths, "edge")
        ndpad.fill_halo(grid, widths, modes, boundary_values=values)
        np.testing.assert_array_equal(grid, expected, strict=True)


def in_chunks(array, *arguments, **options):
    chunked = da.from_array(array, chunks=2)
    return ndpad.pad(chunked, *arguments, **options).compute(scheduler="sync")


def as_objects(array, *arguments, **options):
    return ndpad.pad(array.astype(object), *arguments, **options).astype(array.dtype)


def in_the_lowering(array, widths, mode, **options):
    return lowered("pad", array, widths, mode, options, symbolic="sizes and widths")


@pytest.mark.parametrize("pad", [ndpad.pad, in_chunks, as_objects, in_the_lowering])
@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("dtype", ["i4", "f8"])
def test_a_straight_line_continues_at_any_width(pad, size, dtype):
    def line(before, after):
        return (7 + 6 * np.arange(-before, size + after)).astype(dtype)

    ends = {"dirichlet": (4, 4 + 6 * size), "neumann": (-6, 6), "edge": (0, 0)}
    for first, second, widths in [
        ("dirichlet", "dirichlet", (17, 18)),
        ("neumann", "neumann", (18, 17)),
        ("dirichlet", "neumann", (1, 1)),
        ("neumann", "dirichlet", (12, 13)),
        ("dirichlet", "edge", (30, -size - 9)),
        ("edge", "neumann", (-size - 9, 30)),
    ]:
        values = ends[first][0], ends[second][1]
        actual = pad(line(0, 0), widths, {0: (first, second)}, boundary_values=values)
        assert_same(actual, line(*widths))


def test_the_default_is_zero():
    array = np.random.default_rng(0).normal(size=(4, 5))
    assert_same(ndpad.pad(array, 3, " Dirichlet"), ndpad.pad(array, 3, "antisymmetric"))
    assert_same(ndpad.pad(array, 12, "neumann"), ndpad.pad(array, 12, "symmetric"))


def test_halves_are_rounded_once():
    array = np.array([60000], np.float16)
    assert ndpad.pad(array, 1, "dirichlet", boundary_values=40000).tolist()[0] == 20000


def test_objects_keep_their_arithmetic():
    padded = ndpad.pad([Fraction(1, 3)], 1, "neumann", boundary_values=Fraction(1, 7))
    assert padded.tolist() == [Fraction(10, 21), Fraction(1, 3), Fraction(10, 21)]


def test_a_cell_is_masked_if_one_that_it_reads_is():
    array = np.ma.array([1.0, 2.0, 3.0], mask=[True, False, False])
    near = [None, 2, 3, -1, 0, None]
    assert ndpad.pad(array, (0, 5), "dirichlet", boundary_values=1).tolist() == [*near, None, None]
    assert ndpad.pad(array, (0, 5), "neumann").tolist()[3:] == [3, 2, None, None, 2]


@pytest.mark.parametrize("mode", WALLS)
def test_derivatives_leave_the_values_out(mode):
    def pad(tensor):
        return ndpad.pad(tensor, ((1, 7), (5, -1)), mode, boundary_values=(2.5, -1))

    tensor = torch.arange(6.0, dtype=torch.float64).reshape(3, 2).requires_grad_()
    assert torch.autograd.gradcheck(pad, tensor, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(pad, tensor, fast_mode=True)


def test_dask_tells_the_values_apart():
    array = da.ones(4, chunks=2)
    assert len({ndpad.pad(array, 1, "neumann", boundary_values=v).name for v in (1, 1.0, 2)}) == 2


def test_the_stored_text():
    rules = Rules.from_text("dirichlet=0000803f neumann", ("float32", 4))
    assert rules.text == "dirichlet=0000803f neumann"
    padded = torch.ops.ndpad.pad(torch.tensor([3.0, 5.0]), [1, 1], rules.text, "K")
    assert padded.tolist() == [-1, 3, 5, 5]


@pytest.mark.parametrize(
    ("array", "mode", "options", "error", "message"),
    [
        ([1, 2], "dirichlet", {"boundary_values": 0.5}, ValueError, "int64 cannot hold.* 0.5"),
        (np.ones(2, "u1"), "neumann", {"boundary_values": -1}, ValueError, "uint8 cannot hold"),
        ([1.0], "neumann", {"boundary_values": 1j}, ValueError, "float64 cannot hold"),
        ([1.0], "dirichlet", {"boundary_values": (1, 2, 3)}, ValueError, "boundary_values"),
        ([1.0], "dirichlet", {"constant_values": 1}, ValueError, "does not apply"),
        ([1.0], "edge", {"boundary_values": 1}, ValueError, "does not apply"),
        ([], "neumann", {}, ValueError, "because it is empty"),
        ([True], "dirichlet", {}, TypeError, "adds numbers"),
        (["a"], "neumann", {}, TypeError, "adds numbers"),
        (np.zeros(2, "M8[s]"), "dirichlet", {}, TypeError, "cannot compute"),
    ],
)
def test_refusals(array, mode, options, error, message):
    with pytest.raises(error, match=f"^pad: .*{message}"):
        ndpad.pad(array, 1, mode, **options)
