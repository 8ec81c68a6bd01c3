"""``ndpad.fill_halo`` on tensors, and its operator ``torch.ops.ndpad.fill_halo_``."""

import operator
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _increment_version
from torch.compiler import is_dynamo_compiling

import ndpad
from ndpad import _core
from ndpad._calls.padding import Padding
from ndpad._calls.request import Request, rename
from ndpad._fronts import hand_over
from ndpad._lowering.halo import write_borders
from ndpad.torch import _kernels
from ndpad.torch._autograd import has_derivative
from ndpad.torch._dispatch import dispatch, is_out_of_reach, is_symbol
from ndpad.torch._elements import DTYPES, read_tensor_padding
from ndpad.torch._plain import is_dense, is_plain


def fill_halo(tensor: Any, pad_width: Any, mode: Any, options: dict[str, Any]) -> None:
    if is_dynamo_compiling():
        from ndpad.torch import _dynamo

        return _dynamo.fill_halo(tensor, pad_width, mode, options)
    arguments = ("fill_halo", pad_width, mode, options)
    is_direct = is_plain(tensor) and not has_derivative(tensor) and not _is_frozen(tensor)
    if is_direct and _kernels.shortcuts.run(tensor, arguments) is not None:
        _increment_version((tensor,))
        return None
    if not isinstance(tensor, Tensor):
        hand_over(ndpad.fill_halo, tensor, pad_width, mode, **options)
        return None
    if not is_dense(tensor):
        raise TypeError("fill_halo: the tensor must be dense, not sparse, nested or quantized")
    if _is_frozen(tensor):
        raise ValueError("fill_halo: a tensor from inference mode is read-only outside of it")
    request = Request("fill_halo", tensor, None, pad_width, mode, options, None, "K")
    try:
        padding = read_tensor_padding(request, is_symbol)
    except ValueError as error:
        rename(error, "fill_halo")
        raise
    if is_direct:
        _run(tensor, padding, arguments)
    elif _needs_own_operations(tensor):
        _assign_borders(tensor, padding)
    else:
        torch.ops.ndpad.fill_halo_.default(tensor, list(padding.widths), padding.rules)
    return None


def _is_frozen(tensor: Tensor) -> bool:
    return tensor.is_inference() and not torch.is_inference_mode_enabled()


def _needs_own_operations(tensor: Tensor) -> bool:
    return (
        has_derivative(tensor)
        or _are_functorch_transforms_active()
        or tensor.is_conj()
        or tensor.is_neg()
        or is_out_of_reach(tensor)
    )


def _run(tensor: Tensor, padding: Padding, arguments: object = None) -> None:
    kernel = _kernels.kernel_for("fill_halo", tensor, padding, "K", None, tensor)
    if arguments is not None:
        _kernels.shortcuts.keep(tensor, arguments, kernel.plan)
    kernel.run(tensor, 0, tensor)
    _increment_version((tensor,))


def _check(tensor: Tensor, padding: Padding) -> None:
    """Apply the core's rules. For symbols that is to the example being traced, if there is one."""
    if torch._C._is_tracing():
        return
    shape, strides, widths = (
        [each if isinstance(each, int) else each.node.hint for each in sizes]
        for sizes in (tensor.shape, tensor.stride(), padding.widths)
    )
    if None not in (*shape, *strides, *widths):
        layout = (shape, [each * tensor.itemsize for each in strides])
        _core.result_layout("fill_halo", DTYPES[tensor.dtype], layout, (widths, padding.rules), "K")


def _assign_borders(tensor: Tensor, padding: Padding) -> None:
    """PyTorch's own assignments keep the derivatives, and work on any device."""
    _check(tensor, padding)
    root = tensor if tensor._base is None else tensor._base
    if root.requires_grad and root.is_leaf and torch.is_grad_enabled():
        raise ValueError(
            "fill_halo: the tensor is a leaf that requires grad, or a view of one, so it cannot "
            "change in place; clone it, or use torch.no_grad()"
        )

    def pad(part: Tensor, widths: tuple[Any, ...]) -> Tensor:
        # Such a gradient needs the values later, when autograd would take the tensor as changed.
        kept = part if padding.is_linear else part.clone()
        return dispatch("pad", kept, Padding(widths, padding.rules), "K")

    write_borders(tensor, padding.widths, padding.rules.split(), pad, operator.setitem)


def _with_autograd(tensor: Tensor, padding: Padding) -> None:
    if has_derivative(tensor):
        return _assign_borders(tensor, padding)
    with torch._C._AutoDispatchBelowAutograd():
        torch.ops.ndpad.fill_halo_.default(tensor, list(padding.widths), padding.rules)
    return None


def _adapt(function: Any) -> Any:
    return lambda tensor, widths, rules: function(tensor, Padding(tuple(widths), rules))


_library = torch.library.Library("ndpad", "FRAGMENT")
_library.define(
    "fill_halo_(Tensor(a!) input, SymInt[] widths, str rules) -> ()",
    tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout),
)
for _key, _function in (("CPU", _run), ("CUDA", _run), ("Autograd", _with_autograd)):
    _library.impl("fill_halo_", _adapt(_function), _key)
torch.library.register_fake("ndpad::fill_halo_", _adapt(_check), lib=_library)
