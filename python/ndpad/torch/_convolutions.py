"""Convolutions whose padding is ndpad's."""

import weakref
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

import ndpad

CLASSES = (nn.Conv1d, nn.Conv2d, nn.Conv3d)

Convolution: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d


def widths_of(module: Any) -> list[tuple[int, int]]:
    """For each of the last axes, from the attributes that PyTorch itself would read."""
    given, axes = module.padding, len(module.kernel_size)
    if module.padding_mode == "zeros" and not isinstance(given, str):
        return [(each, each) for each in ([given] * axes if isinstance(given, int) else given)]
    last_first = module._reversed_padding_repeated_twice
    return [(last_first[2 * i], last_first[2 * i + 1]) for i in reversed(range(axes))]


class PadAndConvolve:
    """Stands in for a module's ``_conv_forward``.

    The module keeps its class, which tracers, quantisation and parametrisations go by.
    """

    def __init__(self, module: Convolution) -> None:
        # A cycle would keep the weights alive after the model is dropped.
        self.module = weakref.ref(module)

    def __reduce__(self) -> tuple[Any, ...]:
        return PadAndConvolve, (self.module(),)

    def __call__(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        module: Any = self.module()
        pairs = widths_of(module)
        names = module.padding_rules or [module.padding_mode] * (2 * len(pairs))
        widths, modes, own = {}, {}, []
        for i, (before, after) in enumerate(pairs):
            sides = names[2 * i : 2 * i + 2]
            # The convolution adds even zeros itself, with no copy.
            if before == after and (
                before == 0 or all(name in ("zeros", "constant") for name in sides)
            ):
                own.append(before)
            else:
                own.append(0)
                widths[i - len(pairs)], modes[i - len(pairs)] = (before, after), sides
        if widths:
            input = ndpad.pad(input, widths, modes)
        convolve = (torch.conv1d, torch.conv2d, torch.conv3d)[len(pairs) - 1]
        return convolve(input, weight, bias, module.stride, own, module.dilation, module.groups)


def can_convert(module: Convolution) -> bool:
    """False if a subclass or a patch may do the convolution, and so its padding, by itself."""
    if "_conv_forward" in vars(module):
        return isinstance(module._conv_forward, PadAndConvolve)
    for kind in type(module).__mro__:
        if kind in CLASSES:
            break
        code = getattr(vars(kind).get("forward"), "__code__", None)
        names = {"forward"} if code is None else set(code.co_names)
        delegates = names & {"_conv_forward", "forward"} and not names & {
            "conv1d",
            "conv2d",
            "conv3d",
        }
        if not delegates or "_conv_forward" in vars(kind):
            return False
    return True


def convert_convolution(module: Any, rules: list[str] | None) -> None:
    """``rules`` has a word for each side of the last axes, in place of ``padding_mode``."""
    module.padding_rules = rules or getattr(module, "padding_rules", None)
    module._conv_forward = PadAndConvolve(module)
