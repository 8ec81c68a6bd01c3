"""The drop-in for ``torch.nn.utils.rnn.pad_sequence``."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from ndpad._batches import stack
from ndpad._calls.types import AlignName
from ndpad._fronts.torch.dispatch import MEMORY
from ndpad._fronts.torch.elements import cell_bytes, cell_value
from ndpad._fronts.torch.front import FRONT
from ndpad.torch._functional import read_value, wrong_type

_ALIGNS: dict[str, AlignName] = {"right": "start", "left": "end"}


def pad_sequence(
    sequences: Tensor | Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: Literal["left", "right"] = "right",
) -> Tensor:
    """Stack tensors of different lengths as ``torch.nn.utils.rnn.pad_sequence`` does.

    Parameters
    ----------
    sequences
        Tensors that differ only in the size of their first axis.
    batch_first
        Whether the result's axes are (batch, length, ...), and not (length, batch, ...).
    padding_value
        What fills the rest of a shorter tensor's place.
    padding_side
        Where that goes: ``right`` is after the data, and ``left`` before it.

    Examples
    --------
    >>> import torch, ndpad.torch
    >>> ndpad.torch.pad_sequence([torch.tensor([1, 2]), torch.tensor([3])], batch_first=True)
    tensor([[1, 2],
            [3, 0]])
    """
    if type(sequences) is not list and not isinstance(sequences, Iterable):
        problem = f"Expected iterable for input sequences, but got arg of type: {type(sequences)}"
        raise RuntimeError(f"pad_sequence: {problem}")
    tensors = tuple(sequences)
    result: Tensor = NotImplemented
    if not torch.compiler.is_dynamo_compiling():
        result = MEMORY.pad_sequence(tensors, batch_first, padding_value, padding_side)
    if result is not NotImplemented:
        return result
    if FRONT.is_recording(tensors):
        options = {"padding_value": padding_value, "padding_side": padding_side}
        return FRONT.record(pad_sequence, tensors, batch_first=batch_first, **options)
    _check(tensors, batch_first, padding_value, padding_side)
    first = tensors[0]
    fill = cell_value(cell_bytes(first.dtype, read_value(padding_value, first.dtype)), first.dtype)
    if first.ndim == 0:
        raise RuntimeError("pad_sequence: a sequence must have an axis, but the first is 0-d")
    alike = [_as_first(each, first) for each in tensors]
    axis, align = int(not batch_first), _ALIGNS[padding_side]
    return stack(alike, axis=axis, align=align, constant_values=fill)


def _check(tensors: tuple[Any, ...], batch_first: Any, value: Any, side: Any) -> None:
    """PyTorch's checks, in its order."""
    for index, each in enumerate(tensors):
        if not isinstance(each, Tensor):
            given = type(each).__name__
            raise TypeError(f"expected Tensor as element {index} in argument 0, but got {given}")
    if not isinstance(batch_first, bool | np.bool_):
        raise wrong_type("pad_sequence", "batch_first", 2, "bool", batch_first)
    if type(value) not in (int, float) and (
        getattr(value, "requires_grad", False)
        or getattr(value, "ndim", 0) > 0
        or not hasattr(value, "__float__")
    ):
        raise wrong_type("pad_sequence", "padding_value", 3, "float", value)
    if not isinstance(side, str):
        raise wrong_type("pad_sequence", "padding_side", 4, "str", side)
    if not tensors:
        raise RuntimeError("received an empty list of sequences")
    if side not in _ALIGNS:
        raise RuntimeError(f"Expected padding_side to be one of left or right, but got {side}.")


def _as_first(tensor: Tensor, first: Tensor) -> Tensor:
    """PyTorch copies each sequence into its place, which casts, moves and broadcasts it."""
    shape = (tensor.size(0), *first.shape[1:])
    if (tensor.dtype, tensor.device, tensor.ndim) == (first.dtype, first.device, first.ndim) and (
        torch.jit.is_tracing() or tensor.shape[1:] == first.shape[1:]
    ):
        return tensor
    return first.new_empty(shape).copy_(tensor)
