"""``ndpad.map_tiles`` on the arrays of PyTorch, JAX and MLX."""

from operator import methodcaller

import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from tile_cases import plain_map, random_tiling, uneven

import ndpad
from ndpad._tiling import blender

IMAGE = np.random.default_rng(0).normal(size=(2, 6, 7)).astype(np.float32)
CALL = {"size": (4, 4), "overlap": 1, "halo": 1, "batch_size": 3}
CONVERTERS = {"torch": torch.tensor, "jax": jnp.asarray, "mlx": mx.array}


@pytest.fixture(params=CONVERTERS)
def convert(request):
    return CONVERTERS[request.param]


@pytest.fixture
def _single_tiles(monkeypatch):
    monkeypatch.setattr(blender, "GROUP_BYTES", 0)


def test_against_the_reference(convert, monkeypatch):
    for seed in range(1 if convert is jnp.asarray else 12):  # JAX compiles for each shape.
        monkeypatch.setattr(blender, "GROUP_BYTES", (2000, 0, 10**6)[seed % 3])
        array, call = random_tiling(np.random.default_rng(seed + 1))
        given = convert(array.astype(np.float32))
        result = ndpad.map_tiles(uneven, given, **call, batch_size=4)
        assert (type(result), result.dtype) == (type(given), given.dtype)
        np.testing.assert_allclose(result, plain_map(uneven, array, **call), 1e-5, 1e-5)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint32", "float16"])
def test_the_identity_is_exact(convert, dtype):
    array = IMAGE.astype(dtype) if dtype == "float16" else IMAGE.view(np.uint32).astype(dtype)
    result = ndpad.map_tiles(lambda x: x, convert(array), (6, 4), overlap=2, batch_size=3)
    np.testing.assert_array_equal(result, array, strict=True)


@pytest.mark.usefixtures("_single_tiles")
@pytest.mark.parametrize("dtype", ["bool", "bfloat16", "int64", "uint64", "complex64"])
def test_more_dtypes_of_pytorch(dtype):
    tensor = torch.tensor(IMAGE).abs().mul(2**61).to(getattr(torch, dtype))
    result = ndpad.map_tiles(lambda x: x, tensor, **CALL, blend=torch.rand(4, 4) + 0.1)
    torch.testing.assert_close(result, tensor, rtol=1e-6 * tensor.is_complex(), atol=0)


def test_the_result_is_of_the_functions_kind_or_goes_to_out(convert):
    result = ndpad.map_tiles(convert, IMAGE, **CALL)
    assert type(result) is type(convert(IMAGE))
    for out in (np.zeros((6, 7), np.uint8), torch.zeros(6, 7, dtype=torch.int16)):
        assert ndpad.map_tiles(convert, IMAGE, **CALL, reduce=lambda x: x.argmax(0), out=out) is out
        np.testing.assert_array_equal(out, IMAGE.argmax(0))
    with pytest.raises((TypeError, ValueError), match=r"map_tiles: .*(cannot be written|overlap)"):
        ndpad.map_tiles(pytest.fail, result, **CALL, out=result)


@pytest.mark.parametrize("group_bytes", [0, 10**6])
def test_gradients_of_pytorch(group_bytes, monkeypatch):
    monkeypatch.setattr(blender, "GROUP_BYTES", group_bytes)
    tensor = torch.tensor(IMAGE, dtype=torch.float64, requires_grad=True)
    factor = torch.tensor(1.5, dtype=torch.float64, requires_grad=True)

    def run(tensor, factor, out=None):
        return ndpad.map_tiles(
            lambda x: uneven(x.mul_(2)) * factor,
            tensor,
            **CALL,
            reduce=lambda x: x.softmax(0),
            out=out,
        )

    assert torch.autograd.gradcheck(run, (tensor, factor), fast_mode=True, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(run, (tensor, factor), fast_mode=True)
    expected = run(tensor, factor)
    out = run(tensor, factor, torch.empty_like(tensor))
    torch.testing.assert_close(*(torch.autograd.grad(x[0].sum(), factor) for x in (out, expected)))
    np.testing.assert_allclose(run(tensor, factor, np.empty(IMAGE.shape)), expected.detach())


@pytest.mark.usefixtures("_single_tiles")
@pytest.mark.parametrize(
    "gradient",
    [
        lambda loss: torch.func.vmap(torch.func.grad(loss))(torch.tensor(IMAGE)[None])[0],
        lambda loss: jax.jit(jax.grad(loss))(IMAGE),
        lambda loss: mx.grad(loss)(mx.array(IMAGE)),
        pytest.param(
            lambda loss: mx.compile(mx.grad(loss))(mx.array(IMAGE)), marks=pytest.mark.slow
        ),
    ],
    ids=["torch.func", "jax.jit", "mx.grad", "mx.compile"],
)
def test_transforms_agree_with_autograd(gradient):
    def loss(array):
        return (ndpad.map_tiles(uneven, array, **CALL) ** 2).sum()

    tensor = torch.tensor(IMAGE, requires_grad=True)
    (expected,) = torch.autograd.grad(loss(tensor), tensor)
    np.testing.assert_allclose(gradient(loss), expected, 1e-4, 1e-4)


@pytest.mark.parametrize("group_bytes", [0, 10**6])
def test_everything_stays_on_the_functions_device(group_bytes, monkeypatch):
    monkeypatch.setattr(blender, "GROUP_BYTES", group_bytes)
    for dtype in (torch.float16, torch.int32):
        result = ndpad.map_tiles(methodcaller("to", "meta", dtype), torch.tensor(IMAGE), **CALL)
        assert (result.device.type, result.shape, result.dtype) == ("meta", IMAGE.shape, dtype)


def test_inference_mode_and_autocast():
    model = torch.nn.Conv2d(2, 20, 3, padding=1)
    with torch.inference_mode(), torch.autocast("cpu"):
        result = ndpad.map_tiles(
            model, torch.tensor(IMAGE), **CALL, mode="constant", reduce=lambda x: x.amax(0)
        )
        torch.testing.assert_close(result, model(torch.tensor(IMAGE)).amax(0))
