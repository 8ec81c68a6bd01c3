"""Runs the core on the memory of plain tensors. PyTorch allocates, so results are its own."""

import ctypes
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common import make_channels_last_strides_for, suggest_memory_format

from ndpad import _core
from ndpad._fronts import Operation
from ndpad._padding import Padding
from ndpad.torch._elements import DTYPES

# An order beside those of ndpad.pad: channels-last if PyTorch sees the input so, and C otherwise.
SUGGESTED = "suggested"

Layout = tuple[tuple[int, ...], tuple[int, ...]]


def _find_openmp() -> int:
    """The entry to the threads that PyTorch's own operations use, if those are OpenMP's."""
    entry = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    if entry is None or "backend: OpenMP" not in torch.__config__.parallel_info():
        return 0
    return ctypes.cast(entry, ctypes.c_void_p).value or 0


_OPENMP = _find_openmp()


class _Prepared(NamedTuple):
    plan: _core.Plan
    shape: tuple[int, ...]
    strides: tuple[int, ...]


_prepared: dict[object, _Prepared] = {}


def run(
    operation: Operation,
    tensor: Tensor,
    padding: Padding,
    order: str,
    primal: Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    on_cpu = tensor.is_cpu
    key = (
        operation,
        tensor.shape,
        tensor.stride(),
        tensor.dtype,
        padding,
        order if out is None else (out.shape, out.stride()),
        None if primal is None else (primal.shape, primal.stride()),
        on_cpu,
    )
    prepared = _prepared.get(key)
    if prepared is None:
        if len(_prepared) >= 1024:
            _prepared.clear()
        prepared = _prepared[key] = _prepare(operation, tensor, padding, order, primal, out)
    plan, shape, strides = prepared
    if out is None:
        out = tensor.new_empty_strided(shape, strides)
    primal_address = 0 if primal is None else primal.data_ptr()
    if on_cpu:
        plan.run(
            tensor.data_ptr(), out.data_ptr(), primal_address, torch.get_num_threads(), _OPENMP
        )
        return out
    # The caching allocator reuses freed memory only on the stream that it came from.
    scratch = (
        tensor.new_empty(plan.scratch_bytes, dtype=torch.uint8) if plan.scratch_bytes else None
    )
    device = tensor.get_device()
    plan.launch(
        tensor.data_ptr(),
        out.data_ptr(),
        primal_address,
        0 if scratch is None else scratch.data_ptr(),
        device,
        torch._C._cuda_getCurrentRawStream(device),
    )
    return out


def _prepare(
    operation: Operation,
    tensor: Tensor,
    padding: Padding,
    order: str,
    primal: Tensor | None,
    out: Tensor | None,
) -> _Prepared:
    dtype, size = DTYPES[tensor.dtype], tensor.itemsize
    source, padded = in_bytes(tensor), None if primal is None else in_bytes(primal)
    result = resolve_order(order, tensor) if out is None else in_bytes(out)
    if result == "channels_last":
        shape = _core.result_layout(operation, dtype, source, padding, "C", padded)[0]
        result = tuple(shape), tuple(size * each for each in make_channels_last_strides_for(shape))
    plan = _core.Plan(operation, dtype, source, padding, result, padded, not tensor.is_cpu)
    return _Prepared(plan, plan.shape, tuple(each // size for each in plan.strides))


def resolve_order(order: str, tensor: Tensor) -> Any:
    if order != SUGGESTED:
        return order
    return "C" if suggest_memory_format(tensor) == torch.contiguous_format else "channels_last"


def in_bytes(tensor: Tensor) -> Layout:
    return tuple(tensor.shape), tuple(each * tensor.itemsize for each in tensor.stride())
