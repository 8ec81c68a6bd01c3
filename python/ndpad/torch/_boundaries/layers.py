"""PyTorch's own layers, whose boundaries can be read from their attributes before any call.

That lets ``convert`` leave those that have none, refuse early, and give TorchScript the others.
"""

from types import FunctionType
from typing import Any

import torch
from torch import Tensor, nn

from ndpad.torch import _layers, _script
from ndpad.torch._boundaries import margins, operations, pads
from ndpad.torch._boundaries.margins import Margin
from ndpad.torch._boundaries.settings import Modes, modes_of, ranks_of


def _classes(*names: str) -> tuple[Any, ...]:
    return tuple(getattr(nn, f"{name}{rank}d") for name in names for rank in "123")


TRANSPOSED = _classes("ConvTranspose")
POOLING = _classes("MaxPool", "AvgPool", "LPPool")
_PADS = _classes("ConstantPad", "ZeroPad", "ReflectionPad", "ReplicationPad", "CircularPad")
OUR_PADS = {kind: getattr(_layers, kind.__name__) for kind in _PADS}
PADDING = (*_PADS, _layers.Pad, nn.Unfold)
_RESIZING = (nn.Upsample, nn.UpsamplingBilinear2d)
_LAYERS = (*TRANSPOSED, *POOLING, *_RESIZING, *OUR_PADS.values())
_RANKS = {"linear": 1, "trilinear": 3}


def is_layer(kind: type) -> bool:
    return kind in _LAYERS


def rank_of(module: nn.Module) -> int | None:
    """How many spatial axes a convolution or a pooling has."""
    for kind in (*_classes("Conv"), *TRANSPOSED, *POOLING):
        if isinstance(module, kind):
            return int(kind.__name__[-2])
    return None


def may_have_boundary(module: Any) -> bool:
    """Of a module whose code is all PyTorch's. A lazy transposed convolution counts too."""
    if isinstance(module, PADDING):
        return True
    if isinstance(module, nn.Upsample):
        return module.mode in margins.REACH
    if isinstance(module, TRANSPOSED + POOLING):
        # Where a transposed one's windows overlap, an output_size can give it a boundary.
        overlaps = module.kernel_size != module.stride
        return any(any(each.steps) for each in _margins(module, is_widest=overlaps))
    return isinstance(module, nn.Fold)


def pads_by_itself(module: Any) -> bool:
    """Whether the code that a subclass inherits has a boundary that only a scope changes."""
    if isinstance(module, _classes("Conv")):
        is_padded = module.padding not in ("valid", (0,) * len(module.kernel_size))
        return is_padded and "_conv_forward" not in vars(module)
    return may_have_boundary(module)


def _margins(module: Any, is_widest: bool = False) -> list[Any]:
    """``is_widest`` allows for any ``output_size``."""
    if isinstance(module, nn.Upsample):
        scales = margins.for_each_axis(module.scale_factor, _RANKS.get(module.mode, 2))
        return [margins.of_resizing(*margins.sizes_for(x), module.mode, False) for x in scales]
    rank, kernel = rank_of(module) or 0, module.kernel_size
    padding, dilation = getattr(module, "padding", 0), getattr(module, "dilation", 1)
    if isinstance(module, POOLING):
        stride = module.stride or kernel
        return margins.of_pooling(rank, kernel, stride, padding, dilation, module.ceil_mode)
    extra = [step - 1 for step in module.stride] if is_widest else [0] * rank
    extra = list(map(max, extra, module.output_padding))
    return margins.of_transposed(kernel, module.stride, padding, extra, dilation)


def why_not_convertible(module: Any, setting: str) -> str | None:
    """What can be told without an input."""
    if isinstance(module, nn.Upsample) and module.mode in margins.REACH and module.scale_factor:
        each_axis = _margins(module)
        for axis, sides in modes_of(setting, len(each_axis)).items():
            margin = each_axis[axis]
            if operations.is_kept_by_resizing(sides, False) or margin == Margin((0, 0), 1, 1):
                continue
            if margin is None or module.align_corners:
                return operations.NOT_WHOLE if margin is None else operations.ALIGNED
    return None


def has_shifted_windows(module: Any) -> bool:
    """Swin's boundary is in a mask, where no call shows it. Its libraries share these names."""
    shifts = margins.for_each_axis(vars(module).get("shift_size"), 1)
    return "window_size" in vars(module) and any(isinstance(x, int) and x for x in shifts)


def why_not_scriptable(module: Any) -> str | None:
    if isinstance(module, nn.Upsample) and not module.scale_factor:
        return "has a size in place of a scale_factor"
    return "returns indices" if getattr(module, "return_indices", False) else None


# TorchScript compiles one of these as the layer's forward. They read the constants of _plan.
def _around_layer(self: Any, input: Tensor) -> Tensor:
    crops, sides, modes, arguments = self._plan
    if arguments is None:
        return _script.crop(self._plain_forward(_script.pad_sides(input, sides, modes)), crops)
    return _script.crop(self._plain_forward(torch.ops.ndpad.pad_with(input, arguments)), crops)


def _around_transposed(self: Any, input: Tensor, output_size: list[int] | None = None) -> Tensor:
    crops, sides, modes, arguments = self._plan
    if output_size is not None:
        output_size = output_size.copy()
        for side, width in enumerate(list(crops)):
            output_size[-1 - side // 2] -= width
    if arguments is None:
        extended = _script.pad_sides(input, sides, modes)
    else:
        extended = torch.ops.ndpad.pad_with(input, arguments)
    return _script.crop(self._plain_forward(extended, output_size), crops)


def _after_pad(self: Any, input: Tensor) -> Tensor:
    rest, mode, value, sides, modes, arguments = self._plan
    input = _script.pad(input, rest, mode, value)
    if arguments is None:
        return _script.pad_sides(input, sides, modes)
    return torch.ops.ndpad.pad_with(input, arguments)


def source_for_script(kind: type, name: str) -> Any:
    if name != "forward" or not is_layer(kind):
        return None
    if issubclass(kind, _PADS):
        return _after_pad
    return _around_transposed if kind in TRANSPOSED else _around_layer


def members_for_script(kind: Any) -> dict[str, Any]:
    forward = kind.forward
    plain = FunctionType(
        forward.__code__,
        forward.__globals__,
        "_plain_forward",
        forward.__defaults__,
        forward.__closure__,
    )
    plain.__annotations__ = forward.__annotations__
    return {
        "_plain_forward": plain,
        "_plan": property(_plan_of_pad if issubclass(kind, _PADS) else _plan),
        "__constants__": [*kind.__constants__, "_plan"],
        "__jit_unused_properties__": ["_plan"],
    }


def _plan(module: Any) -> tuple[Any, ...]:
    if why_not_scriptable(module):
        return (0, 0), *_script.extension({}, {}, 1)
    each_axis = _margins(module, is_widest=True)
    rank = len(each_axis)
    modes: Modes = {
        axis: sides
        for axis, sides in modes_of(module._boundary_setting, rank).items()
        if each_axis[axis] and not getattr(module, "align_corners", False)
    }
    widths, crops = margins.around(each_axis, modes)
    return _script.flat(crops, rank), *_script.extension(widths, modes, rank)


def _plan_of_pad(module: Any) -> tuple[Any, ...]:
    setting, flat = module._boundary_setting, module.padding
    pairs = [(flat[i], flat[i + 1]) for i in range(len(flat) - 2, -1, -2)]
    mode, value = getattr(module, "mode", "constant"), getattr(module, "value", None)
    value = int(value) if isinstance(value, bool) else value
    rank = pads.spatial_rank(setting, max(ranks_of(setting) or [len(pairs)]) + 2, pairs)
    modes = modes_of(setting, rank)
    rest, widths, options = pads.divide_pad(pairs, modes, mode, value or None)
    return tuple(rest), mode, value, *_script.extension(widths, modes, len(pairs), **options)
