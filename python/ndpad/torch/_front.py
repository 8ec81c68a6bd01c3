"""``ndpad.pad``, ``ndpad.pad_adjoint`` and ``ndpad.pad_vjp`` on tensors."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ndpad import _core
from ndpad._fronts import Request, check_companions
from ndpad._padding import read_padding
from ndpad.torch import _kernels
from ndpad.torch._dispatch import dispatch, has_derivative, is_plain, is_symbol
from ndpad.torch._elements import DTYPES, cell_bytes


def apply(request: Request) -> Any:
    operation, tensor, primal, _, _, _, out, order = request
    if is_dynamo_compiling():
        from ndpad.torch import _dynamo

        result = _dynamo.apply(*request._replace(out=None))
        return result if out is None else _copy_into(request, result)
    if primal is not None or out is not None:
        check_companions(request, Tensor, "tensor")
    to_bytes = partial(_checked_bytes, tensor.dtype)
    padding = read_padding(request, DTYPES[tensor.dtype], is_symbol=is_symbol, to_bytes=to_bytes)
    if order != "K":
        _core.result_axes(((), ()), 1, order)  # Refuses all but the public orders.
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


def _copy_into(request: Request, result: Tensor) -> Any:
    """PyTorch's own copy keeps the derivatives, and its rules for changing a tensor."""
    check_companions(request, Tensor, "tensor")
    if request.out.shape != result.shape:
        shapes = f"{tuple(request.out.shape)}, but the result has shape {tuple(result.shape)}"
        raise ValueError(f"{request.operation}: out has shape {shapes}")
    return request.out.copy_(result)


def _checked_bytes(dtype: torch.dtype, value: Any) -> bytes:
    """For the small floats that the core only copies."""
    number = value.item() if hasattr(value, "item") else value
    limit = torch.finfo(dtype).max if dtype.is_floating_point or dtype.is_complex else math.inf
    try:
        if not limit < abs(number) < math.inf:
            return cell_bytes(number, dtype)
    except RuntimeError:
        pass
    raise _core.FillError(f"pad: {DTYPES[dtype][0]} cannot hold the fill value {number!r}")
