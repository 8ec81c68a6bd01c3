"""``ndpad.fill_halo`` on tensors that the kernels cannot take as they are, and its operator."""

import operator
from typing import Any

import torch
from torch import Tensor

from ndpad import _core
from ndpad._calls.padding import Padding
from ndpad._fronts.torch import private
from ndpad._fronts.torch.autograd import has_derivative
from ndpad._fronts.torch.dispatch import dispatch, is_out_of_reach
from ndpad._fronts.torch.elements import DTYPES
from ndpad._fronts.torch.in_place import check_not_frozen, check_not_trained
from ndpad._fronts.torch.memory import BARE_MEMORY, check_dense
from ndpad._fronts.torch.operators import define, read_stored
from ndpad._lowering.halo import write_borders


def fill_halo(tensor: Tensor, padding: Padding) -> None:
    check_dense(tensor)
    check_not_frozen(tensor)
    if (
        is_out_of_reach(tensor)
        or has_derivative(tensor)
        or private.are_transforms_active()
        or tensor.is_conj()
        or tensor.is_neg()
    ):
        _assign_borders(tensor, padding)
    else:
        torch.ops.ndpad.fill_halo_.default(tensor, list(padding.widths), padding.rules.text)


def _check(tensor: Tensor, padding: Padding) -> None:
    """Apply the core's rules. For symbols that is to the example being traced, if there is one."""
    if torch.jit.is_tracing():
        return
    shape, strides, widths = (
        [each if isinstance(each, int) else each.node.hint for each in sizes]
        for sizes in (tensor.shape, tensor.stride(), padding.widths)
    )
    if None not in (*shape, *strides, *widths):
        strides = [each * tensor.itemsize for each in strides]
        _core.check("fill_halo", DTYPES[tensor.dtype], shape, strides, widths, padding.rules, None)


def _assign_borders(tensor: Tensor, padding: Padding) -> None:
    """PyTorch's own assignments keep the derivatives, and work on any device."""
    _check(tensor, padding)
    check_not_trained(tensor)

    def pad(part: Tensor, widths: tuple[Any, ...]) -> Tensor:
        # Such a gradient needs the values later, when autograd would take the tensor as changed.
        kept = part if padding.rules.is_linear else part.clone()
        return dispatch("pad", kept, Padding(widths, padding.rules), "K")

    modes = [side.mode for side in padding.rules.sides]
    write_borders(tensor, padding.widths, modes, pad, operator.setitem)


def _lowered(tensor: Tensor, widths: Any, rules: str) -> None:
    _assign_borders(tensor, read_stored(tensor, widths, rules))


def _kernel(tensor: Tensor, widths: Any, rules: str) -> None:
    if BARE_MEMORY.run("fill_halo", tensor, widths, rules, "K", None, tensor) is NotImplemented:
        _lowered(tensor, widths, rules)
    torch.autograd.graph.increment_version(tensor)


def _with_autograd(tensor: Tensor, widths: Any, rules: str) -> None:
    if has_derivative(tensor):
        _lowered(tensor, widths, rules)
    else:
        with private.below_autograd():
            torch.ops.ndpad.fill_halo_.default(tensor, widths, rules)


define(
    "fill_halo_(Tensor(a!) input, SymInt[] widths, str rules) -> ()",
    _lowered,
    lambda tensor, widths, rules: _check(tensor, read_stored(tensor, widths, rules)),
    _kernel,
    _with_autograd,
)
