"""Our kernels on the memory of MLX's arrays."""

import math
import mmap
from functools import cache, lru_cache
from typing import Any

import mlx.core as mx
import numpy as np

from ndpad import _core
from ndpad._calls.padding import DType, Padding
from ndpad._calls.request import Operation
from ndpad._calls.types import Array
from ndpad._versions import find

_plan = lru_cache(256)(_core.Plan)


@lru_cache
def describe(dtype: Any) -> DType:
    return str(dtype).removeprefix("mlx.core."), dtype.size


def is_traced(array: Any) -> bool:
    """Knowing that it is not saves a round trip to the stream's thread, most of a small pad."""
    return not _refusal_shows_tracing() or _refuses_async_eval(array)


def _refuses_async_eval(array: Any) -> bool:
    try:
        mx.async_eval(mx.stop_gradient(array))
    except ValueError:
        return True
    return False


@cache
def _refusal_shows_tracing() -> bool:
    """Tried once, because a release that stopped refusing would cost users their gradients."""
    if find("mlx.core.async_eval") is None:  # MLX calls it experimental.
        return False
    refusals = []

    def probe(array: Any) -> Any:
        mx.eval(array)
        refusals.append(_refuses_async_eval(array))
        return array

    mx.grad(probe)(mx.array(0.0))
    return refusals[0]


def have_values(*arrays: Any) -> bool:
    """Evaluate the arrays, unless they are stand-ins, as under ``mx.compile`` and ``mx.vmap``."""
    try:
        mx.eval(arrays)
    except ValueError:  # If it has another cause, it comes again when the result is evaluated.
        return False
    return True


def run_kernels(operation: Operation, array: Any, padding: Padding, primal: Any) -> Any:
    operands = [_memory_of(each) for each in (array, primal) if each is not None]
    source, *padded = ((each.shape, each.strides) for each in operands)
    plan = _plan(operation, describe(array.dtype), source, padding.initialized(), "C", *padded)
    result = _new_array(plan.shape, operands[0].dtype)
    operands.insert(1, np.asarray(result))
    addresses: list[Any] = [each.ctypes.data for each in operands]
    plan.run(*addresses)
    return result if result.dtype == array.dtype else result.view(array.dtype)


def _memory_of(array: Any) -> Array:
    # NumPy has no bfloat16.
    return np.asarray(array.view(mx.uint16) if array.dtype == mx.bfloat16 else array)


def _new_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """MLX gives out no uninitialised memory and adopts none, so this copies zeros.

    ``mx.zeros`` is no quicker, and can stay in a graph that a compiler would run again, which
    would lose what the kernels wrote.
    """
    zeros = _zero_pages(max(math.prod(shape) * dtype.itemsize, 1 << 20).bit_length())
    # MLX would narrow these to 32 bits.
    dtype = np.dtype(np.uint64) if dtype == np.float64 else dtype
    return mx.array(np.ndarray(shape, dtype, zeros))


@cache
def _zero_pages(bits: int) -> mmap.mmap:
    """These are all the system's one page of zeros, which stays in the processor's cache."""
    return mmap.mmap(-1, 1 << bits, mmap.MAP_PRIVATE, mmap.PROT_READ)
