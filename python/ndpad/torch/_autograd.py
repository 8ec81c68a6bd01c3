"""The derivatives of the three operations, in reverse and forward mode and of any order."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.autograd.function import _SingleLevelFunction

from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._lowering.tangent import pad_tangent
from ndpad.torch._kernels import shortcuts
from ndpad.torch._plain import is_plain

Runner = Callable[[Operation, Tensor, Padding, str, Tensor | None], Tensor]


def has_derivative(tensor: Tensor) -> bool:
    is_recorded: bool = tensor.requires_grad and torch.is_grad_enabled()
    return is_recorded or forward_ad._current_level >= 0


class Step:
    def __init__(
        self, operation: Operation, padding: Padding, order: str, below: Runner, above: Runner
    ) -> None:
        self.operation, self.padding, self.order = operation, padding, order
        self.below = below  # Computes the result, without autograd.
        self.above = above  # The same with autograd, for the derivatives.
        self.is_linear = padding.is_linear
        is_usual = self.is_linear and operation == "pad"
        self.transpose = ("pad_adjoint", padding, "K") if is_usual else None

    def run(self, operation: Operation, tensor: Tensor, padding: Padding, primal: Any) -> Tensor:
        return self.above(operation, tensor, padding, "K", primal)


# The base of torch.autograd.Function. It works inside an operator's kernel under torch.func too,
# and a call costs less.
class Differentiable(_SingleLevelFunction):
    @staticmethod
    def forward(ctx: Any, step: Step, tensor: Tensor, primal: Tensor | None) -> Tensor:
        ctx.step = step
        if not step.is_linear:
            ctx.save_for_backward(tensor if primal is None else primal)
            ctx.save_for_forward(tensor if primal is None else primal)
        return step.below(step.operation, tensor, step.padding, step.order, primal)

    # Which cells a statistic selects is constant nearby, so the primal of a vjp has no derivative.
    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, None]:
        # Python is slow with the cold caches here, so the usual case takes the fewest steps.
        transpose = ctx.step.transpose
        if transpose is not None and is_plain(grad) and not has_derivative(grad):
            result = shortcuts.run(grad, transpose)
            if result is not None:
                return None, result, None
        return None, (_gradient if ctx.step.operation == "pad" else _tangent)(ctx, grad), None

    @staticmethod
    def jvp(ctx: Any, _step: None, tangent: Tensor, _primal_tangent: Any) -> Tensor:
        # PyTorch turns forward mode off here, which would zero the tangents of outer transforms.
        with _set_fwd_grad_enabled(True):
            return (_tangent if ctx.step.operation == "pad" else _gradient)(ctx, tangent)


# The engine calls this, which otherwise looks for ``backward`` in Python each time.
Differentiable._backward_cls.apply = Differentiable.backward


def _gradient(ctx: Any, grad: Tensor) -> Tensor:
    step: Step = ctx.step
    if step.is_linear:
        return step.above("pad_adjoint", grad, step.padding, "K", None)
    return step.run("pad_vjp", grad, step.padding, _primal(ctx))


def _primal(ctx: Any) -> Tensor | None:
    return None if ctx.step.is_linear else ctx.saved_tensors[0].detach()


def _tangent(ctx: Any, tangent: Tensor) -> Tensor:
    step: Step = ctx.step
    result: Tensor = pad_tangent(step.run, torch, _primal(ctx), tangent, step.padding)
    return result
