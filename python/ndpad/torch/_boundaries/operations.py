"""PyTorch's operations that have a boundary, each with another one.

Each function here takes a ``Call`` and then the operation's own arguments. It returns
``NotImplemented`` where the operation runs unchanged.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ndpad._fronts.torch.private import pad_builtin
from ndpad.torch._boundaries import margins, pads
from ndpad.torch._boundaries.calls import Call
from ndpad.torch._boundaries.convolve import convolve, split, widths_for
from ndpad.torch._boundaries.margins import Margin, around, extend, for_each_axis, spans
from ndpad.torch._boundaries.periods import has_plain_sizes

_COPIES = ("edge", "reflect", "symmetric", "wrap", "zeros")


def _convolution(
    call: Call,
    input: Tensor,
    weight: Tensor,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Any:
    pairs = widths_for(padding, tuple(weight.shape[2:]), dilation)
    modes = call.modes(len(pairs), pairs, "constant")
    call.ratios = [(step, 1) for step in for_each_axis(stride, len(pairs))]
    if not modes:
        return NotImplemented
    own, widths, modes = split(pairs, modes)
    return convolve(
        call.function, input, weight, bias, widths, modes, stride, own, dilation, groups
    )


def _transposed(
    call: Call,
    input: Tensor,
    weight: Tensor,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Any:
    each_axis = margins.of_transposed(
        tuple(weight.shape[2:]), stride, padding, output_padding, dilation
    )
    modes = call.modes(len(each_axis), [each.steps for each in each_axis], "constant")
    call.ratios = [(each.inputs, each.results) for each in each_axis]
    widths, crops = around(each_axis, modes)
    if not widths:
        return NotImplemented
    rest = (weight, bias, stride, padding, output_padding, groups, dilation)
    return extend(call.function(extend(input, widths, modes), *rest), crops)


def _max_pool(
    call: Call,
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    window = (kernel_size, stride or kernel_size, padding, dilation, ceil_mode)
    return _pool(call, input, window, "ignored", window + ((True,) if return_indices else ()))


def _avg_pool(
    call: Call,
    input: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    stride = stride or kernel_size
    rest: Any = (kernel_size, stride, padding, ceil_mode, count_include_pad)
    rest += () if divisor_override is None else (divisor_override,)
    own = "constant" if count_include_pad else "ignored"
    return _pool(call, input, (kernel_size, stride, padding, 1, ceil_mode), own, rest)


def _lp_pool(
    call: Call,
    input: Tensor,
    norm_type: Any,
    kernel_size: Any,
    stride: Any = None,
    ceil_mode: bool = False,
) -> Any:
    window = (kernel_size, stride or kernel_size, 0, 1, ceil_mode)
    return _pool(call, input, window, "ignored", (norm_type, kernel_size, stride, ceil_mode))


def _pool(call: Call, input: Tensor, window: Any, own: str, rest: Any) -> Any:
    rank = int(call.name.split("pool")[1][0])
    each_axis = margins.of_pooling(rank, *window)
    pairs = [each.steps for each in each_axis]
    call.ratios = [(each.inputs, each.results) for each in each_axis]
    if has_plain_sizes(input):
        pairs = _overhangs(input.shape[-rank:], *window)
    modes = call.modes(rank, pairs, own)
    widths, crops = around(each_axis, modes)
    if not widths:
        return NotImplemented
    result = call.function(extend(input, widths, modes), *rest)
    if isinstance(result, Tensor):
        return extend(result, crops)
    if any([side not in _COPIES for axis in widths for side in modes[axis]]):  # noqa: C419
        return call.refuse(INDICES)
    # The indices are those of the extended input, so each cell's own index is extended alike.
    shape = list(input.shape[-rank:])
    sources = extend(torch.arange(math.prod(shape), device=input.device).view(shape), widths, modes)
    return extend(result[0], crops), sources.flatten()[extend(result[1], crops)]


INDICES = "its pooling returns indices, and this mode has cells that the input lacks"


def _overhangs(
    shape: Any, kernel: Any, stride: Any, padding: Any, dilation: Any, ceil: bool
) -> Any:
    """How far the windows reach beyond each axis."""
    rank, pairs = len(shape), []
    steps = [for_each_axis(each, rank) for each in (stride, padding)]
    for size, span, step, width in zip(shape, spans(kernel, dilation, rank), *steps, strict=True):
        extra = -(size + 2 * width - span - 1) % step
        pairs.append((width, width + extra * (ceil and width + extra <= span)))
    return pairs


def _interpolate(
    call: Call,
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Any:
    rank = input.ndim - 2
    if mode not in margins.REACH or (size is None) == (scale_factor is None):
        return NotImplemented
    if size is None:
        ratios = [margins.sizes_for(each) for each in for_each_axis(scale_factor, rank)]
    else:
        size = list(size) if isinstance(size, Tensor) and size.ndim else for_each_axis(size, rank)
        ratios = [(input.shape[2 + i], size[i]) for i in range(rank)]
    if len(ratios) != rank:
        return NotImplemented
    reach, each_axis, problems = margins.REACH[mode], [], {}
    for axis in range(-rank, 0):
        margin = margins.of_resizing(*ratios[axis], mode, antialias)
        if margin is None:
            problems[axis] = NOT_WHOLE
        elif align_corners and margin.inputs != margin.results:
            problems[axis] = ALIGNED
        each_axis.append(margin or Margin((reach, reach), 1, 1))
    pairs = [(each.steps[0] * each.inputs,) * 2 for each in each_axis]
    pairs = [(reach, reach) if axis in problems else pairs[axis] for axis in range(-rank, 0)]
    modes = call.modes(rank, pairs, "edge")
    for axis, sides in list(modes.items()):
        if axis in problems and is_kept_by_resizing(sides, input.shape[axis] == 1):
            del modes[axis]
        elif axis in problems:
            return call.refuse(problems[axis])
    widths, crops = around(each_axis, modes)
    if not widths:
        return NotImplemented
    if size is not None:
        size = [size[axis] - sum(crops.get(axis, (0, 0))) for axis in range(-rank, 0)]
    rest = (size, scale_factor, mode, align_corners, recompute_scale_factor, antialias)
    return extend(call.function(extend(input, widths, modes), *rest), crops)


NOT_WHOLE = "it interpolates by a factor that is not whole"
ALIGNED = "it interpolates with align_corners=True, which ties its grid to the input's ends"


def is_kept_by_resizing(sides: list[str], is_one_cell: Any) -> bool:
    """Whether PyTorch's own border, the edge, is already what these modes ask for."""
    kept = _COPIES if is_one_cell else ("edge", "zeros")
    return sides[0] in kept and sides[1] in kept


def _unfold(
    call: Call,
    input: Tensor,
    kernel_size: Any,
    dilation: Any = 1,
    padding: Any = 0,
    stride: Any = 1,
) -> Any:
    pairs = [(each, each) for each in for_each_axis(padding, 2)]
    own, widths, modes = split(pairs, call.modes(2, pairs, "constant"))
    if not widths:
        return NotImplemented
    return call.function(extend(input, widths, modes), kernel_size, dilation, own, stride)


def _fold(
    call: Call,
    input: Tensor,
    output_size: Any,
    kernel_size: Any,
    dilation: Any = 1,
    padding: Any = 0,
    stride: Any = 1,
) -> Any:
    pairs = [(each, each) for each in for_each_axis(padding, 2)]
    return _refuse(call, pairs, "constant", FOLDS)


FOLDS = "it folds with padding, which drops what lies beyond the ends"


def _stft(
    call: Call,
    input: Tensor,
    n_fft: int,
    hop_length: Any = None,
    win_length: Any = None,
    window: Any = None,
    center: bool = True,
    pad_mode: str = "reflect",
    *rest: Any,
    **options: Any,
) -> Any:
    pair = (n_fft // 2, n_fft // 2) if center else (0, 0)
    modes = call.modes(1, [pair], pads.NAMES.get(pad_mode, pad_mode))
    if not modes:
        return NotImplemented
    frames = (n_fft, hop_length, win_length, window, False, pad_mode)
    return call.function(extend(input, {-1: pair}, modes), *frames, *rest, **options)


def _istft(call: Call, *args: Any, **options: Any) -> Any:
    half = (args[1] if len(args) > 1 else options["n_fft"]) // 2
    return _refuse(call, [(half, half)], "constant", "istft adds no frames from beyond the ends")


def _grid_sample(
    call: Call,
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Any:
    own = {"zeros": "constant", "border": "edge"}.get(padding_mode, "reflect")
    problem = "the grid of its grid_sample decides how far it reads beyond the ends"
    return _refuse(call, [(1, 1)] * (input.ndim - 2), own, problem)


def _refuse(call: Call, pairs: list[tuple[Any, Any]], own: str, problem: str) -> Any:
    modes = call.modes(len(pairs), pairs, own)
    is_kept = all([side in ("zeros", own) for sides in modes.values() for side in sides])  # noqa: C419
    return NotImplemented if is_kept else call.refuse(problem)


_BY_NAME: dict[str, Callable[..., Any]] = {
    **{f"conv{rank}d": _convolution for rank in "123"},
    **{f"conv_transpose{rank}d": _transposed for rank in "123"},
    **{f"max_pool{rank}d{more}": _max_pool for rank in "123" for more in ("", "_with_indices")},
    **{f"avg_pool{rank}d": _avg_pool for rank in "123"},
    **{f"lp_pool{rank}d": _lp_pool for rank in "123"},
    "interpolate": _interpolate,
    "pad": pads.pad,
    "constant_pad_nd": pads.constant_pad,
    "unfold": _unfold,
    "fold": _fold,
    "stft": _stft,
    "istft": _istft,
    "grid_sample": _grid_sample,
}

# Graphs hold the full names.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
OPERATIONS: dict[Callable[..., Any], tuple[str, str, Callable[..., Any]]] = {}


def register(owner: str, name: str, function: Callable[..., Any]) -> None:
    FUNCTIONS[f"{owner}.{name}"] = function
    OPERATIONS[function] = (f"{owner}.{name}", name, _BY_NAME[name])


if pad_builtin is not None:
    register("builtin", "pad", pad_builtin)
for _owner in torch, F:
    for _name in _BY_NAME.keys() & vars(_owner).keys():
        register(_owner.__name__, _name, getattr(_owner, _name))
