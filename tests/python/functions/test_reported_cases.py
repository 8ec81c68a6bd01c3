"""Faults that users reported in other padding functions. Each test names its report."""

import numpy as np
import pytest
from support import COPYING, MODES, assert_same

import ndpad

VALUES = {
    "pytorch#52205": ([1, 2, 3], (3, 0), "reflect", [2, 3, 2, 1, 2, 3]),
    "pytorch#57911": ([1, 2], (3, 3), "wrap", [2, 1, 2, 1, 2, 1, 2, 1]),
    "numpy#24436": ([0, 1, 2, 3], (5, 2), "wrap", [3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1]),
    "dask#6127 wrap": ([1, 2], (0, 3), "wrap", [1, 2, 1, 2, 1]),
    "dask#6127 mean": ([1, 2], 1, "mean", [2, 1, 2, 2]),
    "onnxruntime#16401": ([1.0, 1.2], (2, 0), "reflect", [1.0, 1.2, 1.0, 1.2]),
    "onnxruntime#11828": ([0, 1, 2, 3], (-3, 3), "reflect", [3, 2, 1, 0]),
    "pytorch#46240": ([1, 2, 3], (2, 2), "symmetric", [2, 1, 1, 2, 3, 3, 2]),
    "dask#477": ([1, 2, 3], (1, 1), {0: ("edge", "constant")}, [1, 1, 2, 3, 0]),
    "diffusers#2633, ace#735": (
        [[1, 2], [3, 4]],
        1,
        {0: "constant", 1: "wrap"},
        [[0, 0, 0, 0], [2, 1, 2, 1], [4, 3, 4, 3], [0, 0, 0, 0]],
    ),
}

# The shape, dtype, widths and mode of calls that failed, and must equal NumPy's.
CALLS = {
    "mlx#4221": ((0, 3), "f4", {1: (2, 1)}, "reflect"),
    "pytorch#165861": ((65536, 2), "f4", {-1: 1}, "reflect"),
    "pytorch#194922": ((1, 1, 4, 256, 256), "f4", {2: (2, 0)}, "constant"),
    "pytorch#29863": ((4, 3), "f4", {-1: 2}, "edge"),
    "pytorch#29863 rank 7": ((2,) * 7, "f4", {-1: 2, 1: 1}, "edge"),
    "pytorch#72521": ((2, 2, 3), "f4", {0: 1}, "reflect"),
    "pytorch#160866": ((2, 2, 2, 2), "f4", {-1: 1}, "wrap"),
    "opencv#13180": ((1, 256, 256, 3), "u1", {1: 1, 2: 1}, "constant"),
    "pytorch#40763 int64": ((1, 1, 2, 2), "i8", {2: 1, 3: 1}, "edge"),
    "pytorch#40763 uint8": ((1, 1, 2, 2), "u1", {2: 1, 3: 1}, "edge"),
    "tensorflow#14065": ((3, 3), "i8", {0: 1, 1: 1}, "wrap"),
    "numpy#29268": ((2, 3), "f8", {-1: (1, 2)}, "constant"),
}
LARGE_CALLS = {
    "pytorch#49601": ((100_000, 1000), "f4", {-1: 3}, "edge"),
    "pytorch#135519": ((16, 3, 8, 320, 480), "f2", {2: 3, 3: 3, 4: 3}, "edge"),
    "pytorch#147118": ((256, 256, 256, 256), "u1", {2: 1, 3: 1}, "reflect"),
    "tensorflow#91027": ((500, 500, 5000), "u1", {0: 100, 1: 100}, "reflect"),
    "one axis past 2^32": ((2**32 + 5,), "u1", {0: (3, 2**20)}, "wrap"),
}


@pytest.mark.parametrize("report", VALUES)
def test_values(report):
    *arguments, expected = VALUES[report]
    assert_same(ndpad.pad(*arguments), np.array(expected))


@pytest.mark.parametrize(
    "report", [*CALLS, *(pytest.param(name, marks=pytest.mark.slow) for name in LARGE_CALLS)]
)
def test_calls(report):
    shape, dtype, widths, mode = (CALLS | LARGE_CALLS)[report]
    array = np.resize((np.arange(100_003) % 251).astype(dtype), shape)
    pairs = np.zeros((len(shape), 2), int)
    for axis, width in widths.items():
        pairs[axis] = width
    assert np.array_equal(ndpad.pad(array, widths, mode), np.pad(array, pairs, mode))


@pytest.mark.parametrize("mode", MODES[1:])
def test_mlx_4221_an_empty_axis_cannot_be_extended(mode):
    with pytest.raises(ValueError, match=f"cannot extend axis 0 in mode '{mode}'"):
        ndpad.pad(np.zeros(0, "f4"), 2, mode)


def test_pytorch_31734_zero_widths_give_new_memory():
    array = np.ones((3, 10), "f4")
    assert not np.shares_memory(ndpad.pad(array, 0), array)


def test_pytorch_169741_widths_near_the_limit():
    with pytest.raises(ValueError, match="overflow"):
        ndpad.pad(np.ones((1, 3, 10, 10), "f4"), {2: 2**63 - 1, 3: 2**63 - 1}, "edge")


def test_pytorch_170798_a_fill_does_not_pass_through_double():
    assert ndpad.pad([0], (0, 1), constant_values=2**53 + 1).tolist() == [0, 9007199254740993]


def test_numpy_15606_a_fractional_fill():
    assert ndpad.numpy.pad([1], (1, 0), constant_values=4.5).tolist() == [4, 1]
    with pytest.raises(ValueError, match=r"4\.5"):
        ndpad.pad([1], (1, 0), constant_values=4.5)


def test_numpy_8881_the_mask_is_padded():
    array = np.ma.array(np.arange(5), mask=[1, 1, 0, 0, 0])
    assert ndpad.pad(array, 1, "edge").tolist() == [None, None, None, 2, 3, 4, 4]


@pytest.mark.parametrize("mode", MODES)
def test_pytorch_71078_cropping_to_nothing(mode):
    assert ndpad.pad(np.ones((1, 1, 3, 3), "f4"), {2: 1, 3: (-1, -2)}, mode).shape == (1, 1, 5, 0)


@pytest.mark.parametrize("mode", COPYING)
def test_pytorch_96738_channels_last_is_kept(mode):
    array = np.ones((3, 5, 6, 4), "f4").transpose(0, 3, 1, 2)
    result = ndpad.pad(array, {2: (3, 4), 3: (1, 2)}, mode)
    assert result.shape == (3, 4, 12, 9)
    assert result.transpose(0, 2, 3, 1).flags.c_contiguous


def test_scikit_image_7986_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="nearest") as error:
        ndpad.pad([1], 1, "nearest")
    assert all(mode in str(error.value) for mode in MODES)
