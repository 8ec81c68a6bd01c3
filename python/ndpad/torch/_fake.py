"""A result's shape and strides without its values, for compilers and the meta device."""

from typing import Any

import torch
from torch import Tensor
from torch._prims_common import make_channels_last_strides_for

from ndpad import _core
from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import result_shape
from ndpad.torch._elements import DTYPES
from ndpad.torch._kernels import resolve_order


def empty_result(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Tensor:
    dtype, like = DTYPES[tensor.dtype], tensor if primal is None else primal
    padded = None if primal is None else primal.shape
    shape = result_shape(operation, dtype, tensor.shape, padding, padded)
    order = resolve_order(order, tensor)
    if order == "channels_last":
        return tensor.new_empty_strided(shape, make_channels_last_strides_for(shape))
    sizes, strides = [*map(_example, like.shape)], [*map(_example, like.stride())]
    axes = _core.result_axes(
        (sizes, [each * like.itemsize for each in strides]), like.itemsize, order
    )
    return torch.empty_permuted(shape, axes, dtype=tensor.dtype, device=tensor.device)


def _example(size: Any) -> int:
    """A symbol's value in the example being traced. Any size above 1 stands in for unknown ones."""
    if isinstance(size, int):
        return size
    if size.node.hint is not None:
        return int(size.node.hint)
    return int(size.node.expr.subs(dict.fromkeys(size.node.expr.free_symbols, 64)))
