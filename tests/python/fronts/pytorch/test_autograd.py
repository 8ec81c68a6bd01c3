"""Derivatives of tensors: autograd, forward mode and torch.func."""

import itertools

import pytest
import torch
import torch.nn.functional as F
from torch import func
from torch.autograd import gradcheck, gradgradcheck

import ndpad
import ndpad.torch

CALLS = [
    {"mode": "constant", "constant_values": 3},
    {"mode": {0: ("edge", "wrap"), 1: ("symmetric", "reflect")}},
    {"mode": "reflect", "reflect_type": "odd"},
    {"mode": "linear_ramp", "end_values": 2},
    {"mode": "mean", "stat_length": 2},
    {"mode": {0: ("maximum", "linear_ramp"), 1: ("median", "minimum")}, "end_values": 0.3},
    {"mode": "median"},
]
WIDTHS = ((2, 4), (-1, 2))
BATCHED = {"check_forward_ad": True, "check_batched_grad": True, "check_batched_forward_grad": True}


def random(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_first_and_second_derivatives(call):
    tensor = random(3, 4).requires_grad_()
    assert gradcheck(lambda x: ndpad.pad(x, WIDTHS, **call), tensor, **BATCHED)
    assert gradgradcheck(
        lambda x: ndpad.pad(x, WIDTHS, **call).sin(),
        tensor,
        check_fwd_over_rev=True,
        fast_mode=True,
    )
    grad = random(9, 5).requires_grad_()
    assert gradcheck(
        lambda x, g: ndpad.pad_vjp(x, g, WIDTHS, **call), (tensor, grad), **BATCHED, fast_mode=True
    )


def test_complex_derivatives():
    tensor = random(3, 4, dtype=torch.complex128).requires_grad_()
    assert gradcheck(
        lambda x: ndpad.torch.pad(x.conj(), (5, -1), "circular").conj(),
        tensor,
        check_forward_ad=True,
    )


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_transforms_nest(call):
    def function(x):
        return ndpad.pad(x.sin(), WIDTHS, **call).cos().sum()

    tensor = random(3, 4)
    expected = torch.autograd.functional.hessian(function, tensor)
    assert expected.any()
    for outer, inner in itertools.product([func.jacfwd, func.jacrev], repeat=2):
        torch.testing.assert_close(outer(inner(function))(tensor), expected)
    batch = random(3, 5, 4)
    looped = [torch.autograd.functional.jacobian(function, each) for each in batch.unbind(1)]
    torch.testing.assert_close(func.vmap(func.grad(function), 1)(batch), torch.stack(looped))
    torch.testing.assert_close(func.functionalize(function)(tensor), function(tensor))


def test_a_tangent_has_no_fill():
    def function(x):
        return ndpad.torch.pad(x, (1, 0), value=7)

    value, tangent = func.jvp(function, (torch.ones(1),), (torch.full((1,), 2.0),))
    assert (value.tolist(), tangent.tolist()) == ([7, 1], [0, 2])
    assert func.linearize(function, torch.ones(1))[1](torch.ones(1)).tolist() == [0, 1]


def test_no_grad_inside_a_transform():
    def function(x):
        with torch.no_grad():
            constant = ndpad.torch.pad(x, (1, 0), "replicate")
        return (x * x * constant.sum()).sum()

    assert func.jacrev(func.grad(function))(torch.ones(1)).item() == 4


def test_a_changed_input_is_noticed_only_where_it_matters():
    leaf = random(4).requires_grad_()
    tensor = leaf * 1
    linear, selected = ndpad.pad(tensor, 1, "edge"), ndpad.pad(tensor, 1, "maximum")
    tensor += 1
    linear.mul_(2).sum().backward(retain_graph=True)
    assert leaf.grad.tolist() == [4, 2, 2, 4]
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        selected.sum().backward()


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
def test_gradients_scatter_by_source_index(mode):
    """PyTorch's own gradient is wrong for this reflection."""
    pad, tensor = (-1, -1, -1, 1, 0, 1), random(3, 5, 5, 4).requires_grad_()
    sources = F.pad(torch.arange(1, tensor.numel() + 1.0).reshape(tensor.shape), pad, mode).long()
    grad = random(*sources.shape)
    ndpad.torch.pad(tensor, pad, mode).backward(grad)
    expected = torch.bincount(sources.flatten(), grad.flatten(), tensor.numel() + 1)[1:]
    torch.testing.assert_close(tensor.grad.flatten(), expected)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_constant_gradient_is_laid_out_as_pytorchs_and_is_no_view(layout):
    tensor = random(2, 3, 4, 5).contiguous(memory_format=layout).requires_grad_()
    widths = [1, 2, 0, 1]
    results = [pad(tensor, widths) for pad in (F.pad, ndpad.torch.pad)]
    widths[0] = 9  # The node must have its own copy.
    grad = torch.rand_like(results[0])
    expected, actual = (torch.autograd.grad(each, tensor, grad)[0] for each in results)
    grad.zero_()
    assert torch.equal(actual, expected)
    assert actual.stride() == expected.stride()


@pytest.mark.parametrize("mode", ["reflect", "replicate"])
def test_gradients_are_reproducible(mode):
    tensor = random(8, 30, 20, 20, dtype=torch.float32).requires_grad_()
    grad, results = random(8, 30, 26, 26, dtype=torch.float32), []
    threads = torch.get_num_threads()
    torch.use_deterministic_algorithms(True)
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            ndpad.set_num_threads(count)
            results += torch.autograd.grad(ndpad.torch.pad(tensor, (3,) * 4, mode), tensor, grad)
    finally:
        torch.use_deterministic_algorithms(False)
        torch.set_num_threads(threads)
    assert torch.equal(*results)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex64, torch.int32], ids=str)
def test_pytorchs_own_samples(dtype):
    from torch.testing._internal.common_methods_invocations import op_db

    variants = [info for info in op_db if info.name == "nn.functional.pad"]
    assert len(variants) >= 4
    for info in variants:
        for sample in info.sample_inputs("cpu", dtype, requires_grad=dtype != torch.int32):
            result, expected = (
                pad(sample.input, *sample.args, **sample.kwargs) for pad in (ndpad.torch.pad, F.pad)
            )
            torch.testing.assert_close(result, expected, rtol=0, atol=0, check_stride=False)
            if dtype == torch.float64:
                grad = random(*result.shape)
                torch.testing.assert_close(
                    *(torch.autograd.grad(each, sample.input, grad) for each in (result, expected))
                )
