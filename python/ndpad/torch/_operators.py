"""The operators ``torch.ops.ndpad.*``, which compilers and transforms see."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _is_fwd_grad_enabled, _set_fwd_grad_enabled

from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad.torch import _kernels
from ndpad.torch._autograd import Differentiable, Step, has_derivative
from ndpad.torch._fake import empty_result
from ndpad.torch._plain import is_plain

_library = torch.library.Library("ndpad", "DEF")


def call(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None = None
) -> Tensor:
    operator = getattr(torch.ops.ndpad, operation).default
    extra = () if primal is None else (primal,)
    result: Tensor = operator(tensor, list(padding.widths), padding.rules, order, *extra)
    return result


def _adapt(function: Any, operation: Operation) -> Any:
    """From an operator's arguments to those of ``call``."""

    def kernel(tensor: Tensor, widths: Any, rules: str, order: str, primal: Any = None) -> Any:
        return function(operation, tensor, Padding(tuple(widths), rules), order, primal)

    return kernel


def _compute(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Tensor:
    if primal is not None and (primal.dtype, primal.device) != (tensor.dtype, tensor.device):
        raise TypeError("pad_vjp: the array and grad must have one dtype and one device")
    return _kernels.run(operation, tensor, padding, order, primal)


def _with_autograd(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Any:
    if not has_derivative(tensor):
        if primal is None and is_plain(tensor):
            return _kernels.run(operation, tensor, padding, order)
        with torch._C._AutoDispatchBelowAutograd():
            return call(operation, tensor, padding, order, primal)
    # Outer transforms of torch.func record the call below, so they need the caller's modes.
    backward, forward = torch.is_grad_enabled(), _is_fwd_grad_enabled()

    def below(*arguments: Any) -> Tensor:
        with (
            torch.set_grad_enabled(backward),
            _set_fwd_grad_enabled(forward),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return call(*arguments)

    with enable_single_level_autograd_function():
        return Differentiable.apply(Step(operation, padding, order, below, call), tensor, primal)


def _batched(
    operation: Operation,
    info: Any,
    axes: Any,
    tensor: Tensor,
    widths: Any,
    rules: str,
    order: str,
    primal: Tensor | None = None,
) -> tuple[Tensor, int]:
    def in_front(each: Tensor, axis: int | None) -> Tensor:
        return each.expand(info.batch_size, *each.shape) if axis is None else each.movedim(axis, 0)

    primal = None if primal is None else in_front(primal, axes[-1])
    padding = Padding(tuple(widths), rules).batched()
    return call(operation, in_front(tensor, axes[0]), padding, order, primal), 0


def _define(operation: Operation, extra: str = "") -> None:
    # The kernels take any strides, so a compiler need not copy to restore them.
    tags = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
    schema = f"{operation}(Tensor input, SymInt[] widths, str rules, str order{extra}) -> Tensor"
    _library.define(schema, tags=tags)
    for key, function in (("CPU", _compute), ("CUDA", _compute), ("Autograd", _with_autograd)):
        _library.impl(operation, _adapt(function, operation), key)
    name = f"ndpad::{operation}"
    torch.library.register_fake(name, _adapt(empty_result, operation), lib=_library)
    torch.library.register_vmap(name, partial(_batched, operation), lib=_library)


_define("pad")
_define("pad_adjoint")
_define("pad_vjp", ", Tensor primal")
