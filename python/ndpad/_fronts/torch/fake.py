"""A result's shape and strides without its values, for compilers and the meta device."""

from typing import Any

import torch
from torch import Tensor

from ndpad import _core
from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import result_shape
from ndpad._fronts.torch.elements import DTYPES


def empty_result(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Tensor:
    like, padded = (tensor, None) if primal is None else (primal, primal.shape)
    shape = result_shape(operation, DTYPES[tensor.dtype], tensor.shape, padding, padded)
    axes = _core.tensor_axes(([*map(_example, like.shape)], [*map(_example, like.stride())]), order)
    return torch.empty_permuted(shape, axes, dtype=tensor.dtype, device=tensor.device)


def _example(size: Any) -> int:
    """A symbol's value in the example being traced. Any size above 1 stands in for unknown ones."""
    if isinstance(size, int):
        return size
    if size.node.hint is not None:
        return int(size.node.hint)
    return int(size.node.expr.subs(dict.fromkeys(size.node.expr.free_symbols, 64)))
