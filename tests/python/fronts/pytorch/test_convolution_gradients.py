"""A converted convolution saves only its input, and still has every derivative."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call

import ndpad.torch


@pytest.fixture(autouse=True, scope="module")
def _forget_graphs():
    """In PyTorch 2.6, all Sequentials share one limit on their graphs."""
    torch.compiler.reset()
    yield
    torch.compiler.reset()


def blocks(padding_mode="zeros"):
    torch.manual_seed(0)
    convolutions = [nn.Conv2d(4, 4, 3, padding=1, padding_mode=padding_mode) for _ in range(3)]
    return nn.Sequential(*(each for conv in convolutions for each in (conv, nn.ReLU())))


def saved_bytes(model, x):
    storages = {}

    def note(tensor):
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        model(x)
    return sum(each.nbytes() for each in storages.values())


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("mode", ["wrap", "maximum", {-1: "reflect"}], ids=str)
def test_it_saves_what_zeros_do(mode, autocast):
    x = torch.rand(2, 4, 8, 8)
    with torch.autocast("cpu", enabled=autocast):
        assert saved_bytes(ndpad.torch.convert(blocks(), mode), x) == saved_bytes(blocks(), x)


@pytest.mark.parametrize("mode", ["wrap", "median", {-1: ("edge", "zeros")}], ids=str)
@pytest.mark.parametrize("frozen", [None, 0, 1])
def test_derivatives_of_two_orders_in_both_modes(mode, frozen):
    torch.manual_seed(0)
    conv = ndpad.torch.convert(nn.Conv2d(2, 2, 2, 2, (1, 2), 2, 2).double(), mode)
    inputs = [torch.randn(2, 3, 3).double(), conv.weight.detach(), conv.bias.detach()]
    inputs = [each.requires_grad_(i != frozen) for i, each in enumerate(inputs)]

    def function(x, weight, bias):
        return functional_call(conv, {"weight": weight, "bias": bias}, x)

    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


def by_backward(model, x):
    return torch.autograd.grad(model(x).square().sum(), [x, *model.parameters()])


def with_autocast(model, x):
    with torch.autocast("cpu"):
        result = model(x)
    assert result.dtype == torch.bfloat16
    return torch.autograd.grad(result.float().square().sum(), [x, *model.parameters()])


def for_each_sample(model, x):
    return torch.vmap(torch.func.grad(lambda each: model(each).square().sum()))(x)


def batched(model, x):
    return torch.autograd.functional.jacobian(lambda x: model(x).sum((1, 2, 3)), x, vectorize=True)


def compiled(model, x):
    return by_backward(torch.compile(model, backend="aot_eager", fullgraph=True), x)


@pytest.mark.parametrize("run", [by_backward, with_autocast, for_each_sample, batched, compiled])
def test_gradients_are_those_of_pytorchs_own_mode(run):
    theirs, x = blocks("circular"), torch.rand(2, 4, 6, 6, requires_grad=True)
    ours = ndpad.torch.convert(copy.deepcopy(theirs))
    tolerance = {"atol": 0.02, "rtol": 0.02} if run is with_autocast else {}
    torch.testing.assert_close(run(ours, x), run(theirs, x), **tolerance)


def test_complex_numbers_and_inference_tensors():
    conv = ndpad.torch.convert(nn.Conv1d(1, 1, 3, padding=1, dtype=torch.cfloat), "wrap")
    with torch.inference_mode():
        x = torch.randn(1, 1, 4, dtype=torch.cfloat)
    for each, input in (conv, x), (ndpad.torch.convert(nn.Conv1d(1, 1, 3, 1, 1), "wrap"), x.real):
        results = each(input), F.conv1d(F.pad(input, (1, 1), "circular"), each.weight, each.bias)
        torch.testing.assert_close(
            *(torch.autograd.grad(y.abs().sum(), each.weight) for y in results)
        )
