"""Finds the operations that a function's code names, for where no scope would see them run."""

import ast
import dis
import inspect
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import torch

from ndpad.torch._boundaries.operations import OPERATIONS

# PyTorch's operators that can have a boundary, below the functions of torch.nn.functional.
_OPERATOR = re.compile(
    r"_?convolution|(deform_)?conv(_transpose)?\dd|conv_tbc|(max|avg)_pool\dd(_with_indices)?"
    r"|pad|constant_pad_nd|(reflection|replication)_pad\dd|im2col|col2im|grid_sampler(_\dd)?|i?stft"
    r"|_?upsample_((bi|tri)?linear|bicubic)\dd(_aa)?"
)
_OPERATOR_TYPES = (type(torch.ops.aten.pad), type(torch.ops.aten.pad.default))
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")


def named_by(functions: Iterable[Any], seen: set[int] | None = None) -> Iterator[Any]:
    """These, and what they and their helpers reach through global names and closures."""
    seen = set() if seen is None else seen
    for function in functions:
        if id(function) in seen:
            continue
        seen.add(id(function))
        yield function
        if isinstance(function, partial):
            yield from named_by([function.func], seen)
        elif source := _followed(function):
            yield from named_by(_loaded(source.__code__, names_of(source)), seen)


def _followed(value: Any) -> FunctionType | None:
    """The function under any decorators, if it is a model's code."""
    function = inspect.unwrap(value) if isinstance(value, FunctionType) else None
    if not isinstance(function, FunctionType):
        return None
    package = (function.__module__ or "").partition(".")[0]
    return None if package in ("torch", "ndpad") or package in sys.stdlib_module_names else function


def names_of(function: FunctionType) -> dict[str, Any]:
    """Its globals, and a copy of them if a closure adds to them."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {}
    for name, cell in cells:
        try:
            closure[name] = cell.cell_contents
        except ValueError:  # It has not been assigned yet.
            continue
    closure.pop("__class__", None)
    return function.__globals__ | closure if closure else function.__globals__


def _loaded(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    value = None
    for instruction in dis.get_instructions(code):
        if instruction.opname in _LOADS:
            value = names.get(instruction.argval)
        elif instruction.opname in _ATTRIBUTES and isinstance(value, ModuleType):
            # Other modules may import what they are asked for.
            is_operators = value.__name__.startswith("torch.ops")
            name = instruction.argval
            value = getattr(value, name, None) if is_operators else vars(value).get(name)
        elif instruction.opname != "EXTENDED_ARG":
            value = None
        if callable(value):
            yield value
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _loaded(constant, names)


def may_pad(functions: list[Any]) -> bool:
    """False if all their operations are seen to have no boundary, as in ``max_pool2d(x, 2)``."""
    if any(_is_operation(getattr(each, "func", each)) for each in functions):
        return True
    for function in filter(None, map(_followed, named_by(functions))):
        names = names_of(function)
        count = sum(map(_is_operation, _loaded(function.__code__, names)))
        if count and count > _count_harmless_calls(function, names):
            return True
    return False


def _is_operation(value: Any) -> bool:
    return inspect.isroutine(value) and value in OPERATIONS


def _count_harmless_calls(function: FunctionType, names: dict[str, Any]) -> int:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        return 0
    return sum(_is_harmless(node, names) for node in ast.walk(tree) if isinstance(node, ast.Call))


def _is_harmless(call: ast.Call, names: dict[str, Any]) -> bool:
    first, *attributes = ast.unparse(call.func).split(".")
    value: Any = names.get(first)
    for name in attributes:
        value = vars(value).get(name) if isinstance(value, ModuleType) else None
    if not _is_operation(value):
        return False
    _, name, operation = OPERATIONS[value]
    parameters = list(inspect.signature(operation).parameters)[1:]
    given = dict(zip(parameters, map(ast.unparse, call.args), strict=False))
    given |= {each.arg or "**": ast.unparse(each.value) for each in call.keywords}
    if "**" in given or any(isinstance(each, ast.Starred) for each in call.args):
        return False
    if name == "interpolate":
        return bool(re.fullmatch("'(nearest.*|area)'", given.get("mode", "'nearest'")))
    reach = given.get("padding", "0") + given.get("ceil_mode", "False")
    has_windows = re.fullmatch(r"conv\dd|\w+_pool.*|(un)?fold", name)
    return bool(has_windows and re.fullmatch(r"[][(0, )]+False", reach))


def hidden_operator(value: Any) -> str | None:
    """The name of an operator with a boundary that this callable runs, unseen by a scope."""
    if isinstance(value, torch.jit.ScriptFunction):
        names = re.findall(r"\w+::(\w+)", str(value.inlined_graph))
    elif isinstance(value, _OPERATOR_TYPES) or (inspect.isbuiltin(value) and _is_torchs(value)):
        names = [getattr(value, "__name__", "").partition(".")[0]]
    else:
        return None
    return next((name for name in names if _OPERATOR.fullmatch(name)), None)


def _is_torchs(builtin: Any) -> bool:
    return (builtin.__module__ or "").startswith("torch") and builtin not in OPERATIONS
