"""Gives one module a ``_conv_forward`` of its own, and sees that no copy or rebuild drops it.

Python does not tell a function in an instance's ``__dict__`` which instance it was called on. So it
must refer to its module, and a copy that shared it would go on reading the original's attributes.
"""

import copy
import inspect
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar

import torch

Reference: TypeAlias = Callable[[], Any]
Maker: TypeAlias = Callable[[Reference], Callable[..., Any]]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def override(module: Any, make: Maker) -> Any:
    """``make`` builds the ``_conv_forward``. What others have patched stays as it is."""
    restore(module)
    vars(module).setdefault("_conv_forward", bind(module, make))
    for name, method in _METHODS.items():
        vars(module).setdefault(name, _marked(partial(method, _refer_to(module), make)))
    return module


def restore(module: Any) -> None:
    for name in [name for name, value in vars(module).items() if is_override(value)]:
        del vars(module)[name]


def bind(module: Any, make: Maker) -> Callable[..., Any]:
    return _marked(make(_refer_to(module)))


def is_override(value: Any) -> bool:
    return getattr(value, "_is_from_ndpad", None) is True


def _marked(function: _Function) -> _Function:
    vars(function)["_is_from_ndpad"] = True
    return function


def _refer_to(module: Any) -> Reference:
    weak = weakref.ref(module)  # A cycle would keep the weights alive after the model is dropped.

    def reference() -> Any:
        found = weak()
        if found is None:
            problem = "this module has the __dict__ of a converted one that is gone"
            raise RuntimeError(f"convert: {problem}; convert it again")
        return found

    return reference


def _reduce(reference: Reference, make: Maker, protocol: int) -> tuple[Any, ...]:
    """For ``pickle`` and ``copy.copy``."""
    module = reference()
    kind: Any = type(module)
    create, arguments, state, *rest = kind.__reduce_ex__(module, protocol)
    if isinstance(state, dict):
        state = {name: value for name, value in state.items() if not is_override(value)}
    return revive, (create, arguments, make), state, *rest


def revive(create: Callable[..., Any], arguments: tuple[Any, ...], make: Maker) -> Any:
    """Pickles name this function."""
    return override(create(*arguments), make)


def _deepcopy(reference: Reference, make: Maker, memo: dict[int, Any]) -> Any:
    module = reference()
    if hasattr(type(module), "__deepcopy__"):  # A parametrised module has one.
        return override(type(module).__deepcopy__(module, memo), make)
    duplicate = memo[id(module)] = copy.copy(module)
    restore(duplicate)
    duplicate.__dict__ = copy.deepcopy(dict(vars(duplicate)), memo)
    return override(duplicate, make)


def _replicate(reference: Reference, make: Maker) -> Any:
    module = reference()
    return override(type(module)._replicate_for_data_parallel(module), make)


def _guard(name: str, reference: Reference, _: Maker, *args: Any, **kwargs: Any) -> Any:
    """Calls the method ``name``, unless that is for a tool that would drop the mode."""
    module = reference()
    is_at_risk = not torch.compiler.is_compiling() and module.padding_mode != "zeros"
    if is_at_risk and (tool := _running_tool()):
        problem = f"{tool} would pad with zeros in place of {module.padding_mode!r}"
        raise ValueError(f"convert: {problem}, since it ignores padding_mode")
    return getattr(type(module), name)(module, *args, **kwargs)


def _running_tool() -> str | None:
    frame = inspect.currentframe()
    while frame is not None:
        name = frame.f_code.co_name
        if name in _MODELESS_TOOLS and frame.f_globals.get("__name__", "").startswith("torch."):
            return name
        frame = frame.f_back
    return None


# These rebuild a convolution without its mode, and offer no hook. But each asks for its children or
# its parameters first, where it can be stopped.
_MODELESS_TOOLS = ("to_mkldnn", "optimize_for_inference", "convert_to_reference_fx")

_METHODS: dict[str, Callable[..., Any]] = {
    "__reduce_ex__": _reduce,
    "__deepcopy__": _deepcopy,
    "_replicate_for_data_parallel": _replicate,
    "named_children": partial(_guard, "named_children"),
    "parameters": partial(_guard, "parameters"),
}
