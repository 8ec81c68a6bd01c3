"""Explicit pads with another boundary. Their other axes keep the mode that they have."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from ndpad.torch._boundaries.calls import Call
from ndpad.torch._boundaries.margins import extend, for_each_axis
from ndpad.torch._boundaries.settings import Modes, Widths, ranks_of

NAMES = {"replicate": "edge", "circular": "wrap"}


def pad(call: Call, input: Tensor, pad: Any, mode: str = "constant", value: Any = None) -> Any:
    if not isinstance(pad, (tuple, list)) or len(pad) % 2 or len(pad) > 2 * input.ndim:
        return NotImplemented
    pairs = [(pad[i], pad[i + 1]) for i in range(len(pad) - 2, -1, -2)]
    if mode == "constant" and _spreads_cells(call.setting, input, pairs):
        return NotImplemented
    rank = spatial_rank(call.setting, input.ndim, pairs)
    modes = call.modes(rank, pairs, NAMES.get(mode, mode))
    call.ratios = [(1, 1)] * rank
    rest, widths, options = divide_pad(pairs, modes, mode, value)
    if not widths:
        return NotImplemented
    # As F.pad does, since callers view the result.
    is_channels_last = input.ndim in (4, 5) and input.stride(1) == 1 and input.shape[1] > 1
    if any([not isinstance(each, int) or each != 0 for each in rest]):  # noqa: C419
        input = call.function(input, rest, mode, value)
    return extend(input, widths, modes, order="K" if is_channels_last else "C", **options)


_itself = pad


def constant_pad(call: Call, input: Tensor, pad: Any, value: Any = 0) -> Any:
    call.name, call.function = "pad", F.pad
    return _itself(call, input, pad, "constant", value)


def _spreads_cells(setting: str, input: Tensor, pairs: list[tuple[Any, Any]]) -> bool:
    """Whether it puts zeros between cells, on axes of size 1 that a view has added for that."""
    if input.ndim - 2 <= max(ranks_of(setting) or [3]):
        return False
    for axis in range(-len(pairs), 0):
        before, after = pairs[axis]
        if before != 0 or (after != 0 and input.shape[axis] != 1):
            return False
    return True


def spatial_rank(setting: str, ndim: int, pairs: list[tuple[Any, Any]]) -> int:
    """A pad does not say which axes are spatial, so the model's other layers have to."""
    ranks = ranks_of(setting) or [2 if ndim > 3 else len(pairs)]
    rank = min(ndim - 2, 3) if ndim - 2 in ranks or ndim - 2 > max(ranks) else max(ranks)
    is_left = [isinstance(a, int) and isinstance(b, int) and a == b == 0 for a, b in pairs]
    if ndim > 3 and len(pairs) >= ndim - 1 and is_left[-1] and not is_left[1 - ndim]:
        # Of the two axes after the batch, only one could be the channels. So those are last.
        return rank if is_left[2 - ndim] else ndim - 1
    return rank


def divide_pad(
    pairs: list[tuple[Any, Any]], modes: Modes, mode: str, value: Any
) -> tuple[list[Any], Widths, dict[str, Any]]:
    """The flat widths that stay with the pad; then ndpad's widths and options."""
    rest, widths, options = [], {}, {}
    for axis in range(-1, -1 - len(pairs), -1):
        fills = [side in ("zeros", "constant") for side in modes.get(axis, [])]
        # A fill stays the model's, such as the -inf before a maximum.
        if axis not in modes or (mode == "constant" and all(fills)):
            rest += list(pairs[axis])
            continue
        rest += [0, 0]
        widths[axis] = pairs[axis]
        if mode == "constant" and any(fills) and value is not None:
            options["constant_values"] = value
    return rest, widths, options


def pad_by_axis(call: Call, input: Tensor, widths: dict[int, Any], mode: Any) -> Any:
    """For ``ndpad.torch.Pad``, whose own ``call.function`` takes a dict of widths."""
    if not isinstance(input, Tensor):
        if "|" in call.setting:
            return call.refuse("torch.fx cannot trace a Pad with a dict or options in a new mode")
        return call.function(input, widths)
    given = {axis % input.ndim - input.ndim: axis for axis in widths}
    axes = range(min(given, default=0), 0)
    pairs: Any = [tuple(for_each_axis(widths[given[i]] if i in given else 0, 2)) for i in axes]
    rank = spatial_rank(call.setting, input.ndim, pairs)
    modes = call.modes(rank, pairs, mode if isinstance(mode, str) else "unchanged")
    call.ratios = [(1, 1)] * rank
    rest = {axis: 0 if each in modes else widths[axis] for each, axis in given.items()}
    result = call.function(input, rest)
    return extend(result, {axis: pairs[axis] for axis in modes}, modes) if modes else result
