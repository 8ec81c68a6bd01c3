"""PyTorch's own operations, as the lowering takes them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ndpad._calls.padding import DType, Padding
from ndpad._calls.request import Operation
from ndpad._calls.symbolic import Size
from ndpad._lowering.host import NumpyStyleHost, Reduction
from ndpad._lowering.lower import lower
from ndpad.torch._elements import DTYPES, cell_value
from ndpad.torch._fake import empty_result


class TorchHost(NumpyStyleHost):
    """Under ``torch.jit.trace``, sizes are tensors."""

    def __init__(self, has_float64: bool = True) -> None:
        super().__init__(torch)
        self.has_float64 = has_float64

    def larger(self, first: Size, second: Size) -> Size:
        if isinstance(first, Tensor) or isinstance(second, Tensor):
            return (first + second + abs(first - second)) // 2
        return torch.sym_max(first, second)

    def smaller(self, first: Size, second: Size) -> Size:
        if isinstance(first, Tensor) or isinstance(second, Tensor):
            return (first + second - abs(first - second)) // 2
        return torch.sym_min(first, second)

    def exceeds(self, size: Size, limit: Size) -> bool:
        """Where that depends on data, the compiled program checks that it does not."""
        from torch.fx.experimental.symbolic_shapes import guard_or_false  # Slow to import.

        if isinstance(size, Tensor) or isinstance(limit, Tensor):
            return bool(size > limit)
        if guard_or_false(size > limit):
            return True
        torch._check(size <= limit)
        return False

    def dtype(self, array: Any) -> DType:
        return DTYPES[array.dtype]

    def constant(self, like: Any, data: bytes) -> Any:
        return like.new_full((), cell_value(data, like.dtype))

    def constants(self, like: Any, data: bytes) -> Any:
        cells = [data[at : at + like.itemsize] for at in range(0, len(data), like.itemsize)]
        values = [cell_value(cell, like.dtype) for cell in cells]
        return torch.tensor(values, dtype=like.dtype, device=like.device)

    def arange(self, like: Any, count: Size) -> Any:
        return torch.arange(count, device=like.device)

    def slice(self, array: Any, axis: int, start: Size, count: Size) -> Any:
        return array.narrow(axis, start, count)

    def flip(self, array: Any, axis: int) -> Any:
        return array.flip(axis)

    def broadcast(self, array: Any, shape: Sequence[Size]) -> Any:
        return array.expand(tuple(shape))

    def concatenate(self, arrays: Sequence[Any], axis: int) -> Any:
        return torch.cat(list(arrays), axis)

    def take(self, array: Any, axis: int, indices: Any) -> Any:
        return array.index_select(axis, indices)

    def cast(self, array: Any, name: str) -> Any:
        return array.to(getattr(torch, name))

    def reduce(self, reduction: Reduction, array: Any, axis: int) -> Any:
        name = reduction if reduction == "sum" else f"a{reduction}"
        return getattr(array, name)(axis, keepdim=True)

    def sort(self, array: Any, axis: int) -> Any:
        # ONNX has no stable sort, and only the gradient needs one.
        return array.sort(dim=axis, **({"stable": True} if array.requires_grad else {})).values

    def argsort(self, array: Any, axis: int) -> Any:
        return array.argsort(dim=axis, stable=True)


def run_lowered(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Tensor:
    result: Tensor = lower(TorchHost(not tensor.is_mps), operation, tensor, padding, primal)
    # Traces have no strides, and a subclass lays out its own parts.
    if torch.onnx.is_in_onnx_export() or torch._C._is_tracing() or type(tensor) is not Tensor:
        return result.clone()
    return empty_result(operation, tensor, padding, order, primal).copy_(result)
