"""The drop-in for ``torch.nn.utils.rnn.pad_sequence``."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, get_num_threads
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function

from ndpad import _core
from ndpad._batches.stacking import Stacking
from ndpad._calls.recall import Recall
from ndpad.torch._elements import DTYPES, cell_bytes, cell_value
from ndpad.torch._functional import read_value
from ndpad.torch._joiner import TORCH
from ndpad.torch._kernels import EXCHANGE, OPENMP
from ndpad.torch._plain import CLASSES
from ndpad.torch._storages import SMALLEST_KEPT

_ALIGNS = {"right": "start", "left": "end"}
_known: Recall[_core.Sequences] = Recall()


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

        return _dynamo_joins.apply("pad_sequence", sequences, None, arguments)
    if type(sequences) is not list and not isinstance(sequences, Iterable):
        problem = f"Expected iterable for input sequences, but got arg of type: {type(sequences)}"
        raise RuntimeError(f"pad_sequence: {problem}")
    tensors = tuple(sequences)
    if tensors and TORCH.is_plain(tensors[0]):
        key = _core.call_key((arguments, id(tensors[0].dtype)))
        known = _known.get(key) or _known.keep(key, _prepare(tensors, *arguments))
        if (result := known.run(tensors, get_num_threads())) is not None:
            return result
    for index, each in enumerate(tensors):
        if isinstance(each, Tensor):
            continue
        if hasattr(each, "__torch_function__"):  # A stand-in, such as torch.fx's.
            return handle_torch_function(_itself, tensors, tensors, *arguments)
        given = type(each).__name__
        raise TypeError(f"expected Tensor as element {index} in argument 0, but got {given}")
    cell, axis, align = _read_arguments(tensors, *arguments)
    first = tensors[0]
    if first.ndim == 0:
        raise RuntimeError("pad_sequence: a sequence must have an axis, but the first is 0-d")
    options = {"constant_values": cell_value(cell, first.dtype)}
    how = Stacking(axis, None, None, align, False, "constant", options, False, False, None)
    return TORCH.apply("stack", tuple(_as_first(each, first) for each in tensors), None, how)


_itself = pad_sequence


def _prepare(tensors: tuple[Tensor, ...], *arguments: Any) -> _core.Sequences:
    dtype, parsed = DTYPES[tensors[0].dtype], _read_arguments(tensors, *arguments)
    return _core.Sequences(EXCHANGE, CLASSES, OPENMP, SMALLEST_KEPT, dtype, *parsed)


def _read_arguments(
    tensors: tuple[Tensor, ...], batch_first: Any, value: Any, side: Any
) -> tuple[bytes, int, str]:
    """Apply PyTorch's checks, in its order. Return the fill's bytes, the axis and the alignment."""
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
    dtype = tensors[0].dtype
    return cell_bytes(read_value(value, dtype), dtype), int(not batch_first), _ALIGNS[side]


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
