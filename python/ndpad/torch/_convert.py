"""Puts ndpad into a model that is already built."""

from typing import Any, TypeVar

import torch
from torch import nn

from ndpad import _core
from ndpad._calls.errors import rename
from ndpad._calls.types import Mode
from ndpad.torch import _layers
from ndpad.torch._convolutions import Convolution, can_convert, convert_convolution, widths_of

_Model = TypeVar("_Model", bound=nn.Module)

_LAYERS = {getattr(nn, name): ours for name, ours in vars(_layers).items() if name[-5:-2] == "Pad"}


def convert(model: _Model, mode: Mode | None = None) -> _Model:
    """Make a model's padding layers and convolutions pad with ndpad, in place, and return it.

    Outputs and state-dict keys stay the same. With ``mode``, a name or a dict by axis as in
    ``ndpad.pad``, every padded convolution changes to that mode. ``model`` is any module.

    >>> import torch, ndpad.torch
    >>> tiling = ndpad.torch.convert(torch.nn.Conv2d(1, 1, 3, padding=1), {-1: "wrap", -2: "zeros"})
    >>> tiling.padding_mode
    'constant constant wrap wrap'
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"convert: model is a {type(model).__name__}, but it must be a Module")
    # Everything is checked before anything is changed.
    convolutions = []
    for name, module in model.named_modules():
        if isinstance(module, torch.jit.ScriptModule) and mode is not None:
            raise TypeError(f"convert: {name or 'the model'} is TorchScript, which cannot change")
        if mode is not None and _is_quantized_and_padded(module):
            problem = f"{name or 'the model'} is quantized, which fixes its mode"
            raise TypeError(f"convert: {problem}; convert the model before it is quantized")
        if not isinstance(module, Convolution) or not any(map(any, widths_of(module))):
            continue
        if mode is not None:
            convolutions.append((module, _read_rules(name or "the model", module, mode)))
        elif module.padding_mode != "zeros" and can_convert(module):
            convolutions.append((module, None))
    for module, rules in convolutions:
        convert_convolution(module, rules)
    for module in model.modules():
        if type(module) in _LAYERS:
            module.__class__ = _LAYERS[type(module)]
    return model


def _is_quantized_and_padded(module: Any) -> bool:
    """Quantized convolutions are no subclasses of the others."""
    is_convolution = hasattr(module, "_packed_params") and hasattr(module, "padding_mode")
    return is_convolution and not module.transposed and any(module.padding)


def _read_rules(name: str, module: Convolution, mode: Any) -> Any:
    if not can_convert(module):
        problem = f"{name} is a {type(module).__name__}, which pads by code of its own"
        raise TypeError(f"convert: {problem}; convert the other modules one by one")
    widths = widths_of(module)
    axes = len(widths)
    if isinstance(mode, dict):
        # One dict serves convolutions of every rank, so axes that this one lacks are left out.
        lacking = (*range(-3, -axes), *range(axes + 2, 5))
        mode = {axis: each for axis, each in mode.items() if axis not in lacking}
    by_axis = dict(enumerate(widths, 2))
    try:
        _, rules = _core.read_padding(
            "pad", ("float32", 4), axes + 2, by_axis, mode, {}, None, None
        )
    except (TypeError, ValueError) as error:
        rename(error, "convert", f"in {name}, ")
        raise
    words = [side.mode for side in rules.sides[4:]]
    if any(word == "empty" and any(widths[i // 2]) for i, word in enumerate(words)):
        raise ValueError(f"convert: in {name}, mode 'empty' would convolve undefined values")
    if any(side.family is _core.Family.pole for side in rules.sides[4:]):
        instead = "put ndpad.torch.Pad with lon_axis before a convolution that does not pad"
        raise ValueError(f"convert: in {name}, a pole mode needs the longitudes' axis; {instead}")
    return words
