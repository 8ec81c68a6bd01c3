"""Convolutions whose padding is ndpad's.

A converted module keeps its class, which tracers, quantisation and parametrisations go by. Its mode
is in ``padding_mode`` and nowhere else, so a tool that rebuilds it either carries the mode or meets
a name that PyTorch refuses.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling

from ndpad.torch import _script
from ndpad.torch._boundaries.calls import Boundary, Call
from ndpad.torch._boundaries.classes import Scoped
from ndpad.torch._boundaries.convolve import convolve, split, widths_for
from ndpad.torch._boundaries.margins import for_each_axis
from ndpad.torch._boundaries.scopes import current_scope
from ndpad.torch._boundaries.settings import ATTRIBUTE, Modes, modes_of
from ndpad.torch._overrides import Reference, bind, is_override, override, restore

CLASSES = (nn.Conv1d, nn.Conv2d, nn.Conv3d)

Convolution: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d

EARLIER = "_before_convert"  # The attribute that holds what revert needs.

_TORCH_NAMES = {"constant": "zeros", "edge": "replicate", "wrap": "circular"}
_RULES = {name: rule for rule, name in _TORCH_NAMES.items()}
_CONVOLVE = (torch.conv1d, torch.conv2d, torch.conv3d)
_BELOW_SCOPES = (torch.ops.aten.conv1d, torch.ops.aten.conv2d, torch.ops.aten.conv3d)


def widths_of(module: Any) -> list[tuple[int, int]]:
    """For each of the last axes, from the attributes that PyTorch itself would read."""
    axes = len(module.kernel_size)
    if module.padding_mode != "zeros":
        last_first = module._reversed_padding_repeated_twice
        return [(last_first[2 * i], last_first[2 * i + 1]) for i in reversed(range(axes))]
    return widths_for(module.padding, module.kernel_size, module.dilation)


def is_padded(module: Any) -> bool:
    return isinstance(module, CLASSES) and any(map(any, widths_of(module)))


def delegates(module: Convolution) -> bool:
    """False if a subclass or a patch may do the convolution, and so its padding, by itself."""
    convolving = {"conv1d", "conv2d", "conv3d"}
    if _names_in(vars(module).get("forward")) & convolving:
        return False
    if "_conv_forward" in vars(module):
        return is_override(module._conv_forward)
    for kind in type(module).__mro__:
        if Scoped in kind.__bases__:
            continue
        if kind in CLASSES:
            break
        names = _names_in(vars(kind).get("forward"))
        passes_on = names & {"_conv_forward", "forward"} and not names & convolving
        if not passes_on or "_conv_forward" in vars(kind):
            return False
    return True


def _names_in(forward: Any) -> set[str]:
    code = getattr(forward, "__code__", None)
    return {"forward"} if code is None else set(code.co_names)


def convert_convolution(module: Any, rules: list[str] | None) -> None:
    """``rules`` has a word for each side of the last axes. Without it the mode stays."""
    vars(module).setdefault(EARLIER, (module.padding_mode, module._reversed_padding_repeated_twice))
    if rules is not None:
        _set_mode(module, rules)
    if module.padding_mode != "zeros" or ATTRIBUTE in vars(module):
        override(module, conv_forward_for)
    elif vars(module)[EARLIER][0] == "zeros":
        revert_convolution(module)
    else:
        restore(module)


def change_modes(module: Any, named: Modes) -> None:
    pairs = widths_of(module)
    if any(any(pairs[axis]) for axis in named):
        words = [word for sides in (_modes_of(module) | named).values() for word in sides]
        convert_convolution(module, [_RULES.get(word, word) for word in words])
    elif ATTRIBUTE in vars(module):
        override(module, conv_forward_for)


def revert_convolution(module: Any) -> None:
    restore(module)
    if EARLIER in vars(module):
        module.padding_mode, module._reversed_padding_repeated_twice = vars(module).pop(EARLIER)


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


def _modes_of(module: Any) -> Modes:
    rank = len(module.kernel_size)
    rules = [_RULES.get(name, name) for name in module.padding_mode.split()]
    if len(rules) == 1:
        rules = rules * (2 * rank)
    if len(rules) != 2 * rank:
        rule = f"be one mode, or one for each of {2 * rank} sides"
        raise ValueError(f"convolution: padding_mode {module.padding_mode!r} must {rule}")
    return {i - rank: rules[2 * i : 2 * i + 2] for i in range(rank)}


def conv_forward_for(reference: Reference) -> Callable[..., Tensor]:
    """A module's ``_conv_forward``. TorchScript heeds only a plain function there."""

    def _conv_forward(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        module = reference()
        pairs, all_modes = widths_of(module), _modes_of(module)
        own, widths, modes = split(pairs, all_modes)
        function, scope = _CONVOLVE[len(own) - 1], current_scope()
        if scope is not None and any(own):  # These zeros are the module's choice.
            function = _BELOW_SCOPES[len(own) - 1]
        steps = (module.stride, own, module.dilation, module.groups)
        result = convolve(function, input, weight, bias, widths, modes, *steps)
        if scope is not None and not is_dynamo_compiling():
            scope.periods.follow(_noted_call(module, scope.found), input, result)
        return result

    def for_script() -> Callable[..., Tensor]:
        module = reference()
        own, widths, modes = split(widths_of(module), _modes_of(module))
        given = (module.stride, own, module.dilation)
        steps = [tuple(for_each_axis(each, len(own))) for each in given]
        return _script.convolution(_CONVOLVE[len(own) - 1], widths, modes, steps, module.groups)

    vars(_conv_forward)["__prepare_scriptable__"] = for_script
    return _conv_forward


def _noted_call(module: Any, found: list[Boundary] | None) -> Call:
    """The module's call, as a scope would have seen it."""
    pairs, modes = widths_of(module), _modes_of(module)
    setting, rank = vars(module).get(ATTRIBUTE, ""), len(pairs)
    call = Call(f"conv{rank}d", _CONVOLVE[rank - 1], setting, found)
    padded = {axis: pairs[axis] for axis in modes if max(pairs[axis]) > 0}
    call.note(padded, modes, EARLIER in vars(module))
    named = modes_of(setting, rank)
    call.extended = {axis: modes[axis] for axis in padded if modes[axis] == named.get(axis)}
    call.ratios = [(step, 1) for step in for_each_axis(module.stride, rank)]
    return call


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
