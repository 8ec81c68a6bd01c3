"""Windows of tensors with no record for autograd: on the kernels, or else lowered."""

from typing import Any

from torch import Tensor
from torch.autograd.graph import increment_version

from ndpad import _core
from ndpad._calls.windows import Windowing
from ndpad._fronts.torch.fake import empty_sums, empty_windows
from ndpad._fronts.torch.lowered import TorchOps, check_exporter, has_own_layout
from ndpad._fronts.torch.memory import BARE_MEMORY
from ndpad._lowering.windows import lower_cut, lower_sum


def lowered_cut(array: Tensor, starts: Tensor, windowing: Windowing) -> Tensor:
    check_exporter("windows", (*array.shape, *starts.shape, *windowing.size))
    result: Tensor = lower_cut(TorchOps(), array, starts, windowing)
    if has_own_layout(result):
        return result.clone()
    return empty_windows(array, starts, windowing).copy_(result)


def lowered_sum(target: Tensor, values: Tensor, starts: Tensor, *rest: Any) -> Tensor:
    """The rest are the weights and the windowing, here and below."""
    check_exporter("add_windows", (*target.shape, *values.shape))
    result: Tensor = lower_sum(TorchOps(), target, values, starts, *rest)
    if has_own_layout(result):
        return result.clone()
    return empty_sums(target, values, starts, *rest).copy_(result)


def compute_cut(array: Tensor, starts: Tensor, windowing: Windowing) -> Tensor:
    result: Tensor = _core.cut_windows(BARE_MEMORY, array, starts, windowing, None)
    return lowered_cut(array, starts, windowing) if result is NotImplemented else result


def compute_sum(target: Tensor, *rest: Any) -> Tensor:
    sums = empty_sums(target, *rest).copy_(target)
    if _core.add_windows(BARE_MEMORY, sums, *rest) is NotImplemented:
        return lowered_sum(target, *rest)
    return sums


def compute_in_place(target: Tensor, *rest: Any) -> Tensor:
    if _core.add_windows(BARE_MEMORY, target, *rest) is NotImplemented:
        return target.copy_(lowered_sum(target, *rest))
    increment_version(target)
    return target
