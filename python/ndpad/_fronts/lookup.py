"""Finds the front for an array by its type. A framework that it is not from is never touched."""

import sys
from typing import Any

from ndpad._calls.dimensions import is_labelled
from ndpad._fronts.front import Front
from ndpad._fronts.numpy.front import FRONT as NUMPY


def _is_a(value: object, module: str, name: str) -> bool:
    # The module may be blocked, half imported, a mock, or too old to have the name.
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def front_for(array: object) -> Front:
    # Plain import statements, because torch.compile can follow those.
    if _is_a(array, "torch", "Tensor") or _is_a(array, "torch.fx", "Proxy"):
        import ndpad._fronts.torch.front as front
    elif type(array) in NUMPY.usual_types:
        return NUMPY
    elif _is_a(array, "jax", "Array"):
        import ndpad._fronts.jax.front as front  # type: ignore[no-redef]
    elif _is_a(array, "mlx.core", "array"):
        import ndpad._fronts.mlx.front as front  # type: ignore[no-redef]
    elif _is_a(array, "cupy", "ndarray"):
        import ndpad._fronts.cupy as front  # type: ignore[no-redef]
    elif _is_a(array, "dask.array", "Array"):
        import ndpad._fronts.dask.front as front  # type: ignore[no-redef]
    elif is_labelled(array):
        from ndpad._fronts.xarray.front import XarrayFront

        return XarrayFront(front_for)
    elif hasattr(array, "__torch_function__") and sys.modules.get("torch"):
        import ndpad._fronts.torch.front as front
    else:
        return NUMPY
    return front.FRONT


def front_for_size(size: object) -> Front:
    """That of the compiler whose symbol it is, if it is one."""
    if _is_a(size, "torch", "SymInt") or _is_a(size, "torch", "Tensor"):
        import ndpad._fronts.torch.front as front
    elif type(size).__module__.startswith("jax."):
        import ndpad._fronts.jax.front as front  # type: ignore[no-redef]
    else:
        return NUMPY
    return front.FRONT


def front_for_dtype(dtype: object) -> Front:
    """JAX, Dask and CuPy have NumPy's dtypes."""
    if _is_a(dtype, "torch", "dtype"):
        import ndpad._fronts.torch.front as front
    elif _is_a(dtype, "mlx.core", "Dtype"):
        import ndpad._fronts.mlx.front as front  # type: ignore[no-redef]
    else:
        return NUMPY
    return front.FRONT


def read_symbol(size: object) -> Any:
    return front_for_size(size).read_symbol(size)


def compiling_front() -> Front | None:
    """PyTorch's, if torch.compile is following the Python code. Its symbols then pass for ints."""
    is_compiling = getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", bool)
    if is_compiling() is not True:
        return None
    import ndpad._fronts.torch.front as front

    return front.FRONT
