"""PyTorch's rules for changing a tensor, which it would apply only after a kernel has written."""

import torch
from torch import Tensor

from ndpad._calls.errors import refusal
from ndpad._fronts.torch.private import base_of


def is_frozen(tensor: Tensor) -> bool:
    return tensor.is_inference() and not torch.is_inference_mode_enabled()


def check_not_frozen(tensor: Tensor) -> None:
    if is_frozen(tensor):
        raise refusal(ValueError, "a tensor from inference mode is read-only outside of it")


def check_not_trained(tensor: Tensor) -> None:
    root = base_of(tensor)
    if root.requires_grad and root.is_leaf and torch.is_grad_enabled():
        problem = "the tensor is a leaf that requires grad, or a view of one, so it cannot change"
        raise refusal(ValueError, f"{problem} in place; clone it, or use torch.no_grad()")
