"""PyTorch's element types and values, as the core takes them."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ndpad._calls.padding import DType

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
