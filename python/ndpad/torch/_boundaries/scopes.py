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

from ndpad._fronts.torch.private import HigherOrderOperator, function_modes, is_dynamo_imported
from ndpad.torch._boundaries.calls import Boundary, Call, caller, frames, wrong_weights
from ndpad.torch._boundaries.operations import FUNCTIONS, OPERATIONS
from ndpad.torch._boundaries.periods import Periods
from ndpad.torch._boundaries.settings import ATTRIBUTE


class Scope(TorchFunctionMode):
    def __init__(self, setting: str, found: list[Boundary] | None = None) -> None:
        super().__init__()
        self.setting, self.found = setting, found
        self.periods = Periods()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in OPERATIONS:
            return self.run(func, args, kwargs or {})
        if is_dynamo_compiling() and isinstance(func, HigherOrderOperator):
            # The scope is off during this call, in which Dynamo traces the functions. It lets them
            # enter one only if it has seen the stack of modes change before.
            with Scope(self.setting):
                args = [_with_scope(self.setting, x) if callable(x) else x for x in args]
        result = func(*args, **(kwargs or {}))
        if not is_dynamo_compiling():
            self.periods.pass_on(args, result)
        return result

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
            result = function(*args, **kwargs)
        elif not is_dynamo_compiling() and self.found is None:
            _check_that_it_has_an_input(call)
            _reach_the_backward_pass(call)
        if not is_dynamo_compiling():
            self.periods.follow(call, args[0] if args else kwargs.get("input"), result)
            if name.startswith("conv") and self.found is None:
                self.periods.check_kernel(args[1] if len(args) > 1 else kwargs.get("weight"))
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


def _with_scope(setting: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """As ``in_scope``, but a plain function, which all of Dynamo's operators take."""
    return lambda *args, **kwargs: run_in_scope(setting, function, *args, **kwargs)


def call_with(setting: str, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """What a graph of ``torch.fx`` calls in place of the operation. Pickles name this function."""
    return run_in_scope(setting, FUNCTIONS[name], *args, **kwargs)


def in_scope(setting: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return partial(run_in_scope, setting, out_of_scope(function))


def out_of_scope(function: Any) -> Any:
    is_scoped = isinstance(function, partial) and function.func is run_in_scope
    return function.args[1] if is_scoped else function


def _check_that_it_has_an_input(call: Call) -> None:
    """Outside every ``forward``, a method such as ``fuse()`` pads kernels, and needs its zeros."""
    if call.name != "pad":
        return
    outermost = None
    for frame in frames():
        if frame.f_code.co_name == "forward":
            return
        if frame.f_code.co_name == "method_in_scope":
            outermost = frame
    given = outermost.f_locals if outermost else {"name": "forward"}
    if given["name"] not in ("forward", "__call__") and not given["args"] and not given["kwargs"]:
        problem = f"{given['name']}() pads without an input, so call that before convert"
        raise ValueError(wrong_weights(caller(), problem))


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
                    _recompute_in_scope(state, "recompute_fn", call.setting)
        elif code.co_name == "forward" and code.co_varnames and code.co_varnames[0] != "self":
            context: Any = frame.f_locals.get(code.co_varnames[0])
            if hasattr(context, "run_function"):  # Reentrant checkpoints, also other libraries'.
                _recompute_in_scope(context, "run_function", call.setting)
            elif isinstance(context, FunctionCtx) and any(context.needs_input_grad):
                call.refuse(f"its {call.name} is in an autograd.Function, with its own gradient")


def _recompute_in_scope(checkpoint: Any, name: str, setting: str) -> None:
    """Only once, since ``enable`` wraps each function that is assigned, and they would pile up."""
    if ATTRIBUTE not in vars(checkpoint):
        vars(checkpoint)[ATTRIBUTE] = setting
        setattr(checkpoint, name, in_scope(setting, getattr(checkpoint, name)))
