"""Finds the module that handles another framework's arrays, without importing any framework."""

import sys
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

Operation: TypeAlias = Literal["pad", "pad_adjoint", "pad_vjp", "fill_halo"]


class Request(NamedTuple):
    """A call of one of the public functions, as the user wrote it."""

    operation: Operation
    array: Any  # The gradient, for "pad_adjoint" and "pad_vjp".
    primal: Any  # For "pad_vjp", the array that was padded.
    pad_width: Any
    mode: Any
    options: dict[str, Any]
    out: Any
    order: str


class Front(Protocol):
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


def rename(error: Exception, operation: str) -> None:
    """Put the name of the function that was called on an error of ``pad``."""
    if str(error).startswith("pad: "):
        error.args = (operation + str(error).removeprefix("pad"),)


def check_companions(request: Request, kind: type[Any], name: str) -> None:
    """Refuse an ``out`` or a padded array of another framework, dtype or device."""
    operation, array = request.operation, request.array
    for role, other in (("out", request.out), ("array", request.primal)):
        if other is None:
            continue
        if not isinstance(other, kind):
            given = type(other).__name__
            raise TypeError(f"{operation}: {role} is a {given}, but it must be a {name} too")
        if other.dtype != array.dtype:
            message = f"{role} has dtype {other.dtype}, but it must be {array.dtype}"
            raise TypeError(f"{operation}: {message}")
        if getattr(other, "device", None) != getattr(array, "device", None):
            message = f"{role} is on {other.device}, but it must be on {array.device}"
            raise ValueError(f"{operation}: {message}")
