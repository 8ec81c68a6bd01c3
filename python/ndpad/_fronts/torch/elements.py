"""PyTorch's element types and values, as the core takes them."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import torch

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.padding import DType
from ndpad._fronts.torch.private import TRACERS

DTYPES: dict[torch.dtype, DType] = {
    each: (str(each).removeprefix("torch."), each.itemsize)
    for each in vars(torch).values()
    if isinstance(each, torch.dtype)
}


def untraced(function: Callable[[], Any]) -> Any:
    """Tracers belong to a thread, so tensors are real in another one."""
    if not any(is_tracing() for is_tracing in TRACERS):
        return function()
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def cell_bytes(dtype: torch.dtype, value: Any) -> bytes:
    """Cast as PyTorch does. It checks the range only where it fills more than one cell."""

    def cast() -> bytes:
        cells = torch.empty(2, dtype=dtype, device="cpu").fill_(value)
        return ctypes.string_at(cells.data_ptr(), dtype.itemsize)

    data: bytes = untraced(cast)
    return data


def cell_value(data: bytes, dtype: torch.dtype) -> Any:
    return untraced(lambda: torch.frombuffer(bytearray(data), dtype=dtype).item())


def fill_bytes(like: torch.Tensor, value: Any) -> bytes:
    """Convert by the rule of ``ndpad.pad``, for the small floats that the core only copies."""
    dtype = like.dtype
    number = value.item() if hasattr(value, "item") else value
    try:
        parts = (number.real, number.imag) if dtype.is_complex else (number,)
        rounded = [_within_range(part, torch.finfo(dtype)) for part in parts]
        data = cell_bytes(dtype, complex(*rounded) if dtype.is_complex else rounded[0])
        # Some of these types have no infinity or no NaN, and their cast gives another value.
        kept = complex(cell_value(data, dtype))
        if all(
            math.isfinite(a) == math.isfinite(b) and math.isnan(a) == math.isnan(b)
            for a, b in zip(rounded, (kept.real, kept.imag), strict=False)
        ):
            return data
    except (RuntimeError, TypeError):
        pass
    raise refusal(_core.FillError, f"{DTYPES[dtype][0]} cannot hold the fill value {number!r}")


def _within_range(number: Any, limits: torch.finfo) -> float:
    """PyTorch refuses or saturates all that is above the largest value, even if it rounds down."""
    step = limits.eps * 2 ** math.floor(math.log2(limits.max))
    if limits.max < abs(number) < math.inf:
        if round(abs(number) / step) * step > limits.max:
            raise RuntimeError("it overflows")
        return math.copysign(limits.max, number)
    return float(number)
