"""The private names of PyTorch that ndpad uses. Without one, it loses speed and nothing else."""

import sys
import traceback
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from ndpad._versions import warn_slower

_missing: list[str] = []


def _find(module: str, name: str, instead: Any = None) -> Any:
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return instead


def _need(module: str, name: str, instead: Any = None) -> Any:
    """The kernels cannot run without this one. ``instead`` only lets the front be imported."""
    found = _find(module, name)
    if found is None:
        _missing.append(f"{module}.{name}")
    return instead if found is None else found


are_transforms_active = _need("torch._C", "_are_functorch_transforms_active", lambda: True)
_count_dispatch_modes = _need("torch._C", "_len_torch_dispatch_stack")
_need("torch.autograd.forward_ad", "_current_level")
set_forward_grad_enabled = _need("torch.autograd.forward_ad", "_set_fwd_grad_enabled")
is_forward_grad_enabled = _need("torch._C", "_is_fwd_grad_enabled")
below_autograd = _need("torch._C", "_AutoDispatchBelowAutograd")
# The base of torch.autograd.Function. It works inside an operator's kernel under torch.func too,
# and a call costs less.
LevelFunction: Any = _need("torch.autograd.function", "_SingleLevelFunction", object)
allow_level_functions = _need("torch._functorch.utils", "enable_single_level_autograd_function")

HAS_KERNELS = not _missing
if _missing:
    warn_slower("torch", f"it has no {' and no '.join(_missing)}")

# Each says whether something expects to see this thread's operations.
TRACERS = (
    (
        _count_dispatch_modes,
        are_transforms_active,
        _find("torch._C", "_is_tracing", torch.jit.is_tracing),
    )
    if HAS_KERNELS
    else (lambda: True,)
)
is_profiling = _find("torch.autograd", "_profiler_enabled", bool)
_count_users = _find("torch._C", "_storage_Use_Count")
# Takes (shape, strides, dtype), and half the time of the public ways.
empty_on_cpu = _find("torch._C._dynamo.guards", "_empty_strided_cpu")
# This thread's TorchFunctionModes, which convert alone needs.
function_modes = _find("torch.overrides", "_get_current_function_mode_stack", list)
pad_builtin = _find("torch._C._nn", "pad")  # What F.pad calls.
EXTENSION_FILE = _find("torch._C", "__file__")


def is_in_forward_mode() -> bool:
    return bool(torch.autograd.forward_ad._current_level >= 0)


def count_users(storage: Any) -> int | None:
    """The tensors, views and saved values that hold a storage, if PyTorch tells."""
    return _count_users(storage._cdata) if _count_users and hasattr(storage, "_cdata") else None


def base_of(tensor: Tensor) -> Tensor:
    base = getattr(tensor, "_base", None)
    return tensor if base is None else base


def is_compilers_tensor(tensor: Tensor) -> bool:
    """A fake or a functional tensor, which unlike other subclasses takes any operator."""
    return type(tensor).__module__.startswith("torch._subclasses.")


def is_in_dynamo_onnx_export() -> bool:
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(name.startswith("torch.onnx._internal.exporter") for name in callers)


def is_dynamo_imported() -> bool:
    return "torch._dynamo" in sys.modules


def show_pads_to_modes() -> None:
    """Older releases of Dynamo trace ``F.pad`` without asking a ``TorchFunctionMode``."""
    _find("torch._dynamo.variables.torch", "get_overridable_functions", set)().add(pad_builtin)


def mark_cacheable(function: Any, version: str) -> None:
    """Let torch.compile's caches keep the graphs that call this function."""
    marked = _find("torch._inductor.config", "unsafe_marked_cacheable_functions", {})
    marked[f"{function.__module__}.{function.__name__}"] = version
