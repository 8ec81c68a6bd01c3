"""The operators ``torch.ops.ndpad.*``, which compilers, transforms and stored programs see.

Their ``rules`` are text, since an operator can carry no object.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ndpad._calls.errors import refusal
from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._core import Rules
from ndpad._fronts.torch import private
from ndpad._fronts.torch.autograd import NdPad, Step, has_derivative
from ndpad._fronts.torch.elements import DTYPES
from ndpad._fronts.torch.fake import empty_result
from ndpad._fronts.torch.lowered import run_lowered
from ndpad._fronts.torch.memory import BARE_MEMORY, compute

_library = torch.library.Library("ndpad", "DEF")

# The kernels take any strides, so a compiler need not copy to restore them.
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)


def call(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None = None
) -> Tensor:
    operator = getattr(torch.ops.ndpad, operation).default
    extra = () if primal is None else (primal,)
    result: Tensor = operator(tensor, list(padding.widths), padding.rules.text, order, *extra)
    return result


def read_stored(tensor: Tensor, widths: Any, rules: str) -> Padding:
    return Padding(tuple(widths), Rules.from_text(rules, DTYPES[tensor.dtype]))


def define(
    schema: str, lowered: Any, fake: Any, kernel: Any, with_autograd: Any, batched: Any = None
) -> None:
    name = schema.partition("(")[0]
    _library.define(schema, tags=_TAGS)
    if not private.HAS_KERNELS:
        _library.impl(name, lowered, "CompositeImplicitAutograd")
        return
    _library.impl(name, kernel, "CompositeExplicitAutograd")
    _library.impl(name, with_autograd, "Autograd")
    torch.library.register_fake(f"ndpad::{name}", fake, lib=_library)
    if batched is not None:
        torch.library.register_vmap(f"ndpad::{name}", batched, lib=_library)


def below_this_level(function: Callable[..., Any]) -> Callable[..., Any]:
    """Outer transforms of torch.func record the call below, so they need the caller's modes."""
    backward, forward = torch.is_grad_enabled(), private.is_forward_grad_enabled()

    def below(*arguments: Any) -> Any:
        with (
            torch.set_grad_enabled(backward),
            private.set_forward_grad_enabled(forward),
            private.below_autograd(),
        ):
            return function(*arguments)

    return below


def _parsing(function: Any, operation: Operation) -> Any:
    """From an operator's arguments to those of ``call``."""

    def kernel(tensor: Tensor, widths: Any, rules: str, order: str, primal: Any = None) -> Any:
        return function(operation, tensor, read_stored(tensor, widths, rules), order, primal)

    return kernel


def _kernel(
    operation: Operation, tensor: Tensor, widths: Any, rules: str, order: str, primal: Any = None
) -> Any:
    result = BARE_MEMORY.run(operation, tensor, widths, rules, order, primal, None)
    if result is not NotImplemented:
        return result
    if primal is not None and (primal.dtype, primal.device) != (tensor.dtype, tensor.device):
        raise refusal(TypeError, "the array and grad must have one dtype and one device", operation)
    return compute(operation, tensor, read_stored(tensor, widths, rules), order, primal)


def _with_autograd(
    operation: Operation, tensor: Tensor, widths: Any, rules: str, order: str, *primal: Tensor
) -> Any:
    if not has_derivative(tensor):
        with private.below_autograd():
            return getattr(torch.ops.ndpad, operation).default(
                tensor, widths, rules, order, *primal
            )
    step = Step(operation, read_stored(tensor, widths, rules), order, below_this_level(call), call)
    with private.allow_level_functions():
        return NdPad.apply(step, tensor, primal[0] if primal else None)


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

    padding, tensor = read_stored(tensor, widths, rules), in_front(tensor, axes[0])
    primal = None if primal is None else in_front(primal, axes[-1])
    padding = padding.with_unpadded_axis(0)
    if operation == "pad_adjoint" or not padding.has_ramp():
        return call(operation, tensor, padding, order, primal), 0
    # A ramp's rounding depends on all its lines, which must not include those of other items.
    return run_lowered(operation, tensor, padding, order, primal, is_batch=True), 0


def _define_pad(operation: Operation, extra: str = "") -> None:
    define(
        f"{operation}(Tensor input, SymInt[] widths, str rules, str order{extra}) -> Tensor",
        _parsing(run_lowered, operation),
        _parsing(empty_result, operation),
        partial(_kernel, operation),
        partial(_with_autograd, operation),
        partial(_batched, operation),
    )


_define_pad("pad")
_define_pad("pad_adjoint")
_define_pad("pad_vjp", ", Tensor primal")
