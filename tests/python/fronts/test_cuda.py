"""PyTorch's and CuPy's arrays on a GPU. The CPU's results are the reference."""

import importlib
from functools import partial

import numpy as np
import pytest
import torch
from support import MODES
from window_cases import random_case

import ndpad
import ndpad.torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
WIDTHS = ((0, 1), (9, -1), (2, 3))


@pytest.fixture(params=["torch", "cupy"])
def move(request):
    """To the GPU and back, with the order of axes kept."""
    assert ndpad.info()["cuda_built"]
    if request.param == "torch":
        return lambda x: torch.from_numpy(x).cuda(), lambda x: x.cpu().numpy()
    cupy = importlib.import_module("cupy")
    return lambda x: cupy.from_dlpack(torch.from_numpy(x).cuda()), cupy.asnumpy


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "complex64"])
def test_values_and_gradients(move, mode, dtype):
    there, back = move
    rng = np.random.default_rng(0)
    array = rng.integers(0, 9, (33, 4, 7)).astype(dtype).transpose(1, 2, 0)
    result, expected = (
        ndpad.pad(there(array)[:, 1:], WIDTHS, mode),
        ndpad.pad(array[:, 1:], WIDTHS, mode),
    )
    assert type(result) is type(there(array))
    np.testing.assert_allclose(back(result), expected, rtol=1e-3 if mode == "mean" else 0)
    if dtype.startswith("float"):
        grad = rng.integers(0, 9, ndpad.pad(array, WIDTHS, mode).shape).astype(dtype)
        result = ndpad.pad_vjp(there(array), there(grad), WIDTHS, mode)
        np.testing.assert_allclose(
            back(result), ndpad.pad_vjp(array, grad, WIDTHS, mode), rtol=2e-3
        )


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "complex64"])
def test_windows_and_their_sums(move, dtype):
    there, back = move
    for rng in map(np.random.default_rng, range(50)):
        case = random_case(rng)
        array = rng.integers(0, 9, case.shape).astype(dtype)
        starts = there(case.starts) if rng.random() < 0.5 else case.starts
        cut = partial(ndpad.windows, size=case.size, mode=case.mode, return_mask=True, **case.where)
        (cells, mask), expected = cut(there(array), starts), cut(array, case.starts)
        np.testing.assert_equal((back(cells), back(mask)), expected)
        weights = rng.integers(0, 3, case.size, np.uint8)
        add = partial(ndpad.add_windows, mode=case.mode, weights=weights, **case.where)
        sums = back(add(there(array), cells, starts))
        np.testing.assert_equal(sums, add(array, expected[0], case.starts))
    assert back(ndpad.shift(there(np.arange(3)), there(np.array(1)), "wrap")).tolist() == [2, 0, 1]


def test_out_and_empty_arrays(move):
    there, back = move
    out = there(np.zeros(8, "f"))[::2]
    assert ndpad.pad(there(np.float32([1, 2])), 1, "wrap", out=out) is out
    assert back(out).tolist() == [2, 1, 2, 1]
    assert back(ndpad.pad(there(np.zeros(0, "f")), 1, constant_values=3)).tolist() == [3, 3]
    assert ndpad.pad(there(np.zeros((0, 3), "f")), {1: 1}, "edge").shape == (0, 5)
    with pytest.raises(TypeError, match="out is a ndarray"):
        ndpad.pad(there(np.float32([1, 2])), 1, out=np.zeros(4, "f"))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16"])
def test_tiles_are_blended_where_the_function_returns_them(move, dtype):
    there, back = move
    array = np.random.default_rng(0).integers(0, 200, (2, 30, 41)).astype(dtype)
    call = {"size": (16, 16), "overlap": 5, "halo": 2, "batch_size": 4}
    np.testing.assert_array_equal(back(ndpad.map_tiles(lambda x: x, there(array), **call)), array)
    out = ndpad.map_tiles(there, array, **call, out=np.zeros(array.shape))
    np.testing.assert_array_equal(out, array)


def test_pytorchs_current_stream():
    tensor = torch.zeros(1000, device="cuda")
    ndpad.pad(tensor, 1, "edge")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        assert ndpad.pad(tensor.fill_(1), 1, "edge").min() == 1


def test_cupys_current_stream():
    cupy = importlib.import_module("cupy")
    array = cupy.zeros(1000)
    array.fill(0)
    ndpad.pad(array, 1, "edge")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(10**8)
        array.fill(1)
        assert ndpad.pad(array, 1, "edge").min() == 1


@pytest.mark.parametrize("mode", ["reflect", "mean"])
def test_graph_capture(mode):
    tensor, graph = torch.zeros(5, 7, 9, device="cuda"), torch.cuda.CUDAGraph()

    def work():
        return ndpad.pad_adjoint(ndpad.pad(tensor, WIDTHS, mode), WIDTHS, mode)

    work()
    with torch.cuda.graph(graph):
        result = work()
    tensor.normal_()
    graph.replay()
    assert torch.equal(result, work())


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_the_arrays_device_is_used():
    result = ndpad.pad(torch.ones(3, device="cuda:1"), 1, "edge")
    assert (result.device.index, torch.cuda.current_device(), result.sum()) == (1, 0, 5)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_the_drop_in(mode, layout):
    tensor = torch.randn(8, 3, 20, 20, device="cuda").to(memory_format=layout).requires_grad_()
    result, expected = (
        pad(tensor, (3,) * 4, mode) for pad in (ndpad.torch.pad, torch.nn.functional.pad)
    )
    torch.testing.assert_close(result, expected, rtol=0, atol=0, check_stride=True)
    grad = torch.randn_like(result)
    first, second, theirs = (
        torch.autograd.grad(each, tensor, grad, retain_graph=True)[0]
        for each in (result, result, expected)
    )
    assert torch.equal(first, second)
    torch.testing.assert_close(first, theirs)


@pytest.mark.parametrize("mode", ["constant", "reflect", "maximum"])
def test_stack_and_concatenate(move, mode):
    there, back = move
    arrays = [np.arange(3 * size, dtype="f").reshape(3, size) for size in (5, 2, 9)]
    moved, options = [there(each) for each in arrays], {"mode": mode, "return_mask": True}
    for found, expected in zip(*(ndpad.stack(x, **options) for x in (moved, arrays)), strict=True):
        np.testing.assert_array_equal(back(found), expected)
    found, expected = (ndpad.concatenate(x, 1, (2, 1), mode) for x in (moved, arrays))
    np.testing.assert_array_equal(back(found), expected)


@pytest.mark.parametrize("mode", [*MODES, "antisymmetric", {0: "empty", 1: "wrap"}])
def test_fill_halo(move, mode):
    there, back = move
    array = np.random.default_rng(0).integers(0, 9, (40, 70)).astype("f")
    for _ in range(2):  # The second call is remembered.
        result = back(ndpad.fill_halo(there(array), (2, 3), mode))
        np.testing.assert_allclose(result, ndpad.fill_halo(array.copy(), (2, 3), mode), rtol=1e-6)
