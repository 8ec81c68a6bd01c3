"""Runs the core on the memory of plain tensors. PyTorch allocates, so results are its own."""

import ctypes
import math
from typing import Any

import torch
from torch import Tensor, get_num_threads
from torch._prims_common import make_channels_last_strides_for, suggest_memory_format

from ndpad import _core
from ndpad._calls.padding import Padding
from ndpad._calls.recall import Recall
from ndpad._calls.request import Operation
from ndpad._core import call_key
from ndpad.torch._elements import DTYPES
from ndpad.torch._storages import SMALLEST_KEPT, new_result

# An order beside those of ndpad.pad: channels-last if PyTorch sees the input so, and C otherwise.
SUGGESTED = "suggested"


def _find_openmp() -> int:
    """The entry to the threads that PyTorch's own operations use, if those are OpenMP's."""
    entry = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    if entry is None or "backend: OpenMP" not in torch.__config__.parallel_info():
        return 0
    return ctypes.cast(entry, ctypes.c_void_p).value or 0


OPENMP = _find_openmp()
EXCHANGE = getattr(Tensor, "__dlpack_c_exchange_api__", None)


class Kernel:
    """A plan for tensors of one layout, dtype and kind of device."""

    def __init__(
        self,
        operation: Operation,
        tensor: Tensor,
        padding: Padding,
        order: str,
        primal: Tensor | None,
        out: Tensor | None,
    ) -> None:
        dtype, size = DTYPES[tensor.dtype], tensor.itemsize
        source, padded = in_bytes(tensor), None if primal is None else in_bytes(primal)
        result = resolve_order(order, tensor) if out is None else in_bytes(out)
        if result == "channels_last":
            shape = _core.result_layout(operation, dtype, source, padding, "C", padded)[0]
            result = shape, [size * each for each in make_channels_last_strides_for(shape)]
        self._on_cpu = tensor.is_cpu
        self.plan = _core.Plan(operation, dtype, source, padding, result, padded, not self._on_cpu)
        self.shape = self.plan.shape
        self.strides = tuple(each // size for each in self.plan.strides)
        self._size = math.prod(self.shape) * size
        self.is_recycled = self._on_cpu and self._size >= SMALLEST_KEPT

    def run(self, tensor: Tensor, primal: int = 0, out: Tensor | None = None) -> Tensor:
        """``primal`` is an address."""
        plan, is_new = self.plan, out is None
        if out is None and self.is_recycled:
            out = new_result(tensor, self.shape, self.strides, self._size)
        elif out is None:
            out = tensor.new_empty_strided(self.shape, self.strides)
        if self._on_cpu:
            plan.run(tensor.data_ptr(), out.data_ptr(), primal, get_num_threads(), OPENMP, is_new)
            return out
        # The caching allocator reuses freed memory only on the stream that it came from.
        size, device = plan.scratch_bytes, tensor.get_device()
        scratch = tensor.new_empty(size, dtype=torch.uint8) if size else None
        address = 0 if scratch is None else scratch.data_ptr()
        stream = torch._C._cuda_getCurrentRawStream(device)
        plan.launch(tensor.data_ptr(), out.data_ptr(), primal, address, device, stream)
        return out


_kernels: Recall[Kernel] = Recall()

# Its run(tensor, arguments) repeats a call on a plain tensor, or returns None.
shortcuts = _core.Shortcuts(EXCHANGE, get_num_threads, OPENMP)


def run(
    operation: Operation,
    tensor: Tensor,
    padding: Padding,
    order: str,
    primal: Tensor | None = None,
    out: Tensor | None = None,
    arguments: object = None,
) -> Tensor:
    """``arguments`` are the caller's own, for a shortcut past its parsing."""
    parsed = (operation, padding, order)
    is_simple = primal is None and out is None
    if is_simple and arguments is None and (result := shortcuts.run(tensor, parsed)) is not None:
        return result
    kernel = kernel_for(operation, tensor, padding, order, primal, out)
    if is_simple and not kernel.is_recycled:
        shortcuts.keep(tensor, arguments or parsed, kernel.plan, kernel.shape, kernel.strides)
    return kernel.run(tensor, 0 if primal is None else primal.data_ptr(), out)


def kernel_for(
    operation: Operation,
    tensor: Tensor,
    padding: Padding,
    order: str,
    primal: Tensor | None,
    out: Tensor | None,
) -> Kernel:
    layouts = [in_bytes(each) for each in (tensor, primal, out)]
    key = call_key((operation, padding, order, layouts, DTYPES[tensor.dtype], tensor.is_cpu))
    return _kernels.get(key) or _kernels.keep(
        key, Kernel(operation, tensor, padding, order, primal, out)
    )


def resolve_order(order: str, tensor: Tensor) -> Any:
    if order != SUGGESTED:
        return order
    return "C" if suggest_memory_format(tensor) == torch.contiguous_format else "channels_last"


def in_bytes(tensor: Tensor | None) -> Any:
    if tensor is None:
        return None
    return tensor.shape, [each * tensor.itemsize for each in tensor.stride()]
