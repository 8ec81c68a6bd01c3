"""Convolutions whose padding is ndpad's."""

from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling

from ndpad._padding import Padding
from ndpad.torch._dispatch import dispatch
from ndpad.torch._kernels import SUGGESTED

Convolution: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d

_RULES = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def pad_and_convolve(module: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Stands in for ``_conv_forward``. The convolution adds even zeros itself, with no copy."""
    last_first = module._reversed_padding_repeated_twice
    axes = len(last_first) // 2
    words = module.padding_rules or [_RULES[module.padding_mode]] * len(last_first)
    widths, left = [0, 0] * (input.ndim - axes), []
    for axis in range(axes):
        before, after = last_first[2 * (axes - 1 - axis) : 2 * (axes - axis)]
        is_left = before == after and words[2 * axis] == words[2 * axis + 1] == "constant"
        widths += (0, 0) if is_left else (before, after)
        left.append(before if is_left else 0)
    if any(widths):
        padding = Padding(tuple(widths), " ".join(["empty"] * (len(widths) - len(words)) + words))
        if is_dynamo_compiling():
            from ndpad.torch import _dynamo

            input = _dynamo.pad_parsed(input, padding.widths, padding.rules, SUGGESTED)
        else:
            input = dispatch("pad", input, padding, SUGGESTED)
    convolve = (torch.conv1d, torch.conv2d, torch.conv3d)[axes - 1]
    return convolve(input, weight, bias, module.stride, left, module.dilation, module.groups)


class _Converted:
    padding_rules: list[str] | None  # For each side of the last axes, in place of padding_mode.
    _conv_forward = pad_and_convolve

    def extra_repr(self) -> str:
        own: str = super().extra_repr()  # type: ignore[misc]
        return own if self.padding_rules is None else f"{own}, padding_rules={self.padding_rules}"


class Conv1d(_Converted, nn.Conv1d):
    pass


class Conv2d(_Converted, nn.Conv2d):
    pass


class Conv3d(_Converted, nn.Conv3d):
    pass


_CLASSES: dict[type, type] = {nn.Conv1d: Conv1d, nn.Conv2d: Conv2d, nn.Conv3d: Conv3d}


def can_convert(module: Convolution) -> bool:
    """False for a subclass that does the convolution, and so its padding, by itself."""
    for kind in type(module).__mro__:
        if kind in _CLASSES or kind is _Converted:
            return True
        names = getattr(getattr(vars(kind).get("forward"), "__code__", None), "co_names", None)
        bypasses = names is not None and not {"_conv_forward", "forward"} & set(names)
        if bypasses or "_conv_forward" in vars(kind):
            return False
    return False


def convert_convolution(module: Any, rules: list[str] | None) -> None:
    module.padding_rules = rules or getattr(module, "padding_rules", None)
    if type(module) in _CLASSES:
        module.__class__ = _CLASSES[type(module)]
    elif not isinstance(module, _Converted):
        # A subclass keeps its class, which parametrisations and lazy modules rely on.
        module._conv_forward = partial(pad_and_convolve, module)
