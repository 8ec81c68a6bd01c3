"""Finds the module that handles another framework's arrays, without importing any framework."""

import sys
from typing import Any, Protocol

from ndpad._calls.request import Request


class Front(Protocol):
    joiner: Any  # A Joiner, for stack and concatenate.

    def apply(self, request: Request) -> Any: ...


def front_for(array: object) -> Front | None:
    # Plain import statements, because torch.compile can follow those.
    if "torch" in sys.modules and hasattr(array, "__torch_function__"):
        import ndpad.torch._front as torch_front

        return torch_front
    if "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
        import ndpad._cupy as cupy_front

        return cupy_front
    if "jax" in sys.modules and isinstance(array, sys.modules["jax"].Array):
        import ndpad.jax._front as jax_front

        return jax_front
    if "mlx.core" in sys.modules and isinstance(array, sys.modules["mlx.core"].array):
        import ndpad.mlx._front as mlx_front

        return mlx_front
    if "dask.array" in sys.modules and isinstance(array, sys.modules["dask.array"].Array):
        import ndpad._chunks.dask as dask_front

        return dask_front
    return None


def is_tensor(array: object) -> bool:
    """PyTorch's, or a stand-in for one."""
    return "torch" in sys.modules and hasattr(array, "__torch_function__")


def is_proxy(array: object) -> bool:
    """Whether it is a stand-in, such as torch.fx's, which records the public call."""
    return is_tensor(array) and not isinstance(array, sys.modules["torch"].Tensor)


def hand_over(public: Any, proxy: Any, *arguments: Any, **keywords: Any) -> Any:
    handle = sys.modules["torch"].overrides.handle_torch_function
    return handle(public, (proxy,), proxy, *arguments, **keywords)


def is_compiling() -> bool:
    """Whether torch.compile is following the Python code. Its symbols then pass for ints."""
    return "torch" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling()


def is_symbol(size: object) -> bool:
    """Whether a size is one that PyTorch or JAX is tracing."""
    if (torch := sys.modules.get("torch")) and (
        isinstance(size, torch.SymInt)
        or (isinstance(size, torch.Tensor) and torch._C._is_tracing())
    ):
        return True
    return "jax" in sys.modules and sys.modules["jax"].export.is_symbolic_dim(size)
