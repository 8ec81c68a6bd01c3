"""The entry points as torch.compile sees them.

It cannot follow the parsing, which is C++, so it records these calls whole. The stage after it runs
them on fake tensors, and finds the operators. Only a trace imports this module, as that takes long.
"""

from typing import Any

from torch import Tensor
from torch.compiler import allow_in_graph

from ndpad._fronts import Request
from ndpad._padding import Padding
from ndpad.torch import _dispatch, _front, _functional


@allow_in_graph
def apply(*request: Any) -> Any:
    return _front.apply(Request(*request))


@allow_in_graph
def pad(input: Tensor, pad: Any, mode: str, value: Any) -> Tensor:
    return _functional.pad(input, pad, mode, value)


@allow_in_graph
def pad_parsed(input: Tensor, widths: tuple[int, ...], rules: str, order: str) -> Tensor:
    return _dispatch.dispatch("pad", input, Padding(widths, rules), order)
