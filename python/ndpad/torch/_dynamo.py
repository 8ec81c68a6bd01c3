"""The entry points as torch.compile sees them.

It cannot follow the parsing, which is C++, so it records these calls whole. The stage after it runs
them on fake tensors, and finds the operators. Only a trace imports this module, as that takes long.
"""

from typing import Any

import numpy as np
from torch import Tensor
from torch.compiler import allow_in_graph, disable
from torch.fx.experimental.symbolic_shapes import guard_scalar
from torch.fx.node import has_side_effect

from ndpad import _targets
from ndpad._calls.request import Request
from ndpad.torch import _front, _functional, _halo

_eager_apply = disable(lambda *request: _front.apply(Request(*request)))
_eager_pad = disable(_functional.pad)
_eager_fill_halo = disable(_halo.fill_halo)
_eager_unpad = disable(_targets.unpad)


def apply(request: Request) -> Any:
    operation, array, primal, pad_width, mode, options, _, order = request
    arrays = (operation, array, primal)
    if holds_array((pad_width, options)):
        return _eager_apply(*arrays, pad_width, mode, options, None, order)
    return _recorded_apply(*arrays, pad_width, mode, as_constants(options), None, order)


def pad(input: Tensor, pad: Any, mode: str, value: Any) -> Tensor:
    if holds_array((pad, value)):
        return _eager_pad(input, pad, mode, value)
    return _recorded_pad(input, pad, mode, as_constants(value))


def fill_halo(tensor: Tensor, pad_width: Any, mode: Any, options: dict[str, Any]) -> None:
    if holds_array((pad_width, options)):
        _eager_fill_halo(tensor, pad_width, mode, options)
    else:
        _recorded_fill_halo(tensor, pad_width, mode, as_constants(options))


def unpad(tensor: Tensor, pad_width: Any, interior: Any, channel_axis: Any) -> Any:
    options = {"interior": interior, "channel_axis": channel_axis}
    if holds_array((pad_width, options)):
        return _eager_unpad(tensor, pad_width, **options)
    return _recorded_unpad(tensor, pad_width, as_constants(options))


@has_side_effect
@allow_in_graph
def _recorded_fill_halo(*arguments: Any) -> None:
    _eager_fill_halo(*arguments)


@allow_in_graph
def _recorded_unpad(tensor: Tensor, pad_width: Any, options: dict[str, Any]) -> Any:
    return _eager_unpad(tensor, pad_width, **options)


@allow_in_graph
def _recorded_apply(*request: Any) -> Any:
    return _eager_apply(*request)


@allow_in_graph
def _recorded_pad(input: Tensor, pad: Any, mode: str, value: Any) -> Tensor:
    return _eager_pad(input, pad, mode, value)


def holds_array(value: Any) -> bool:
    """Its numbers are known only at run time, so the graph breaks, as it does for ``F.pad``."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (tuple, list)):
        return any(holds_array(each) for each in value)
    return isinstance(value, (Tensor, np.ndarray))


def as_constants(value: Any) -> Any:
    """Fills are constants of the graph, so another value compiles it again."""
    if isinstance(value, dict):
        return {key: as_constants(each) for key, each in value.items()}
    if isinstance(value, (tuple, list)):
        return [as_constants(each) for each in value]
    return guard_scalar(value) if isinstance(value, (int, float)) else value
