"""The arguments of ``ndpad.stack``, and its widths for a tracing compiler's sizes."""

import operator
import reprlib
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls import symbolic
from ndpad._calls.errors import refusal
from ndpad._calls.goals import Widths, to_target
from ndpad._calls.padding import in_pairs
from ndpad._calls.symbolic import Size, are_known, larger

Sizes: TypeAlias = int | Sequence[Any] | dict[int, int] | None
Aligns: TypeAlias = str | Sequence[str] | dict[int, str]
Axes: TypeAlias = int | Sequence[int] | None


class Stacking(NamedTuple):
    """The arguments of ``ndpad.stack``, as the user wrote them."""

    axis: Any
    shape: Any
    multiple: Any
    align: Any
    crop: Any
    mode: Any
    options: dict[str, Any]
    return_lengths: Any
    return_mask: Any
    along: Any

    def described_axes(self, rank: int) -> list[int]:
        if self.along is None:
            return list(range(rank))
        if not (self.return_lengths or self.return_mask):
            raise refusal(ValueError, "along applies only with return_lengths or return_mask")
        named = self.along if _is_list(self.along) else [self.along]
        axes = [read_axis("along", each, rank) for each in named]
        if axes != sorted(set(axes)):
            raise refusal(
                ValueError, f"along {self.along!r} must name different axes, in their order"
            )
        return axes

    def has_one_length(self, rank: int) -> bool:
        """Whether each item's length is a number, and not a row of them."""
        return rank == 1 if self.along is None else not _is_list(self.along)


def read_axis(name: str, value: Any, rank: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise refusal(TypeError, f"{name} must hold integers, but has {reprlib.repr(value)}")
    if not -rank <= (axis := operator.index(value)) < rank:
        given = "got" if name == "axis" else f"{name} names"
        raise refusal(ValueError, f"{given} axis {axis}, but there are {rank} axes")
    return axis % rank


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def stacked_widths(
    sizes: symbolic.Sizes, shapes: Sequence[Sequence[Size]], how: Stacking, read_symbol: Any
) -> tuple[int, Sequence[Widths]]:
    """Return the batch's axis, and each item's widths."""
    rank, crop = len(shapes[0]), bool(how.crop)
    axis, given, multiples, aligns = _core.read_stack_goal(rank, *how[:4], read_symbol)
    if are_known(*given, *multiples) and all(are_known(*shape) for shape in shapes):
        slots = _core.Slots(_core.shapes_as_items(shapes), axis, given, multiples, aligns, crop)
        return axis, [tuple(in_pairs(own)) for own in slots.widths()]
    if are_known(*given, *multiples):  # This checks them against each other.
        _core.Slots(_core.shapes_as_items([[0] * rank]), axis, given, multiples, aligns, crop)
    longest = [reduce(partial(larger, sizes), lengths) for lengths in zip(*shapes, strict=True)]
    is_free = [are_known(size) and size == -1 for size in given]
    wanted = [
        symbolic.rounded_up(sizes, longest[i], multiples[i]) if is_free[i] else given[i]
        for i in range(rank)
    ]

    def of_axis(i: int, size: Size) -> tuple[Size, Size]:
        if is_free[i]:
            return symbolic.aligned(sizes, wanted[i] - size, aligns[i], False)
        return to_target(sizes, i, (size, wanted[i]), aligns[i], crop)

    return axis, [tuple(of_axis(i, size) for i, size in enumerate(shape)) for shape in shapes]
