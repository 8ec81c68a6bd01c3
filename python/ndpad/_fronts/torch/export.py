"""``ndpad.unpad`` under ``torch.export`` and in ONNX."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental import symbolic_shapes
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from ndpad._calls.symbolic import Size, are_known, body_length, body_slice, larger
from ndpad._fronts.torch.lowered import TorchOps, check_exporter, loses_checks


def body_view(tensor: Tensor, cuts: Any) -> Tensor:
    """A plain slice would tie the program to whether the example's widths happen to be 0."""
    if isinstance(cuts, tuple):  # An index, since no width is a symbol.
        cuts = [(x.start or 0, -(x.stop or 0), (x.step or 1) - 1) for x in cuts[: tensor.ndim]]
    if loses_checks():
        check_exporter("unpad", tensor.shape)
        tensor = TorchOps().checked(tensor, list(_margins(tensor.shape, cuts)))
    for axis, (before, after, gap) in enumerate(cuts):
        if not are_known(before, after):
            size = tensor.shape[axis]
            _hidden(after)
            start, length = _hidden(before), _hidden(body_length(size, before, after))
            for end in () if torch.jit.is_tracing() else (start, start + length):
                torch._check(end <= size)  # Older releases slice only what they know to fit.
            tensor = tensor.narrow(axis, start, length)
            before = after = 0
        tensor = tensor[(*[slice(None)] * axis, body_slice(tensor.shape[axis], before, after, gap))]
    return tensor


def _margins(shape: Sequence[Size], cuts: Sequence[tuple[Size, Size, int]]) -> Iterator[Size]:
    for size, (before, after, gap) in zip(shape, cuts, strict=True):
        length = body_length(size, before, after)
        extra = larger(TorchOps(), length - 1, 0) % (gap + 1) if gap else 0
        yield from (each for each in (before, after, length, -extra) if not are_known(each))


def _hidden(size: Size) -> Any:
    """The same number, of which the compiler knows only what it checks: that it is at least 0."""
    # Before PyTorch 2.8, a view cannot have such a size.
    if not isinstance(size, torch.SymInt) or not hasattr(symbolic_shapes, "guard_or_false"):
        return size
    # A strict export first runs all of unpad as one step, only to learn its result.
    is_recorded = get_proxy_mode() is not None
    with nullcontext() if is_recorded else size.node.shape_env.ignore_fresh_unbacked_symbols():
        unknown = torch.scalar_tensor(size, dtype=torch.int64, device="cpu").item()
    torch._check(unknown >= 0)
    return unknown
