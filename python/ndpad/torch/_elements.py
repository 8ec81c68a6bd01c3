"""PyTorch's element types and values, as the core takes them."""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ndpad import _core
from ndpad._calls.padding import DType, Padding, read_padding
from ndpad._calls.request import Request

DTYPES: dict[torch.dtype, DType] = {
    each: (str(each).removeprefix("torch."), each.itemsize)
    for each in vars(torch).values()
    if isinstance(each, torch.dtype)
}


@contextmanager
def _untraced() -> Iterator[None]:
    """Tensors are real in here, even while a compiler is tracing."""
    state = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        with (
            _disable_current_modes(),
            torch._C._DisableFuncTorch(),
            torch._C.DisableTorchFunction(),
        ):
            yield
    finally:
        torch._C._set_tracing_state(state)


def cell_bytes(value: Any, dtype: torch.dtype) -> bytes:
    """Cast as PyTorch does. It checks the range only where it fills more than one cell."""
    with _untraced():
        cells = torch.empty(2, dtype=dtype, device="cpu").fill_(value)
        return ctypes.string_at(cells.data_ptr(), dtype.itemsize)


def cell_value(data: bytes, dtype: torch.dtype) -> Any:
    with _untraced():
        return torch.frombuffer(bytearray(data), dtype=dtype).item()


def read_tensor_padding(
    request: Request, is_symbol: Callable[[Any], bool] | None = None
) -> Padding:
    dtype = request.array.dtype
    to_bytes = partial(_checked_bytes, dtype)
    return read_padding(request, DTYPES[dtype], is_symbol=is_symbol, to_bytes=to_bytes)


def _checked_bytes(dtype: torch.dtype, value: Any) -> bytes:
    """For the small floats that the core only copies."""
    number = value.item() if hasattr(value, "item") else value
    limit = torch.finfo(dtype).max if dtype.is_floating_point or dtype.is_complex else math.inf
    try:
        if not limit < abs(number) < math.inf:
            return cell_bytes(number, dtype)
    except RuntimeError:
        pass
    raise _core.FillError(f"pad: {DTYPES[dtype][0]} cannot hold the fill value {number!r}")
