"""Stacking and concatenation as torch.compile sees them: recorded whole, as in ``_dynamo.py``."""

from typing import Any

from torch import Tensor
from torch.compiler import allow_in_graph, disable

from ndpad._batches.stacking import Stacking
from ndpad._pad import pad
from ndpad.torch import _sequences
from ndpad.torch._dynamo import as_constants, holds_array
from ndpad.torch._joiner import TORCH


@disable
def _eager(operation: str, arrays: Any, arguments: Any) -> Any:
    if operation == "pad_sequence":
        return _sequences.pad_sequence(arrays, *arguments)
    parsed = Stacking(*arguments) if operation == "stack" else arguments
    return TORCH.apply(operation, tuple(arrays), None, parsed)


@allow_in_graph
def _recorded(operation: str, arrays: Any, arguments: Any) -> Any:
    return _eager(operation, arrays, arguments)


def apply(operation: str, arrays: Any, out: Any, arguments: Any) -> Any:
    arguments = list(arguments)
    if holds_array(arguments):
        result = _eager(operation, list(arrays), arguments)
    else:
        # The widths of a concatenation may stay symbols.
        kept = 1 if operation == "concatenate" else None
        fixed = [each if i == kept else as_constants(each) for i, each in enumerate(arguments)]
        result = _recorded(operation, list(arrays), fixed)
    if out is None:
        return result
    if isinstance(result, Tensor):
        return pad(result, 0, out=out)
    return pad(result[0], 0, out=out), *result[1:]
