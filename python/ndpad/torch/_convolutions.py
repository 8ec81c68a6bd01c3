"""Convolutions whose padding is ndpad's.

A converted module keeps its class, which tracers, quantisation and parametrisations go by. Its mode
is in ``padding_mode`` and nowhere else, so a tool that rebuilds it either carries the mode or meets
a name that PyTorch refuses.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from ndpad import _pad
from ndpad.torch import _script
from ndpad.torch._overrides import Reference, bind, is_override, override, restore

CLASSES = (nn.Conv1d, nn.Conv2d, nn.Conv3d)

Convolution: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d

_TORCH_NAMES = {"constant": "zeros", "edge": "replicate", "wrap": "circular"}
_RULES = {name: rule for rule, name in _TORCH_NAMES.items()}
_CONVOLVE = (torch.conv1d, torch.conv2d, torch.conv3d)


def widths_of(module: Any) -> list[tuple[int, int]]:
    """For each of the last axes, from the attributes that PyTorch itself would read."""
    axes = len(module.kernel_size)
    if module.padding_mode != "zeros":
        last_first = module._reversed_padding_repeated_twice
        return [(last_first[2 * i], last_first[2 * i + 1]) for i in reversed(range(axes))]
    if module.padding == "same":
        steps = _for_each_axis(module.dilation, axes)
        totals = [steps[i] * (module.kernel_size[i] - 1) for i in range(axes)]
        return [(total // 2, total - total // 2) for total in totals]
    given = 0 if module.padding == "valid" else module.padding
    return [(each, each) for each in _for_each_axis(given, axes)]


def _for_each_axis(given: Any, axes: int) -> tuple[int, ...]:
    numbers = (given,) if isinstance(given, int) else tuple(given)
    return numbers * axes if len(numbers) == 1 else numbers


def can_convert(module: Convolution) -> bool:
    """False if a subclass or a patch may do the convolution, and so its padding, by itself."""
    convolving = {"conv1d", "conv2d", "conv3d"}
    if _names_in(vars(module).get("forward")) & convolving:
        return False
    if "_conv_forward" in vars(module):
        return is_override(module._conv_forward)
    for kind in type(module).__mro__:
        if kind in CLASSES:
            break
        names = _names_in(vars(kind).get("forward"))
        delegates = names & {"_conv_forward", "forward"} and not names & convolving
        if not delegates or "_conv_forward" in vars(kind):
            return False
    return True


def _names_in(forward: Any) -> set[str]:
    code = getattr(forward, "__code__", None)
    return {"forward"} if code is None else set(code.co_names)


def convert_convolution(module: Any, rules: list[str] | None) -> None:
    """``rules`` has a word for each side of the last axes. Without it the mode stays."""
    if rules is not None:
        _set_mode(module, rules)
    if module.padding_mode == "zeros":
        restore(module)
    else:
        override(module, conv_forward_for)


def _set_mode(module: Any, rules: list[str]) -> None:
    pairs = widths_of(module)
    widths = [width for pair in pairs for width in pair]
    used = {rule for rule, width in zip(rules, widths, strict=True) if width}
    name = used.pop() if len(used) == 1 else " ".join(rules)
    module._reversed_padding_repeated_twice = [width for pair in pairs[::-1] for width in pair]
    module.padding_mode = _TORCH_NAMES.get(name, name)
    if widths_of(module) != pairs:
        # With "zeros" PyTorch reads the widths from ``padding``, and a patch has made those differ.
        module.padding_mode = "constant"


def _split(module: Any) -> tuple[list[int], dict[int, tuple[int, int]], dict[int, Any]]:
    """The zeros that the convolution adds itself, with no copy; then ndpad's widths and modes."""
    pairs = widths_of(module)
    rules = [_RULES.get(name, name) for name in module.padding_mode.split()]
    if len(rules) == 1:
        rules = rules * (2 * len(pairs))
    if len(rules) != 2 * len(pairs):
        rule = f"be one mode, or one for each of {2 * len(pairs)} sides"
        raise ValueError(f"convolution: padding_mode {module.padding_mode!r} must {rule}")
    own, widths, modes = [], {}, {}
    for i, (before, after) in enumerate(pairs):
        sides = rules[2 * i : 2 * i + 2]
        if before == after and (before == 0 or (before > 0 and sides == ["constant"] * 2)):
            own.append(before)
        else:
            own.append(0)
            widths[i - len(pairs)], modes[i - len(pairs)] = (before, after), sides
    return own, widths, modes


def conv_forward_for(reference: Reference) -> Callable[..., Tensor]:
    """A module's ``_conv_forward``. TorchScript heeds only a plain function there."""

    def _conv_forward(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        module = reference()
        own, widths, modes = _split(module)
        if widths:
            input = _pad.pad(input, widths, modes)
        convolve = _CONVOLVE[len(own) - 1]
        return convolve(input, weight, bias, module.stride, own, module.dilation, module.groups)

    def for_script() -> Callable[..., Tensor]:
        module = reference()
        own, widths, modes = _split(module)
        steps = [_for_each_axis(each, len(own)) for each in (module.stride, own, module.dilation)]
        return _script.convolution(_CONVOLVE[len(own) - 1], widths, modes, steps, module.groups)

    vars(_conv_forward)["__prepare_scriptable__"] = for_script
    return _conv_forward


class PadAndConvolve:
    """Opens pickles of format 1, where a module's ``padding_rules`` overrode ``padding_mode``."""

    def __new__(cls, module: Convolution) -> Any:
        def set_state(state: dict[str, Any]) -> None:
            del vars(module)["__setstate__"]
            rules = state.pop("padding_rules")
            module.__setstate__(state)
            convert_convolution(module, rules)

        # The module is still empty: pickle is reading its state, and hands that over afterwards.
        if not vars(module):
            vars(module)["__setstate__"] = set_state
        return bind(module, conv_forward_for)
