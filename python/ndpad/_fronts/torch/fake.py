"""A result's shape and strides without its values, for compilers and the meta device."""

from typing import Any

import torch
from torch import Tensor

from ndpad import _core
from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import result_shape
from ndpad._calls.windows import Windowing, check_addends, result_axis, windows_shape
from ndpad._fronts.torch.elements import DTYPES


def empty_result(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Tensor:
    like, padded = (tensor, None) if primal is None else (primal, primal.shape)
    shape = result_shape(operation, DTYPES[tensor.dtype], tensor.shape, padding, padded)
    return _empty(tensor, shape, _axes(like, order))


def empty_windows(tensor: Tensor, starts: Tensor, windowing: Windowing) -> Tensor:
    """One window after another, each in the tensor's memory order."""
    shape = windows_shape(DTYPES[tensor.dtype], tensor.shape, starts.shape, windowing)
    leading, batch = starts.ndim - 1, windowing.batch_axis
    inner = [result_axis(windowing, leading, axis) for axis in _axes(tensor) if axis != batch]
    return _empty(tensor, shape, [*range(leading), *inner])


def empty_sums(
    target: Tensor, values: Tensor, starts: Tensor, weights: Tensor | None, windowing: Windowing
) -> Tensor:
    """In the target's memory order. One number that is expanded has none, so then the values'."""
    check_addends(DTYPES[target.dtype], target, values, starts, weights, windowing)
    if any(map(_example, target.stride())):
        return _empty(target, target.shape, _axes(target))
    leading, batch = starts.ndim - 1, windowing.batch_axis
    kept = [axis for axis in range(target.ndim) if axis != batch]
    inner = [kept[axis - leading] for axis in _axes(values) if axis >= leading]
    return _empty(target, target.shape, inner if batch is None else [batch, *inner])


def _axes(tensor: Tensor, order: str = "K") -> list[int]:
    layout = [*map(_example, tensor.shape)], [*map(_example, tensor.stride())]
    return _core.tensor_axes(layout, order)


def _empty(like: Tensor, shape: Any, axes: list[int]) -> Tensor:
    return torch.empty_permuted(shape, axes, dtype=like.dtype, device=like.device)


def _example(size: Any) -> int:
    """A symbol's value in the example being traced. Any size above 1 stands in for unknown ones."""
    if isinstance(size, int):
        return size
    if size.node.hint is not None:
        return int(size.node.hint)
    return int(size.node.expr.subs(dict.fromkeys(size.node.expr.free_symbols, 64)))
