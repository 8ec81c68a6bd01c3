"""Chooses how a parsed call runs: straight on the kernels, as an operator, or lowered."""

import torch
from torch import Tensor
from torch._C import _is_tracing
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad.torch import _kernels, _operators
from ndpad.torch._autograd import Differentiable, Step, has_derivative
from ndpad.torch._lowered import run_lowered
from ndpad.torch._plain import DEVICES, is_dense, is_plain

record = Differentiable.apply


def plain_step(operation: Operation, padding: Padding, order: str) -> Step:
    """What ``record`` takes before a plain tensor that has a derivative."""
    return Step(operation, padding, order, _kernels.run, dispatch)


def dispatch(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None = None
) -> Tensor:
    if is_plain(tensor) and (primal is None or is_plain(primal)):
        if has_derivative(tensor):
            result: Tensor = record(plain_step(operation, padding, order), tensor, primal)
            return result
        return _kernels.run(operation, tensor, padding, order, primal)
    if not is_dense(tensor):
        raise TypeError(f"{operation}: the tensor must be dense, not sparse, nested or quantized")
    if is_out_of_reach(tensor):
        return run_lowered(operation, tensor, padding, order, primal)
    return _operators.call(operation, tensor, padding, order, primal)


def is_out_of_reach(tensor: Tensor) -> bool:
    """Other devices, and ONNX, TorchScript and subclasses, which know only PyTorch's operators."""
    is_foreign = type(tensor).__torch_dispatch__ is not Tensor.__torch_dispatch__
    return (
        tensor.device.type.upper() not in (*DEVICES, "META")
        or (is_foreign and not isinstance(tensor, FakeTensor | FunctionalTensor))
        or torch.onnx.is_in_onnx_export()
        or _is_tracing()
    )


def is_symbol(width: object) -> bool:
    return isinstance(width, torch.SymInt) or (isinstance(width, Tensor) and _is_tracing())
