"""The widths that reach a goal, where some sizes are a compiler's symbols."""

from typing import NamedTuple, TypeAlias

from ndpad._calls import symbolic
from ndpad._calls.errors import refusal
from ndpad._calls.symbolic import Size

Widths: TypeAlias = tuple[tuple[Size, Size], ...]


class Goal(NamedTuple):
    """As ``_core.read_goal`` gives it. Each list has a value for every axis."""

    shape: list[Size]
    kind: str
    values: list[Size]
    stride: list[Size]
    dilation: list[Size]
    aligns: list[str]
    crop: bool


def solve_symbols(sizes: symbolic.Sizes, goal: Goal) -> Widths:
    pairs = []
    for axis, (size, value) in enumerate(zip(goal.shape, goal.values, strict=True)):
        if goal.kind == "same":
            stride, dilation = goal.stride[axis], goal.dilation[axis]
            change = symbolic.change_for_same(sizes, size, value, stride, dilation)
        elif goal.kind == "multiple":
            change = symbolic.rounded_up(sizes, size, value) - size
        elif symbolic.are_known(value) and value == -1:
            change = 0
        else:
            change = value - size if goal.crop else growth(sizes, axis, size, value)
        # An axis that is kept gets plain zeros, and so needs no mode.
        is_kept = goal.kind != "target" and symbolic.are_known(value) and value == 1
        pairs.append(
            symbolic.aligned(sizes, 0 if is_kept else change, goal.aligns[axis], goal.crop)
        )
    return tuple(pairs)


def growth(sizes: symbolic.Sizes, axis: int, size: Size, target: Size) -> Size:
    """From a size to a target that must not be smaller, now or when the program runs."""
    if sizes.exceeds(size, target):
        rule = "set crop to cut the array"
        raise refusal(ValueError, f"the target is smaller than the shape on axis {axis}; {rule}")
    return sizes.checked_width(target - size)
