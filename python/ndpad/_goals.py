"""From the arguments of ``widths_for`` and ``pad_to`` to widths.

The reading is plain Python, so that torch.compile can follow it. Errors are in the name of ``pad``.
"""

import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls import symbolic
from ndpad._calls.recall import Recall
from ndpad._calls.request import without_ellipsis
from ndpad._calls.symbolic import Size
from ndpad._fronts import is_compiling, is_symbol

Widths: TypeAlias = tuple[tuple[Size, Size], ...]


class Goal(NamedTuple):
    """The arguments of ``_core.solve_widths``. Each list has a value for every axis."""

    shape: list[Size]
    kind: str
    values: list[Size]
    stride: list[Size]
    dilation: list[Size]
    aligns: list[str]
    crop: bool


# By the arguments of ``solve``. Ragged inputs have too many shapes for that, but few goals.
recent_widths: Recall[Widths] = Recall()
_goals: Recall[Goal] = Recall()


def solve(shape: Any, arguments: tuple[Any, ...]) -> Widths:
    """``arguments`` are those of ``_read`` after the shape."""
    if is_compiling():
        return solve_symbols(_read(shape, *arguments))
    key = _core.call_key((shape, arguments))
    if (widths := recent_widths.get(key)) is not None:
        return widths
    if key is not None and isinstance(shape, tuple) and all(type(each) is int for each in shape):
        by_rank = _core.call_key((len(shape), arguments))
        goal = _goals.get(by_rank) or _goals.keep(by_rank, _read(shape, *arguments))
        return recent_widths.keep(key, _core.solve_widths(list(shape), *goal[1:]))
    goal = _read(shape, *arguments)
    if symbolic.are_known(*goal.shape, *goal.values, *goal.stride, *goal.dilation):
        return recent_widths.keep(key, _core.solve_widths(*goal))
    return solve_symbols(goal)


def solve_symbols(goal: Goal) -> Widths:
    sizes = _arithmetic_for(goal)
    pairs = []
    for axis, (size, value) in enumerate(zip(goal.shape, goal.values, strict=True)):
        if goal.kind == "same":
            stride, dilation = goal.stride[axis], goal.dilation[axis]
            change = symbolic.change_for_same(sizes, size, value, stride, dilation)
        elif goal.kind == "multiple":
            change = symbolic.rounded_up(sizes, size, value) - size
        elif symbolic.are_known(value) and value == -1:
            change = 0
        elif goal.crop:
            change = value - size
        elif not sizes.exceeds(size, value):
            pairs.append(symbolic.grown(sizes, value - size, goal.aligns[axis]))
            continue
        else:
            rule = "set crop to cut the array"
            raise ValueError(f"pad: the target is smaller than the shape on axis {axis}; {rule}")
        # An axis that is kept gets plain zeros, and so needs no mode.
        is_kept = goal.kind != "target" and symbolic.are_known(value) and value == 1
        pairs.append(
            symbolic.aligned(sizes, 0 if is_kept else change, goal.aligns[axis], goal.crop)
        )
    return tuple(pairs)


def _arithmetic_for(goal: Goal) -> symbolic.Sizes:
    if not is_compiling() and "jax" in sys.modules:
        numbers = (*goal.shape, *goal.values, *goal.stride, *goal.dilation)
        if any(map(sys.modules["jax"].export.is_symbolic_dim, numbers)):
            from ndpad.jax._host import JaxHost

            return JaxHost()
    from ndpad.torch._lowered import TorchHost

    return TorchHost()


def _read(
    shape: Any,
    target: Any,
    multiple: Any,
    same: Any,
    stride: Any,
    dilation: Any,
    axis: Any,
    align: Any,
    crop: Any,
) -> Goal:
    given = {"target": target, "multiple": multiple, "same": same}
    kinds = [name for name in given if given[name] is not None]
    if len(kinds) != 1:
        raise TypeError("pad: give exactly one goal: a target shape, multiple, or same")
    kind = kinds[0]
    if crop and kind != "target":
        raise ValueError(f"pad: crop goes only with a target shape; {kind} never makes it smaller")
    if hasattr(shape, "shape") and not (len(shape.shape) <= 1 and "int" in str(shape.dtype)):
        raise TypeError("pad: takes a shape, but got an array; pass its .shape")
    sizes = [_number("the shape", size, 0) for size in _items(shape)]
    rank = len(sizes)
    axes = None if axis is None else _axes("axis", _items(axis), rank)
    if kind == "same" and axes is None and rank > 1 and _is_single(same):
        raise ValueError(
            f"pad: same={same} could mean the last axis or several; give a size for each, such as "
            f"({same}, {same}), or name the axes with axis"
        )
    values = {
        index: _number(kind, value, -1 if kind == "target" else 1)
        for index, value in _by_axis(kind, given[kind], rank, axes).items()
        if value is not None and not (type(value) is int and value == -1)
    }

    def beside_goal(name: str, argument: Any, default: Any) -> list[Any]:
        if not isinstance(argument, Mapping) and len(_items(argument)) == 1:
            return [_items(argument)[0] if i in values else default for i in range(rank)]
        named = _by_axis(name, argument, rank, None if isinstance(argument, Mapping) else axes)
        if not isinstance(argument, Mapping) and any(i not in named for i in values):
            raise ValueError(f"pad: {name} {argument} needs one value, or one for each of {kind}")
        return [default if named.get(i) is None else named[i] for i in range(rank)]

    strides = [_number("stride", each, 1) for each in beside_goal("stride", stride, 1)]
    dilations = [_number("dilation", each, 1) for each in beside_goal("dilation", dilation, 1)]
    if any(
        (kind != "same" or i not in values) and (strides[i], dilations[i]) != (1, 1)
        for i in range(rank)
    ):
        raise ValueError("pad: a stride or a dilation goes only with a kernel's size in same")
    aligns = [_align(each) for each in beside_goal("align", align, "start")]
    if kind == "same":
        if "end" in aligns:
            raise ValueError("pad: 'same' padding is always centred")
        aligns = ["center"] * rank
    kept = -1 if kind == "target" else 1
    filled = [values.get(i, kept) for i in range(rank)]
    return Goal(sizes, kind, filled, strides, dilations, aligns, bool(crop))


def _listed(argument: Any) -> Any:
    return (
        argument.tolist() if hasattr(argument, "tolist") and not is_symbol(argument) else argument
    )


def _is_single(argument: Any) -> bool:
    if type(argument) in (int, str):
        return True
    return isinstance(argument, bytes) or not isinstance(_listed(argument), (Sequence, Mapping))


def _items(argument: Any) -> list[Any]:
    return [argument] if _is_single(argument) else list(_listed(argument))


def _number(name: str, value: Any, least: int) -> Size:
    if type(value) is not int:
        if is_symbol(value):
            return value
        try:
            value = operator.index("" if isinstance(value, bool) else value)  # type: ignore[arg-type]
        except TypeError:
            raise TypeError(f"pad: {name} must hold integers, but has {value!r}") from None
    if value < least:
        raise ValueError(f"pad: {name} has {value}, but must be at least {least}")
    if not is_compiling() and value > sys.maxsize:
        raise ValueError(f"pad: {name} {value} overflows a 64-bit size")
    return value


def _align(name: Any) -> str:
    clean = name.strip().lower() if isinstance(name, str) else None
    if clean is None or clean not in ("start", "center", "end"):
        raise ValueError(f"pad: align {name!r} must be 'start', 'center' or 'end'")
    return clean


def _axes(name: str, given: list[Any], rank: int) -> list[int]:
    axes = []
    for each in given:
        axis = _number(f"the axes of {name}" if name != "axis" else name, each, -sys.maxsize)
        if not -rank <= axis < rank:
            raise ValueError(f"pad: {name} names axis {axis}, but the array has {rank} axes")
        if axis % rank in axes:
            raise ValueError(f"pad: {name} names axis {axis % rank} twice")
        axes.append(operator.index(axis % rank))
    return axes


def _by_axis(name: str, argument: Any, rank: int, axes: list[int] | None) -> dict[int, Any]:
    """Values go to ``axes``, or else to the last axes. An ellipsis stands for axes to keep."""
    if isinstance(argument, Mapping):
        if axes is not None:
            raise ValueError(f"pad: {name} is a dict by axis, so it takes no axis beside it")
        return dict(zip(_axes(name, list(argument), rank), argument.values(), strict=True))
    items = _items(argument)
    if axes is not None:
        items = items * len(axes) if len(items) == 1 else items
        if len(items) != len(axes):
            raise ValueError(f"pad: {name} {argument} needs one value, or one for each of axis")
        return dict(zip(axes, items, strict=True))
    items = without_ellipsis(items, rank)
    if len(items) > rank:
        raise ValueError(f"pad: {name} {argument} has more axes than the array, which has {rank}")
    return dict(zip(range(rank - len(items), rank), items, strict=True))
