"""Chooses how a parsed call runs: straight on the kernels, as an operator, or lowered."""

from functools import reduce
from operator import or_
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _dispatch_keys,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad

from ndpad import _core
from ndpad._fronts import Operation
from ndpad._padding import Padding
from ndpad.torch import _kernels, _operators
from ndpad.torch._autograd import Differentiable, Step
from ndpad.torch._lowered import run_lowered

_DEVICES = ("CPU", "CUDA") if _core.cuda_built() and torch.version.hip is None else ("CPU",)
_CLASSES = (Tensor, torch.nn.Parameter)
_apply = Differentiable.apply


def _plain_keys(device: str) -> set[int]:
    """Those of a tensor that is only its memory: not sparse, conjugate, batched or the like."""

    def keys(*names: str) -> Any:
        return reduce(
            or_, (torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, each)) for each in names)
        )

    inference = keys(device, f"Autocast{device}")
    return {
        inference.raw_repr(),
        (inference | keys("ADInplaceOrView", f"Autograd{device}")).raw_repr(),
    }


_PLAIN_KEYS = frozenset().union(*map(_plain_keys, _DEVICES))


def is_plain(tensor: Tensor) -> bool:
    """Whether the kernels can take the tensor with nothing else looking on."""
    return (
        type(tensor) in _CLASSES
        and _dispatch_keys(tensor).raw_repr() in _PLAIN_KEYS
        and not (_are_functorch_transforms_active() or _len_torch_dispatch_stack() or _is_tracing())
    )


def has_derivative(tensor: Tensor) -> bool:
    is_recorded: bool = tensor.requires_grad and torch.is_grad_enabled()
    return is_recorded or forward_ad._current_level >= 0


def dispatch(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None = None
) -> Tensor:
    if is_plain(tensor) and (primal is None or is_plain(primal)):
        if has_derivative(tensor):
            result: Tensor = _apply(
                Step(operation, padding, order, _kernels.run, dispatch), tensor, primal
            )
            return result
        return _kernels.run(operation, tensor, padding, order, primal)
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise TypeError(f"{operation}: the tensor must be dense, not sparse, nested or quantized")
    if _is_out_of_reach(tensor):
        return run_lowered(operation, tensor, padding, order, primal)
    return _operators.call(operation, tensor, padding, order, primal)


def _is_out_of_reach(tensor: Tensor) -> bool:
    """Other devices, and ONNX, TorchScript and subclasses, which know only PyTorch's operators."""
    is_foreign = type(tensor).__torch_dispatch__ is not Tensor.__torch_dispatch__
    return (
        tensor.device.type.upper() not in (*_DEVICES, "META")
        or (is_foreign and not isinstance(tensor, FakeTensor | FunctionalTensor))
        or torch.onnx.is_in_onnx_export()
        or _is_tracing()
    )


def is_symbol(width: object) -> bool:
    return isinstance(width, torch.SymInt) or (isinstance(width, Tensor) and _is_tracing())
