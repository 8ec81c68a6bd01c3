"""The operators ``torch.ops.ndpad.windows``, ``add_windows`` and ``add_windows_``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ndpad._calls.errors import in_name_of
from ndpad._calls.windows import Windowing, check_addends
from ndpad._core import Rules
from ndpad._fronts.torch import private
from ndpad._fronts.torch.autograd import has_derivative
from ndpad._fronts.torch.elements import DTYPES
from ndpad._fronts.torch.fake import empty_sums, empty_windows
from ndpad._fronts.torch.operators import below_this_level, define
from ndpad._fronts.torch.window_autograd import OPS, NdAddWindows, NdWindows, Route
from ndpad._fronts.torch.window_memory import (
    compute_cut,
    compute_in_place,
    compute_sum,
    lowered_cut,
    lowered_sum,
)
from ndpad._lowering.window_transforms import Mapped

_WINDOWING = "SymInt[] size, int[] step, int[] axes, int? batch_axis, str rules"
_ADDENDS = f"Tensor values, Tensor starts, Tensor? weights, {_WINDOWING}"


def _stored(windowing: Any) -> tuple[Any, ...]:
    """For compiled autograd, the rules are text already."""
    size, step, axes, batch_axis, rules = windowing
    return list(size), list(step), list(axes), batch_axis, getattr(rules, "text", rules)


def call_cut(array: Tensor, starts: Tensor, windowing: Windowing) -> Any:
    return torch.ops.ndpad.windows.default(array, starts, *_stored(windowing))


def call_sum(*arguments: Any) -> Any:
    return torch.ops.ndpad.add_windows.default(*arguments[:4], *_stored(arguments[4]))


def call_in_place(*arguments: Any) -> None:
    torch.ops.ndpad.add_windows_.default(*arguments[:4], *_stored(arguments[4]))


OPERATORS = Route(call_cut, call_sum)


def any_derivative(*operands: Any) -> bool:
    return any(has_derivative(each) for each in operands if isinstance(each, Tensor))


def _parsing(name: str, function: Callable[..., Any], skipped: int = 0) -> Any:
    """From an operator's arguments to the tensors and a windowing."""

    def kernel(*arguments: Any) -> Any:
        *operands, size, step, axes, batch_axis, text = arguments
        rules = Rules.from_text(text, DTYPES[operands[skipped].dtype])
        windowing = Windowing(tuple(size), tuple(step), tuple(axes), batch_axis, rules)
        result = in_name_of(name.removesuffix("_"), function, *operands, windowing)
        return None if name.endswith("_") else result

    return kernel


def _with_autograd(function: Any, call: Callable[..., Any], *arguments: Any) -> Any:
    if not any_derivative(*arguments):
        with private.below_autograd():
            return call(*arguments)
    with private.allow_level_functions():
        return function.apply(*arguments, below_this_level(call), OPERATORS)


def _in_place_with_autograd(target: Tensor, *rest: Any) -> None:
    if any_derivative(target, *rest):
        target.copy_(call_sum(target, *rest))
    else:
        with private.below_autograd():
            call_in_place(target, *rest)


def _mapped(info: Any, axes: Any, tensors: Any) -> tuple[Mapped, list[Any]]:
    """Also return the tensors, with the mapped axis first."""
    pairs = list(zip(tensors, axes, strict=False))
    moved = [each if axis is None else each.movedim(axis, 0) for each, axis in pairs]
    return Mapped(OPS, info.batch_size, [axis is not None for _, axis in pairs]), moved


def _batched_cut(info: Any, axes: Any, *arguments: Any) -> Any:
    mapped, tensors = _mapped(info, axes, arguments[:-1])
    return mapped.cut(call_cut, tensors[0], tensors[1], arguments[-1])


def _batched_sum(info: Any, axes: Any, *arguments: Any) -> Any:
    mapped, tensors = _mapped(info, axes, arguments[:-1])
    return mapped.add(call_sum, tensors, arguments[-1])


def _define(schema: str, *kernels: Callable[..., Any], batched: Any = None) -> None:
    name = schema.partition("(")[0]
    lowered, fake, kernel, with_autograd = (_parsing(name, each) for each in kernels)
    batched = batched and _parsing(name, batched, skipped=2)  # Two arguments precede its tensors.
    define(schema, lowered, fake, kernel, with_autograd, batched)


_define(
    f"windows(Tensor input, Tensor starts, {_WINDOWING}) -> Tensor",
    lowered_cut,
    empty_windows,
    compute_cut,
    partial(_with_autograd, NdWindows, call_cut),
    batched=_batched_cut,
)
_define(
    f"add_windows(Tensor target, {_ADDENDS}) -> Tensor",
    lowered_sum,
    empty_sums,
    compute_sum,
    partial(_with_autograd, NdAddWindows, call_sum),
    batched=_batched_sum,
)
_define(
    f"add_windows_(Tensor(a!) target, {_ADDENDS}) -> ()",
    lambda target, *rest: target.copy_(lowered_sum(target, *rest)),
    lambda target, *rest: check_addends(DTYPES[target.dtype], target, *rest),
    compute_in_place,
    _in_place_with_autograd,
)
