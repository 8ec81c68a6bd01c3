"""While a converted module's code runs, its calls of PyTorch come here.

A thread has one scope however deep its modules nest, so other operations pass through only once.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from torch import fx
from torch.autograd.function import FunctionCtx
from torch.compiler import is_dynamo_compiling
from torch.overrides import TorchFunctionMode, handle_torch_function

from ndpad._fronts.torch.private import function_modes, is_dynamo_imported
from ndpad.torch._boundaries.calls import Boundary, Call, frames
from ndpad.torch._boundaries.operations import FUNCTIONS, OPERATIONS


class Scope(TorchFunctionMode):
    def __init__(self, setting: str, found: list[Boundary] | None = None) -> None:
        super().__init__()
        self.setting, self.found = setting, found

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func not in OPERATIONS:
            return func(*args, **(kwargs or {}))
        return self.run(func, args, kwargs or {})

    def run(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        full_name, name, operation = OPERATIONS[function]
        if not is_dynamo_compiling():
            proxies = [each for each in (*args, *kwargs.values()) if isinstance(each, fx.Proxy)]
            if proxies and "|" in self.setting:
                recorded = (self.setting, full_name, *args)
                return handle_torch_function(call_with, proxies, *recorded, **kwargs)
            if proxies:
                return function(*args, **kwargs)
        call = Call(name, function, self.setting, self.found)
        result = operation(call, *args, **kwargs)
        if result is NotImplemented:
            return function(*args, **kwargs)
        if not is_dynamo_compiling() and self.found is None:
            _reach_the_backward_pass(call)
        return result


def current_scope() -> Scope | None:
    for mode in function_modes():
        if isinstance(mode, Scope):
            return mode
    return None


class _Change:
    def __init__(self, scope: Scope, setting: str) -> None:
        self.scope, self.inner, self.outer = scope, setting, scope.setting

    def __enter__(self) -> None:
        self.scope.setting = self.inner

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        self.scope.setting = self.outer


def enter(setting: str) -> AbstractContextManager[Any]:
    scope = current_scope()
    if scope is None:
        if is_dynamo_compiling() or is_dynamo_imported():
            import ndpad._fronts.torch.dynamo  # noqa: F401  It lets a scope see a compiled F.pad.
        return Scope(setting)
    # A compiled checkpoint may change nothing outside itself, even to the same value.
    return nullcontext() if scope.setting == setting else _Change(scope, setting)


def run_in_scope(setting: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Pickles name this function."""
    with enter(setting):
        return function(*args, **kwargs)


def call_with(setting: str, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """What a graph of ``torch.fx`` calls in place of the operation. Pickles name this function."""
    return run_in_scope(setting, FUNCTIONS[name], *args, **kwargs)


def in_scope(setting: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return partial(run_in_scope, setting, out_of_scope(function))


def out_of_scope(function: Any) -> Any:
    is_scoped = isinstance(function, partial) and function.func is run_in_scope
    return function.args[1] if is_scoped else function


def _reach_the_backward_pass(call: Call) -> None:
    """A checkpoint runs its function again when the scope is gone.

    A module's method enters its own. A closure or a free function does not, and PyTorch has no hook
    for it, so the checkpoints between the operation and the method are found on the call stack.
    """
    for frame in frames():
        code = frame.f_code
        if code.co_name in ("run_in_scope", "method_in_scope"):
            return
        if (
            frame.f_globals.get("__name__") == "torch.utils.checkpoint"
            and "gen" in code.co_varnames
        ):
            if (steps := frame.f_locals.get("gen")) and steps.gi_frame:
                state = steps.gi_frame.f_locals.get("new_frame")
                if state is not None:
                    state.recompute_fn = in_scope(call.setting, state.recompute_fn)
        elif code.co_name == "forward" and code.co_varnames and code.co_varnames[0] != "self":
            context: Any = frame.f_locals.get(code.co_varnames[0])
            if hasattr(context, "run_function"):  # Reentrant checkpoints, also other libraries'.
                context.run_function = in_scope(call.setting, context.run_function)
            elif isinstance(context, FunctionCtx) and any(context.needs_input_grad):
                call.refuse(f"its {call.name} is in an autograd.Function, with its own gradient")
