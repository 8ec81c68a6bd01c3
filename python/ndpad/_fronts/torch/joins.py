"""``ndpad.stack`` and ``ndpad.concatenate`` on tensors."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, get_num_threads
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function
from torch.utils.data import get_worker_info

import ndpad
from ndpad import _core
from ndpad._batches.joiner import Arrays, CoreCall, Joiner
from ndpad._calls.padding import Padding, in_pairs
from ndpad._calls.request import Request
from ndpad._calls.symbolic import Size
from ndpad._fronts import is_proxy
from ndpad.torch._autograd import has_derivative
from ndpad.torch._dispatch import dispatch
from ndpad.torch._elements import DTYPES, read_tensor_padding
from ndpad.torch._kernels import EXCHANGE, OPENMP, in_bytes
from ndpad.torch._lowered import TorchHost
from ndpad.torch._plain import CLASSES, is_dense, is_plain
from ndpad.torch._storages import SMALLEST_KEPT, new_result

_CONCATENATION = ("axis", "pad_width", "mode", "options", "order")


class Joined(torch.autograd.Function):
    """The gradients are differentiable operations, so higher derivatives follow."""

    @staticmethod
    def forward(ctx: Any, run: Callable[[], Tensor], split: Any, *_items: Tensor) -> Tensor:
        ctx.split = split
        return run()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.split(grad, ctx.needs_input_grad[2:])


def _unstack(
    slots: _core.Slots, rules: str, only_fills: bool, axis: int, grad: Tensor, needs: Sequence[bool]
) -> list[Tensor | None]:
    def of_item(slot: Tensor, widths: list[int]) -> Tensor:
        if not only_fills or min(widths, default=0) < 0:
            return dispatch("pad_adjoint", slot, Padding(tuple(widths), rules), "K")
        return slot[tuple(slice(before, -after or None) for before, after in in_pairs(widths))]

    each = zip(grad.unbind(axis), slots.widths(), needs, strict=True)
    return [of_item(slot, widths) if is_needed else None for slot, widths, is_needed in each]


def _split(padding: Padding, sizes: list[int], axis: int, grad: Tensor, _needs: object) -> Any:
    return dispatch("pad_adjoint", grad, padding, "K").split_with_sizes(sizes, axis)


def _is_recorded(items: _core.Items) -> bool:
    return items.requires_grad and bool(torch.is_grad_enabled())


def _hand_over(operation: str, arrays: Arrays, out: Any, arguments: Any) -> Any:
    """To a stand-in for a tensor, such as torch.fx's, which records the public call."""
    names = arguments._fields if operation == "stack" else _CONCATENATION
    keywords = dict(zip(names, arguments, strict=True))
    keywords |= keywords.pop("options")
    return handle_torch_function(getattr(ndpad, operation), arrays, arrays, out=out, **keywords)


class TorchJoiner(Joiner):
    def apply(self, operation: str, arrays: Arrays, out: Any, arguments: Any) -> Any:
        if is_dynamo_compiling():
            from ndpad.torch import _dynamo_joins

            return _dynamo_joins.apply(operation, arrays, out, arguments)
        try:
            return super().apply(operation, arrays, out, arguments)
        except TypeError:  # Looking for stand-ins beforehand would slow long lists.
            if not any(map(is_proxy, arrays)):
                raise
        return _hand_over(operation, arrays, out, arguments)

    def is_plain(self, tensor: Tensor) -> bool:
        return forward_ad._current_level < 0 and is_plain(tensor)

    def read(self, arrays: Arrays) -> _core.Items | None:
        if not self.is_plain(arrays[0]):
            return None
        return _core.tensor_items(arrays, DTYPES[arrays[0].dtype], EXCHANGE, CLASSES)

    def checked(self, arrays: Arrays) -> Arrays:
        for index, each in enumerate(arrays):
            if isinstance(each, Tensor) and not is_dense(each):
                raise TypeError(f"pad: item {index} must be dense, not sparse, nested or quantized")
        return super().checked(arrays)

    def device(self, array: Any) -> Any:
        return array.device

    def padding(self, request: Request) -> Padding:
        return read_tensor_padding(request)

    def takes(self, join: _core.Join, items: _core.Items, like: Any, padding: Padding) -> bool:
        return (like.is_cpu or join.is_one_pass) and (not _is_recorded(items) or padding.is_linear)

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        return (
            is_plain(out)
            and not (_is_recorded(items) or has_derivative(out) or out.is_inference())
            and (out.dtype, out.device) == (like.dtype, like.device)
        )

    def run(self, join: _core.Join, like: Any, out: Any) -> Any:
        result, given = _new_result(join, like) if out is None else out, in_bytes(out)
        if like.is_cpu:
            join.run(result.data_ptr(), given, get_num_threads(), OPENMP)
        else:
            device = like.get_device()
            join.launch(
                result.data_ptr(), given, device, torch._C._cuda_getCurrentRawStream(device)
            )
        if out is not None:
            torch.autograd.graph.increment_version(out)
        return result

    def run_stack(self, call: CoreCall, slots: _core.Slots) -> Any:
        join, arrays, items, padding, axis, out = call
        if not _is_recorded(items):
            return self.run(join, arrays[0], out)
        split = partial(_unstack, slots, padding.rules, join.only_fills, axis)
        return Joined.apply(partial(self.run, join, arrays[0], None), split, *arrays)

    def run_concatenation(self, call: CoreCall) -> Any:
        join, arrays, items, padding, axis, out = call
        if not _is_recorded(items):
            return self.run(join, arrays[0], out)
        split = partial(_split, padding, [each.shape[axis] for each in arrays], axis)
        return Joined.apply(partial(self.run, join, arrays[0], None), split, *arrays)

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        return torch.ones(tuple(shape), dtype=torch.bool, device=like.device)

    def counts(self, values: Any) -> Any:
        """They stay on the CPU, where ``pack_padded_sequence`` wants them."""
        if isinstance(values, np.ndarray):
            return torch.from_numpy(values)
        if not isinstance(values, list):  # torch.tensor would fix a symbol's value.
            return torch.full((), values, dtype=torch.int64, device="cpu")
        rows = [self.counts(each) for each in values]
        return torch.stack(rows) if rows else torch.empty(0, dtype=torch.int64, device="cpu")

    def mask(self, slots: _core.Slots, axes: list[int], like: Any) -> Any:
        cell = self.trues(like, (1,))
        return self.run(slots.join_mask(axes, cell.data_ptr()), cell, None)

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        if operation == "stack":
            return torch.stack(list(arrays), axis).contiguous()
        return torch.cat(list(arrays), axis)

    def settled(self, width: Size) -> Size:
        if not isinstance(width, torch.SymInt):
            return width
        shapes = sys.modules["torch.fx.experimental.symbolic_shapes"]
        return 0 if shapes.statically_known_true(width == 0) else width


def _new_result(join: _core.Join, like: Tensor) -> Tensor:
    itemsize = like.itemsize
    shape, strides = join.layout(itemsize)
    size = math.prod(shape) * itemsize
    # A DataLoader's worker moves its results to shared memory, which must not be held on to.
    if size >= SMALLEST_KEPT and like.is_cpu and get_worker_info() is None:
        return new_result(like, shape, strides, size)
    return like.new_empty_strided(shape, strides)


TORCH = TorchJoiner(torch, Tensor, TorchHost())
