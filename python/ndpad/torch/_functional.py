"""The drop-in for ``torch.nn.functional.pad``."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import _has_torch_function_unary, _is_any_autocast_enabled, _is_tracing
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function

from ndpad import _core
from ndpad._calls.padding import constant_word, uniform
from ndpad._calls.recall import Recall
from ndpad._calls.symbolic import crop_first, may_be_positive
from ndpad._core import call_key
from ndpad.torch._autograd import Step, has_derivative
from ndpad.torch._dispatch import dispatch, is_symbol, plain_step, record
from ndpad.torch._elements import cell_bytes
from ndpad.torch._kernels import SUGGESTED, run, shortcuts
from ndpad.torch._lowered import TorchHost
from ndpad.torch._plain import is_plain


class _Meaning(NamedTuple):
    crop: list[tuple[int, Any, Any]]  # The arguments of narrow(), which comes first.
    step: Step


_meanings: Recall[_Meaning] = Recall()


def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: complex | None = None
) -> Tensor:
    """Pad a tensor as ``torch.nn.functional.pad`` does, at any rank and width and in any dtype.

    ``pad`` has a (before, after) pair for each of the last axes, last axis first. ``mode`` is
    ``constant``, ``reflect``, ``replicate``, ``circular`` or ``symmetric``.

    >>> import torch, ndpad.torch
    >>> ndpad.torch.pad(torch.tensor([1, 2, 3]), (3, 1), "reflect")
    tensor([2, 3, 2, 1, 2, 3, 2])
    """
    if is_dynamo_compiling():
        from ndpad.torch import _dynamo

        traced: Tensor = _dynamo.pad(input, pad, mode, value)
        return traced
    if _has_torch_function_unary(input):
        handled: Tensor = handle_torch_function(
            _itself, (input,), input, pad, mode=mode, value=value
        )
        return handled
    arguments, is_direct = (pad, mode, value), is_plain(input)
    if not is_direct and not isinstance(input, Tensor):
        given = type(input).__name__
        raise TypeError(f"pad(): argument 'input' (position 1) must be Tensor, not {given}")
    if _is_any_autocast_enabled():
        input = _as_autocast_does(input, len(_read_widths(pad)) // 2, mode)
    is_recorded = has_derivative(input)
    if is_direct and not is_recorded and (result := shortcuts.run(input, arguments)) is not None:
        return result
    if not is_direct and input.is_quantized:
        return _pad_quantized(input, pad, mode, value)
    key = call_key((input.shape, id(input.dtype), input.is_cpu, arguments))
    crop, step = _meanings.get(key) or _meanings.keep(key, _interpret(input, *arguments))
    if is_direct and not crop and is_recorded:
        recorded: Tensor = record(step, input, None)
        return recorded
    if is_direct and not crop:
        return run("pad", input, step.padding, step.order, arguments=arguments)
    for axis, start, length in crop:
        input = input.narrow(axis, start, length)
    return dispatch("pad", input, step.padding, step.order)


_itself = pad


def _interpret(input: Tensor, pad: Any, mode: Any, value: Any) -> _Meaning:
    widths = _read_widths(pad)
    if not isinstance(mode, str):
        given = type(mode).__name__
        raise TypeError(f"pad(): argument 'mode' (position 3) must be str, not {given}")
    value = read_value(value, input.dtype)
    if _is_tracing() or any(map(is_symbol, (*input.shape, *widths))):
        # Numbering the widths shows where each goes. The checks of sizes wait for the run.
        numbers = range(1, len(widths) + 1)
        _, places, rule = _core.read_torch_pad([1] * input.ndim, numbers, mode, bool(value))
        sides = tuple(widths[place - 1] if place else 0 for place in places)
        crop: list[Any] = []
        if mode == "circular":
            crop, sides = crop_first(TorchHost(), input.shape, sides)
    else:
        kept, places, rule = _core.read_torch_pad(input.shape, widths, mode, bool(value))
        sides = tuple(places)
        crop = [(axis, *each) for axis, each in enumerate(kept) if each[1] != input.shape[axis]]
    only_crops = not any(map(may_be_positive, widths))
    if mode == "constant" and value is not None and not only_crops:
        rule = constant_word(cell_bytes(value, input.dtype))
    order = "K" if mode == "constant" and only_crops else _order(input, mode)
    return _Meaning(crop, plain_step("pad", uniform(sides, rule), order))


def _order(input: Tensor, mode: str) -> str:
    """That of PyTorch's own result, since callers take views of it."""
    return SUGGESTED if mode == "constant" or (mode != "circular" and input.is_cpu) else "C"


def _read_widths(pad: Any) -> list[Any]:
    problem = "pad(): argument 'pad' (position 2) must be tuple of ints"
    if not isinstance(pad, tuple | list):
        raise TypeError(f"{problem}, not {type(pad).__name__}")
    widths = []
    for position, width in enumerate(pad):
        if isinstance(width, bool) or not hasattr(width, "__index__"):
            kind = type(width).__name__
            raise TypeError(f"{problem}, but found element of type {kind} at pos {position}")
        if is_symbol(width):
            widths.append(width)
        elif -(2**63) <= operator.index(width) < 2**63:
            widths.append(operator.index(width))
        else:
            raise TypeError(f"{problem}, but {width} at pos {position} overflows 64 bits")
    return widths


def read_value(value: Any, dtype: torch.dtype) -> Any:
    """A double, as in PyTorch, except where that would lose part of the value."""
    if value is None or (isinstance(value, complex) and dtype.is_complex):
        return value
    if getattr(value, "requires_grad", False) or not hasattr(value, "__float__"):
        given = f"{type(value).__name__}{' that requires grad' * isinstance(value, Tensor)}"
        raise TypeError(f"pad(): argument 'value' (position 4) must be float, not {given}")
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


def _pad_quantized(input: Tensor, widths: Any, mode: str, value: Any) -> Tensor:
    scale, zero = input.q_scale(), input.q_zero_point()
    if mode == "constant":
        fill = torch.tensor(float(value or 0))
        value = torch.quantize_per_tensor(fill, scale, zero, input.dtype).int_repr().item()
    padded = pad(input.int_repr(), widths, mode, value)
    return torch._make_per_tensor_quantized_tensor(padded, scale, zero)
