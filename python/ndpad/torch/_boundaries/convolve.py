"""A convolution with a boundary, which saves no more for its gradient than one with zeros."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ndpad import _gradients, _pad
from ndpad._fronts.torch import private
from ndpad.torch._boundaries.margins import for_each_axis, spans
from ndpad.torch._boundaries.settings import Modes, Widths

_SAVES_ITS_INPUT = (
    "A converted convolution saves its input, as one with zeros does."
    " Write x = x + conv(x) in place of x += conv(x)."
)


def widths_for(padding: Any, kernel: Any, dilation: Any) -> list[tuple[int, int]]:
    """What a convolution's ``padding`` adds to each of the last axes."""
    if padding == "same":
        return [(span // 2, span - span // 2) for span in spans(kernel, dilation, len(kernel))]
    return [
        (each, each) for each in for_each_axis(0 if padding == "valid" else padding, len(kernel))
    ]


def split(pairs: list[tuple[int, int]], modes: Modes) -> tuple[list[int], Widths, Modes]:
    """The zeros that the convolution adds itself, with no copy; then ndpad's widths and modes."""
    own, widths, used = [], {}, {}
    for axis in range(-len(pairs), 0):
        before, after = pairs[axis]
        sides = ["constant" if each == "zeros" else each for each in modes.get(axis, ["zeros"] * 2)]
        if before == after and (before == 0 or (before > 0 and sides == ["constant"] * 2)):
            own.append(before)
        else:
            own.append(0)
            widths[axis], used[axis] = (before, after), sides
    return own, widths, used


def convolve(
    function: Callable[..., Tensor],
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    widths: Widths,
    modes: Modes,
    *steps: Any,
) -> Tensor:
    """Pad and call ``function``. ``steps`` are its stride, padding, dilation and groups."""
    if not widths:
        return function(input, weight, bias, *steps)
    if not _is_plain_training(input, weight):
        return function(_pad.pad(input, widths, modes), weight, bias, *steps)
    is_batched = input.ndim == weight.ndim
    tensors = [input if is_batched else input.unsqueeze(0), weight, bias]
    device = input.device.type
    if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
        # The gradient needs the tensors as the convolution sees them.
        tensors = [_as_autocast_does(each, torch.get_autocast_dtype(device)) for each in tensors]
    result = PaddedConvolution.apply(*tensors, function, widths, modes, steps)
    return result if is_batched else result.squeeze(0)


def _is_plain_training(input: Tensor, weight: Tensor) -> bool:
    """Tracers, transforms and subclasses get a pad and a convolution, which they all know."""
    return (
        not torch.compiler.is_compiling()
        and type(input) in (Tensor, nn.Parameter)
        and type(weight) in (Tensor, nn.Parameter)
        and torch.is_grad_enabled()
        and (input.requires_grad or weight.requires_grad)
        and private.HAS_KERNELS
        and not (private.are_transforms_active() or private.is_in_forward_mode())
        and not torch.jit.is_tracing()
        and input.is_floating_point()
        and not input.is_inference()
        and weight.ndim - input.ndim in (0, 1)
    )


def _as_autocast_does(tensor: Tensor | None, dtype: torch.dtype) -> Tensor | None:
    return tensor if tensor is None or tensor.dtype == torch.float64 else tensor.to(dtype)


class PaddedConvolution(torch.autograd.Function):
    """Saves the input, which the layer before it has often saved already, and pads it again."""

    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any) -> Tensor:
        function, ctx.widths, ctx.modes, ctx.steps = rest
        ctx.save_for_backward(input, weight)
        return function(_pad.pad(input, ctx.widths, ctx.modes), weight, bias, *ctx.steps)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        try:
            input, weight = ctx.saved_tensors
        except RuntimeError as error:
            if "inplace" in str(error):
                error.add_note(_SAVES_ITS_INPUT)
            raise
        rank, needed = weight.ndim - 2, list(ctx.needs_input_grad[:3])
        *by_axis, groups = ctx.steps
        steps = [for_each_axis(each, rank) for each in by_axis]
        # Each of these has derivatives, so the gradient has them too.
        grad_input, grad_weight, grad_bias = torch.ops.aten.convolution_backward(
            grad,
            _pad.pad(input, ctx.widths, ctx.modes),
            weight,
            [weight.shape[0]] if needed[2] else None,
            *steps,
            False,
            [0] * rank,
            groups,
            needed,
        )
        if needed[0]:
            grad_input = _gradients.pad_vjp(input.detach(), grad_input, ctx.widths, ctx.modes)
        grads = [grad_input, grad_weight, grad_bias]
        return *[grads[i] if needed[i] else None for i in range(3)], None, None, None, None
