"""The public functions as torch.compile sees them.

It cannot follow the parsing, which is C++, so it records each call whole. The stage after it runs
that on fake tensors, and finds the operators. Only a trace imports this module, as that takes long.
"""

import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import SymFloat, Tensor, as_tensor
from torch.compiler import allow_in_graph, assume_constant_result, disable
from torch.fx.experimental import symbolic_shapes
from torch.fx.node import has_side_effect

from ndpad import _core
from ndpad._calls.goals import Goal
from ndpad._fronts.torch.private import mark_cacheable, show_pads_to_modes

# The arguments that may stay symbols. Fills and axes are constants of the graph.
_SIZES = (
    "pad_width",
    "pad",
    "shape",
    "max_shape",
    "multiple",
    "same",
    "stride",
    "dilation",
    "size",
    "output_size",
)
# These are operands.
_TENSORS = ("out", "weights")

# Without this, any number passes for a symbol, and a float is fixed only in _recorded.
_SEES_SYMBOLS = hasattr(symbolic_shapes, "has_static_value")


@disable
def _eager(module: str, name: str, arrays: Any, keywords: dict[str, Any]) -> Any:
    return getattr(sys.modules[module], name)(*arrays, **keywords)


@has_side_effect  # It may write to out, or to a halo.
@allow_in_graph
def _recorded(module: str, name: str, arrays: Any, keywords: dict[str, Any]) -> Any:
    fixed = _mapped(lambda each: float(each) if isinstance(each, SymFloat) else each, keywords)
    return _eager(module, name, arrays, fixed)


mark_cacheable(_recorded, _core.version())
show_pads_to_modes()


def record(public: Any, arrays: Any, keywords: dict[str, Any]) -> Any:
    """The graph names the function, since it cannot hold it."""
    others = [value for name, value in keywords.items() if name not in (*_SIZES, *_TENSORS)]
    if _holds_array(others):  # A fill that only the run knows breaks the graph, as for F.pad.
        return _eager(public.__module__, public.__name__, arrays, keywords)
    fixed = {
        name: _mapped(_as_numbers if name in _SIZES else _as_constant, value)
        for name, value in keywords.items()
    }
    return _recorded(public.__module__, public.__name__, arrays, fixed)


def read_goal(shape: Any, arguments: tuple[Any, ...]) -> Goal:
    """The core reads the goal once, with a name such as "#0" in the place of each symbol."""
    symbols: list[Any] = []

    def hide(size: Any) -> Any:
        if type(size) is not int or (_SEES_SYMBOLS and symbolic_shapes.has_static_value(size)):
            return _as_constant(size)
        symbols.append(size)
        return f"#{len(symbols) - 1}"

    def restore(size: Any) -> Any:
        if _is_name(size):
            return symbols[int(size[1:])]
        # A new number, since Dynamo cannot guard the type of one from a constant result.
        return size + 0 if isinstance(size, int) else size

    shape, target, *others = _mapped(_as_numbers, (shape, *arguments))
    shape, target = _mapped(hide, (shape, target))
    goal = _read_constant_goal(shape, (target, *_mapped(_as_constant, others)))
    return Goal(*_mapped(restore, goal))


@assume_constant_result
def _read_constant_goal(shape: Any, arguments: Any) -> Any:
    return _core.read_goal(shape, arguments, lambda size: size if _is_name(size) else None)


def _is_name(size: Any) -> bool:
    return isinstance(size, str) and size.startswith("#")


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(function, each) for key, each in value.items()}
    if isinstance(value, (tuple, list)):
        return [_mapped(function, each) for each in value]
    return function(value)


def _holds_array(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (tuple, list)):
        return any(_holds_array(each) for each in value)
    return isinstance(value, (Tensor, np.ndarray))


def _as_numbers(value: Any) -> Any:
    if not isinstance(value, (Tensor, np.ndarray)):
        return value
    # In place of tolist, which older releases trace into a graph that they cannot compile.
    tensor = as_tensor(value)
    return tensor.item() if tensor.ndim == 0 else [_as_numbers(each) for each in tensor]


def _as_constant(value: Any) -> Any:
    """Another value compiles the graph again."""
    if isinstance(value, float) and _SEES_SYMBOLS:
        return symbolic_shapes.guard_scalar(value)
    return operator.index(value) if type(value) is int else value
