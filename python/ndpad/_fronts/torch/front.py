"""``ndpad.pad``, ``ndpad.pad_adjoint`` and ``ndpad.pad_vjp`` on tensors."""

from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function

import ndpad
from ndpad._calls.request import Request, check_companions, check_order
from ndpad.torch import _kernels
from ndpad.torch._autograd import has_derivative
from ndpad.torch._dispatch import dispatch, is_symbol
from ndpad.torch._elements import read_tensor_padding
from ndpad.torch._joiner import TORCH
from ndpad.torch._plain import is_plain

joiner = TORCH


def apply(request: Request) -> Any:
    operation, tensor, primal, pad_width, mode, options, out, order = request
    if is_dynamo_compiling():
        from ndpad.torch import _dynamo

        result = _dynamo.apply(request)
        return result if out is None else _copy_into(request, result)
    arguments = (operation, pad_width, mode, options, order)
    is_direct = primal is None and out is None and is_plain(tensor) and not has_derivative(tensor)
    if is_direct and (result := _kernels.shortcuts.run(tensor, arguments)) is not None:
        return result
    if not isinstance(tensor, Tensor):
        return _hand_over(request)
    check_companions(request, Tensor, "tensor")
    padding = read_tensor_padding(request, is_symbol)
    if order != "K":
        check_order(order)  # The kernels would take ndpad.torch.pad's own order too.
    if is_direct:
        return _kernels.run(operation, tensor, padding, order, arguments=arguments)
    if out is None:
        return dispatch(operation, tensor, padding, order, primal)
    tensors = (tensor, out) if primal is None else (tensor, out, primal)
    if (
        not all(is_plain(each) and not has_derivative(each) for each in tensors)
        or out.is_inference()
    ):
        return _copy_into(request, dispatch(operation, tensor, padding, order, primal))
    _kernels.run(operation, tensor, padding, order, primal, out)
    torch.autograd.graph.increment_version(out)
    return out


def _hand_over(request: Request) -> Any:
    """To a stand-in for a tensor, such as torch.fx's, which records the public call."""
    operation, tensor, primal, pad_width, mode, options, out, order = request
    arguments = (*([] if primal is None else [primal]), tensor, pad_width, mode)
    public = getattr(ndpad, operation)
    return handle_torch_function(public, (tensor,), *arguments, out=out, order=order, **options)


def _copy_into(request: Request, result: Tensor) -> Any:
    """PyTorch's own copy keeps the derivatives, and its rules for changing a tensor."""
    check_companions(request, Tensor, "tensor")
    if request.out.shape != result.shape:
        shapes = f"{tuple(request.out.shape)}, but the result has shape {tuple(result.shape)}"
        raise ValueError(f"{request.operation}: out has shape {shapes}")
    return request.out.copy_(result)
