"""What the bindings need of tensors. PyTorch allocates the results, so they are its own."""

import ctypes
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ndpad import _core
from ndpad._calls.access import Description
from ndpad._calls.errors import SHARED, refusal
from ndpad._calls.padding import Padding
from ndpad._calls.request import Operation
from ndpad._fronts.torch.elements import DTYPES, fill_bytes
from ndpad._fronts.torch.lowered import run_lowered
from ndpad._fronts.torch.private import EXTENSION_FILE, empty_on_cpu
from ndpad._fronts.torch.storages import SMALLEST_RECYCLED, can_recycle, recycled_result


def _find_openmp() -> int:
    """The entry to the threads that PyTorch's own operations use, if those are OpenMP's."""
    entry = getattr(ctypes.CDLL(EXTENSION_FILE), "GOMP_parallel", None)
    if entry is None or not torch.backends.openmp.is_available():
        return 0
    return ctypes.cast(entry, ctypes.c_void_p).value or 0


def is_dense(tensor: Tensor) -> bool:
    return tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_nested)


def check_dense(tensor: Tensor, operation: str = SHARED) -> None:
    if not is_dense(tensor):
        problem = "the tensor must be dense, not sparse, nested or quantized"
        raise refusal(TypeError, problem, operation)


class TensorAccess:
    """What bindings/foreign_memory.hpp and tensor_memory.cpp ask of a framework."""

    exchange = getattr(Tensor, "__dlpack_c_exchange_api__", None)
    classes = (Tensor, torch.nn.Parameter)
    byte_types = (torch.int8, torch.uint8)
    forward_mode = torch.autograd.forward_ad
    empty_on_cpu = staticmethod(empty_on_cpu)
    openmp = _find_openmp()
    smallest_recycled = SMALLEST_RECYCLED

    def __init__(self, watchers: tuple[Callable[[], Any], ...] = (), record: Any = None) -> None:
        """``record(tensor, (result, padding))`` tells autograd of a linear pad."""
        self.watchers, self.record, self.fill_bytes = watchers, record, fill_bytes
        self.is_grad_enabled, self.num_threads = torch.is_grad_enabled, torch.get_num_threads
        self.is_autocast_on = partial(torch.is_autocast_enabled, "cpu")

    def describe(self, tensor: Tensor) -> Description | None:
        is_on_gpu = tensor.is_cuda and torch.version.hip is None
        if not (is_dense(tensor) and (tensor.is_cpu or is_on_gpu)):
            return None
        try:
            address = tensor.data_ptr()
        except RuntimeError:  # A transform's wrapper.
            return None
        dtype = DTYPES[tensor.dtype]
        layout = tensor.shape, [each * dtype[1] for each in tensor.stride()]
        return address, dtype, layout, tensor.get_device() if is_on_gpu else None

    def allocate(self, like: Tensor, shape: Any, strides: Any, repeats: bool) -> tuple[Tensor, int]:
        itemsize = like.itemsize
        size, strides = math.prod(shape) * itemsize, [each // itemsize for each in strides]
        if size >= SMALLEST_RECYCLED and repeats and like.is_cpu and can_recycle():
            result = recycled_result(like, shape, strides, size)
        else:
            result = like.new_empty_strided(shape, strides)
        return result, result.data_ptr()

    def stream(self, gpu: int) -> int:
        return int(torch.cuda.current_stream(gpu).cuda_stream)


# For the callers that have dealt with gradients, subclasses and watchers.
BARE_MEMORY = _core.TensorMemory(TensorAccess(), True)


def compute(
    operation: Operation, tensor: Tensor, padding: Padding, order: str, primal: Tensor | None
) -> Tensor:
    """On the kernels if they reach the memory, and with no record for autograd."""
    result: Tensor = BARE_MEMORY.run(operation, tensor, *padding, order, primal, None)
    if result is NotImplemented:
        return run_lowered(operation, tensor, padding, order, primal)
    return result
