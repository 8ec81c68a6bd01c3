"""PyTorch's front."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function

from ndpad._calls.errors import refusal
from ndpad._calls.goals import Goal
from ndpad._calls.padding import Padding, read_padding
from ndpad._calls.request import Request, check_companions, check_order
from ndpad._fronts.torch import halo
from ndpad._fronts.torch.dispatch import MEMORY, dispatch, read_symbol
from ndpad._fronts.torch.elements import DTYPES, fill_bytes
from ndpad._fronts.torch.in_place import is_frozen
from ndpad._fronts.torch.joins import UNPROFILED_MEMORY, TorchJoins
from ndpad._fronts.torch.lowered import TorchOps, is_exporting
from ndpad._fronts.torch.private import is_profiling
from ndpad._fronts.torch.windows import TorchWindows


class TorchFront(TorchJoins, TorchWindows):
    read_symbol = staticmethod(read_symbol)

    def apply(self, request: Request) -> Any:
        operation, tensor, primal, _, _, _, out, order = request
        if out is None or not (isinstance(out, Tensor) and is_frozen(out)):
            if out is not None and operation != "fill_halo" and is_profiling():
                with torch.profiler.record_function(f"ndpad::{operation}"):
                    result = UNPROFILED_MEMORY.call(*request)
            else:
                result = MEMORY.call(*request)
            if result is not NotImplemented:
                if out is not None:
                    increment_version(out)
                return result
        check_companions(request, Tensor, "tensor")
        padding = self.padding(request)
        if operation == "fill_halo":
            return halo.fill_halo(tensor, padding)
        if order != "K":
            check_order(order)  # The kernels would take ndpad.torch.pad's own order too.
        result = dispatch(operation, tensor, padding, order, primal)
        if out is None:
            return result
        if not torch.jit.is_tracing() and out.shape != result.shape:
            shapes = f"{tuple(out.shape)}, but the result has shape {tuple(result.shape)}"
            raise refusal(ValueError, f"out has shape {shapes}")
        # PyTorch's own copy keeps the derivatives, and its rules for changing a tensor.
        return out.copy_(result)

    def padding(self, request: Request) -> Padding:
        tensor = request.array
        return read_padding(request, DTYPES[tensor.dtype], read_symbol, partial(fill_bytes, tensor))

    def is_recording(self, arrays: Sequence[Any]) -> bool:
        """Under torch.compile, or with a stand-in for a tensor, such as torch.fx's."""
        if is_dynamo_compiling():
            return True
        for kind in map(type, arrays):
            if kind is Tensor:
                continue
            if not issubclass(kind, Tensor) and hasattr(kind, "__torch_function__"):
                return True
        return False

    def record(self, public: Callable[..., Any], *arrays: Any, **keywords: Any) -> Any:
        if is_dynamo_compiling():
            from ndpad._fronts.torch import dynamo

            return dynamo.record(public, arrays, keywords)
        tensors = arrays[0] if isinstance(arrays[0], tuple) else arrays
        return handle_torch_function(public, tensors, *arrays, **keywords)

    def trace_goal(self, shape: Any, arguments: tuple[Any, ...]) -> Goal:
        from ndpad._fronts.torch import dynamo

        return dynamo.read_goal(shape, arguments)

    def body(self, array: Any, cuts: Any) -> Any:
        if not is_exporting():
            return super().body(array, cuts)
        from ndpad._fronts.torch.export import body_view

        return body_view(array, cuts)


FRONT = TorchFront(torch, Tensor, TorchOps())
