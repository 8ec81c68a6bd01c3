"""What ``torch.jit.script`` compiles in place of ndpad's functions, which it cannot follow.

The copying modes become PyTorch's own operators, so a saved file runs anywhere. The others are left
to the operator ``ndpad::pad_with``.
"""

import ast
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ndpad import _pad
from ndpad.torch import _functional, _sequences

# The modes of ndpad.torch.pad, by their names in ndpad.pad.
_COPYING = {
    "constant": "constant",
    "zeros": "constant",
    "reflect": "reflect",
    "edge": "replicate",
    "wrap": "circular",
    "symmetric": "symmetric",
}


def pad(
    input: Tensor,
    pad: list[int],
    mode: str = "constant",
    value: int | float | complex | None = None,  # TorchScript converts none of them to another.
) -> Tensor:
    """``ndpad.torch.pad``."""
    if mode == "constant":
        if value is None:
            return torch.constant_pad_nd(input, pad)
        return torch.constant_pad_nd(input, pad, value)
    if mode not in ["reflect", "replicate", "circular", "symmetric"]:
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if value is not None and bool(value):
        raise RuntimeError(f'Padding mode "{mode}" doesn\'t take in value argument')
    if len(pad) % 2 != 0 or len(pad) > 2 * input.dim():
        raise RuntimeError(f"pad: {pad} must be pairs, for at most {input.dim()} axes")
    if _suits_torch(input, pad, mode):
        return torch.nn.functional.pad(input, pad, mode)
    result = input if len(pad) > 0 else input.clone()
    for pair in range(len(pad) // 2):
        axis, before, after = -1 - pair, pad[2 * pair], pad[2 * pair + 1]
        size = result.size(axis)
        if mode == "circular" and size + before + after > 0:  # It crops first.
            size += min(before, 0) + min(after, 0)
            result = result.narrow(axis, max(-before, 0), size)
            before, after = max(before, 0), max(after, 0)
        result = _extension(result, axis, -before, size + after, mode)
    return result


def _suits_torch(input: Tensor, pad: list[int], mode: str) -> bool:
    """Whether ``F.pad``, which is faster than indexing, takes the call and means the same by it."""
    pairs = len(pad) // 2
    suits = mode != "symmetric" and 1 <= pairs <= 3 and 1 <= input.dim() - pairs <= 2
    for side in range(len(pad)):
        suits = suits and 0 <= pad[side] < input.size(-1 - side // 2)
    is_usual = input.is_floating_point() and input.element_size() > 1
    return suits and input.numel() > 0 and (is_usual or input.is_quantized)


def _extension(input: Tensor, axis: int, start: int, stop: int, mode: str) -> Tensor:
    """The cells from ``start`` to ``stop`` of an axis that is extended without end."""
    size = input.size(axis)
    is_padded = stop > start or (start != 0 and mode != "circular")
    if stop < start or (size == 0 and is_padded):
        raise RuntimeError(f"pad: axis {axis} of size {size} cannot become {stop - start} long")
    index = torch.arange(start, stop, device=input.device)
    if mode == "replicate":
        index = index.clamp(0, size - 1)
    elif mode == "circular":
        index = index.remainder(size)
    else:
        period = 2 * size if mode == "symmetric" else max(2 * size - 2, 1)
        index = index.remainder(period)
        index = torch.minimum(index, period - int(mode == "symmetric") - index)
    return input.index_select(axis, index)


def pad_sides(input: Tensor, pad: list[int], modes: str) -> Tensor:
    """``modes`` has a copying mode for each width of ``pad``, and none of those is negative."""
    names = modes.split(" ")
    for pair in range(len(pad) // 2 - 1, -1, -1):
        axis = -1 - pair
        size, parts = input.size(axis), [input]
        for side in range(2):
            width, mode = pad[2 * pair + side], names[2 * pair + side]
            if width > 0 and mode == "constant":
                shape = list(input.shape)
                shape[axis] = width
                parts.insert(side * len(parts), input.new_zeros(shape))
            elif width > 0:
                start = -width if side == 0 else size
                parts.insert(side * len(parts), _extension(input, axis, start, start + width, mode))
        if len(parts) > 1:
            input = torch.cat(parts, axis)
    return input


def _pad_by_operator(input: Tensor, pad: list[int], arguments: str) -> Tensor:
    return torch.ops.ndpad.pad_with(input, arguments)


def crop(input: Tensor, pad: list[int]) -> Tensor:
    return torch.constant_pad_nd(input, pad)


def flat(widths: dict[int, tuple[int, int]], rank: int) -> tuple[int, ...]:
    return tuple(width for axis in range(-1, -1 - rank, -1) for width in widths.get(axis, (0, 0)))


def extension(
    widths: dict[int, tuple[int, int]], modes: dict[int, list[str]], rank: int, **options: Any
) -> tuple[tuple[int, ...], str, str | None]:
    """The arguments of ``pad_sides``, and those of the operator if only that can do it."""
    sides, modes = flat(widths, rank), {axis: modes[axis] for axis in widths}
    axes = range(-1, -1 - rank, -1)
    names = [_COPYING.get(mode) for axis in axes for mode in modes.get(axis, ["constant"] * 2)]
    is_computed = any(width and not name for name, width in zip(names, sides, strict=True))
    arguments = repr({"pad_width": widths, "mode": modes, **options})
    needs_operator = is_computed or min(sides) < 0 or options
    return sides, " ".join(map(str, names)), arguments if needs_operator else None


def convolution(
    convolve: Callable[..., Tensor],
    widths: dict[int, tuple[int, int]],
    modes: dict[int, list[str]],
    steps: list[Any],
    groups: int,
) -> Callable[..., Tensor]:
    """A ``_conv_forward``. ``steps`` has the stride, padding and dilation for ``convolve``."""
    sides: Any
    sides, names, arguments = extension(widths, modes, len(steps[0]))
    used = {name for name, width in zip(names.split(), sides, strict=True) if width}
    extend: Callable[..., Tensor]
    if arguments is not None:
        extend, text = _pad_by_operator, arguments
    elif len(used) == 1:
        extend, text = pad, used.pop()
    else:
        extend, text = pad_sides, names

    # TorchScript takes functions from a closure, but other values only as defaults.
    def _conv_forward(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        sides: list[int] = sides,
        text: str = text,
        stride: list[int] = steps[0],
        padding: list[int] = steps[1],
        dilation: list[int] = steps[2],
        groups: int = groups,
    ) -> Tensor:
        return convolve(extend(input, sides, text), weight, bias, stride, padding, dilation, groups)

    return _conv_forward


class _NamedFloats(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant(float(node.id))  # nan and inf have no literal.


def read_arguments(text: str) -> Any:
    """From the ``repr`` of a dict of ``ndpad.pad``'s arguments, if that has only plain values."""
    return ast.literal_eval(_NamedFloats().visit(ast.parse(text, mode="eval")))


def _pad_with(input: Tensor, arguments: str) -> Tensor:
    return _pad.pad(input, **read_arguments(arguments))


# ndpad::pad cannot serve: its rules depend on the dtype and the rank, which a script does not know.
_library = torch.library.Library("ndpad", "FRAGMENT")
_library.define("pad_with(Tensor input, str arguments) -> Tensor")
_library.impl("pad_with", _pad_with, "CompositeImplicitAutograd")

vars(_functional.pad)["__prepare_scriptable__"] = lambda: pad
vars(_sequences.pad_sequence)["__prepare_scriptable__"] = lambda: torch.nn.utils.rnn.pad_sequence
