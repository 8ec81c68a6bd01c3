"""The drop-in for ``torch.nn.utils.rnn.pad_sequence``."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function

from ndpad import _core
from ndpad._joiner import CoreCall
from ndpad._padding import Padding
from ndpad._recall import Recall
from ndpad._stacking import Stacking
from ndpad.torch._elements import cell_bytes, cell_value
from ndpad.torch._functional import _read_value
from ndpad.torch._joiner import TORCH

_ALIGNS = {"right": ("start",), "left": ("end",)}
_cells: Recall[bytes] = Recall()


def pad_sequence(
    sequences: Tensor | Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack tensors of different lengths as ``torch.nn.utils.rnn.pad_sequence`` does.

    >>> import torch, ndpad.torch
    >>> ndpad.torch.pad_sequence([torch.tensor([1, 2]), torch.tensor([3])], batch_first=True)
    tensor([[1, 2],
            [3, 0]])
    """
    arguments = (batch_first, padding_value, padding_side)
    if is_dynamo_compiling():
        from ndpad.torch import _dynamo_joins

        traced: Tensor = _dynamo_joins.apply("pad_sequence", sequences, None, arguments)
        return traced
    if type(sequences) is not list and not isinstance(sequences, Iterable):
        problem = f"Expected iterable for input sequences, but got arg of type: {type(sequences)}"
        raise RuntimeError(f"pad_sequence: {problem}")
    tensors = tuple(sequences)
    items = TORCH.read(tensors) if tensors else None
    if items is None:
        for index, each in enumerate(tensors):
            if isinstance(each, Tensor):
                continue
            if hasattr(each, "__torch_function__"):  # A stand-in, such as torch.fx's.
                handled: Tensor = handle_torch_function(_itself, tensors, tensors, *arguments)
                return handled
            given = type(each).__name__
            raise TypeError(f"expected Tensor as element {index} in argument 0, but got {given}")
    cell = _checked_cell(tensors, *arguments)
    first, axis, align = tensors[0], int(not batch_first), _ALIGNS[padding_side]
    slots = None if items is None else _core.Slots(items, axis, (), (), align, False)
    if items is None or slots is None or any(map(any, slots.padded_sides()[1:])):
        options = {"constant_values": cell_value(cell, first.dtype)}
        how = Stacking(axis, None, None, *align, False, "constant", options, False, False, None)
        batch: Tensor = TORCH.apply("stack", tuple(_as_first(x, first) for x in tensors), None, how)
        return batch
    padding = Padding((), " ".join([f"constant={cell.hex()}"] * 2 * first.ndim))
    call = CoreCall(slots.join(padding.rules), tensors, items, padding, axis, None)
    result: Tensor = TORCH.run_stack(call, slots)
    return result


_itself = pad_sequence


def _checked_cell(tensors: tuple[Tensor, ...], batch_first: Any, value: Any, side: Any) -> bytes:
    """Apply PyTorch's checks, in its order, and return the bytes of the fill."""
    if not isinstance(batch_first, bool | np.bool_):
        raise _wrong_type("batch_first", 2, "bool", batch_first)
    if type(value) not in (int, float) and (
        getattr(value, "requires_grad", False)
        or getattr(value, "ndim", 0) > 0
        or not hasattr(value, "__float__")
    ):
        raise _wrong_type("padding_value", 3, "float", value)
    if not isinstance(side, str):
        raise _wrong_type("padding_side", 4, "str", side)
    if not tensors:
        raise RuntimeError("received an empty list of sequences")
    if side not in _ALIGNS:
        raise RuntimeError(f"Expected padding_side to be one of left or right, but got {side}.")
    if tensors[0].ndim == 0:
        raise RuntimeError("pad_sequence: a sequence must have an axis, but the first is 0-d")
    dtype = tensors[0].dtype
    key = _core.call_key((value, id(dtype)))
    return _cells.get(key) or _cells.keep(key, cell_bytes(_read_value(value, dtype), dtype))


def _wrong_type(name: str, position: int, wanted: str, value: object) -> TypeError:
    argument = f"argument '{name}' (position {position})"
    return TypeError(f"pad_sequence(): {argument} must be {wanted}, not {type(value).__name__}")


def _as_first(tensor: Tensor, first: Tensor) -> Tensor:
    """PyTorch copies each sequence into its place, which casts, moves and broadcasts it."""
    shape = (tensor.size(0), *first.shape[1:])
    if (tensor.dtype, tensor.device, tensor.ndim) == (first.dtype, first.device, first.ndim) and (
        torch.jit.is_tracing() or tensor.shape[1:] == first.shape[1:]
    ):
        return tensor
    return first.new_empty(shape).copy_(tensor)
