"""The drop-in for ``torch.nn.functional.pad``."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function, has_torch_function_unary

from ndpad import _core
from ndpad._calls.padding import Padding, in_pairs
from ndpad._calls.symbolic import are_known, crop_first, may_be_positive
from ndpad._calls.types import TorchMode
from ndpad._fronts.torch.dispatch import MEMORY, dispatch, read_symbol
from ndpad._fronts.torch.elements import DTYPES, cell_bytes
from ndpad._fronts.torch.front import FRONT
from ndpad.torch._boundaries.operations import register
from ndpad.torch._boundaries.scopes import current_scope

_pad_usual = MEMORY.functional_pad


def pad(
    input: Tensor, pad: Sequence[int], mode: TorchMode = "constant", value: complex | None = None
) -> Tensor:
    """Pad a tensor as ``torch.nn.functional.pad`` does, at any rank and width and in any dtype.

    Parameters
    ----------
    input
        A tensor on any device.
    pad
        A flat (before, after) pair for each of the last axes, last axis first. Negative ones crop.
    mode
        ``constant``, ``reflect``, ``replicate``, ``circular`` or ``symmetric``.
    value
        The border of ``constant``. The default is 0.

    Examples
    --------
    >>> import torch, ndpad.torch
    >>> ndpad.torch.pad(torch.tensor([1, 2, 3]), (3, 1), "reflect")
    tensor([2, 3, 2, 1, 2, 3, 2])
    """
    result: Tensor
    if is_dynamo_compiling():
        # Dynamo shows a converted module's scope only PyTorch's own functions.
        scope, arguments = current_scope(), (input, pad, mode, value)
        result = _record(*arguments) if scope is None else scope.run(_record, arguments, {})
    elif has_torch_function_unary(input):
        result = handle_torch_function(_itself, (input,), input, pad, mode=mode, value=value)
    elif (result := _pad_usual(input, pad, mode, value)) is NotImplemented:
        result = pad_step_by_step(input, pad, mode, value)
    return result


def _record(input: Tensor, pad: Any, mode: str, value: Any) -> Any:
    return FRONT.record(_itself, input, pad=pad, mode=mode, value=value)


_itself = pad
register(__name__, "pad", _record)
register("ndpad.torch", "pad", pad)


def pad_step_by_step(input: Any, pad: Any, mode: Any, value: Any) -> Tensor:
    if not isinstance(input, Tensor):
        raise wrong_type("pad", "input", 1, "Tensor", input)
    widths = _read_widths(pad)
    if not isinstance(mode, str):
        raise wrong_type("pad", "mode", 3, "str", mode)
    if input.is_quantized:
        return _pad_quantized(input, pad, mode, value)
    input = _as_autocast_does(input, len(widths) // 2, mode)
    value, shape = read_value(value, input.dtype), input.shape
    read = partial(_core.read_torch_pad, DTYPES[input.dtype])
    rest = (mode, value, partial(cell_bytes, input.dtype))
    slices: Any
    if are_known(*shape, *widths):
        slices, (sides, rules), order = read(shape, input.is_cpu, widths, *rest)
    else:
        # Sizes that are sure to be valid stand in. The checks of the real ones wait for the run.
        signs = [int(may_be_positive(width)) for width in widths]
        slices, (_, rules), order = read([1] * input.ndim, input.is_cpu, signs, *rest)
        sides = (0,) * (2 * input.ndim - len(widths)) + sum(in_pairs(widths)[::-1], ())
        if mode == "circular":
            slices, sides = crop_first(FRONT.sizes, shape, sides)
    for axis, start, length in slices:
        input = input.narrow(axis, start, length)
    return dispatch("pad", input, Padding(sides, rules), order)


def wrong_type(function: str, name: str, position: int, wanted: str, given: object) -> TypeError:
    """In PyTorch's words."""
    is_trained = name == "value" and getattr(given, "requires_grad", False)
    kind = type(given).__name__ + " that requires grad" * is_trained
    argument = f"argument '{name}' (position {position})"
    return TypeError(f"{function}(): {argument} must be {wanted}, not {kind}")


def _read_widths(pad: Any) -> list[Any]:
    if not isinstance(pad, tuple | list):
        raise wrong_type("pad", "pad", 2, "tuple of ints", pad)
    problem = "pad(): argument 'pad' (position 2) must be tuple of ints"
    widths = []
    for position, width in enumerate(pad):
        # PyTorch looks at the type of the first alone.
        if (isinstance(width, bool) and position == 0) or not hasattr(width, "__index__"):
            kind = type(width).__name__
            raise TypeError(f"{problem}, but found element of type {kind} at pos {position}")
        if (symbol := read_symbol(width)) is not None:
            widths.append(symbol)
        elif -(2**63) <= operator.index(width) < 2**63:
            widths.append(int(operator.index(width)))
        else:
            raise TypeError(f"{problem}, but {width} at pos {position} overflows 64 bits")
    return widths


def read_value(value: Any, dtype: torch.dtype) -> Any:
    """A double, as in PyTorch, except where that would lose part of the value."""
    if value is None or (isinstance(value, complex) and dtype.is_complex):
        return value
    if getattr(value, "requires_grad", False) or not hasattr(value, "__float__"):
        raise wrong_type("pad", "value", 4, "float", value)
    number = value.item() if hasattr(value, "item") else value
    if isinstance(number, int) and dtype in (torch.int64, torch.uint64):
        limits = torch.iinfo(dtype)
        if limits.min <= number <= limits.max:
            return number
    return float(number)


def _as_autocast_does(input: Tensor, pairs: int, mode: str) -> Tensor:
    """On the CPU, PyTorch's autocast runs these modes in float32."""
    is_listed = pairs <= {"reflect": 2, "replicate": 3}.get(mode, -1)
    is_narrow = input.is_floating_point() and input.itemsize < 4
    widens = is_listed and is_narrow and input.is_cpu and torch.is_autocast_enabled("cpu")
    return input.float() if widens else input


def _pad_quantized(input: Tensor, widths: Any, mode: Any, value: Any) -> Tensor:
    if mode == "constant":
        fill, scale, zero = torch.tensor(float(value or 0)), input.q_scale(), input.q_zero_point()
        value = torch.quantize_per_tensor(fill, scale, zero, input.dtype).int_repr().item()
    cells = pad(input.int_repr(), widths, mode, value)
    result = torch.empty_quantized([0], input)
    return result.set_(cells.untyped_storage(), 0, cells.shape, cells.stride())
