"""The arguments of ``ndpad.stack``, and its widths for a tracing compiler's sizes."""

import operator
import reprlib
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls import symbolic
from ndpad._calls.request import without_ellipsis
from ndpad._calls.symbolic import Size, are_known, larger

Sizes: TypeAlias = int | Sequence[Any] | dict[int, int] | None
Aligns: TypeAlias = str | Sequence[str] | dict[int, str]
Axes: TypeAlias = int | Sequence[int] | None


class Target(NamedTuple):
    """The arguments of ``_core.Slots``. The lists are for the last axes."""

    axis: int
    shape: Sequence[int]
    multiple: Sequence[int]
    align: Sequence[str]
    crop: bool


class Stacking(NamedTuple):
    """As the user wrote them."""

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

    def target(self, rank: int) -> Target:
        is_name = isinstance(self.align, str)
        return Target(
            read_axis("axis", self.axis, rank + 1),
            () if self.shape is None else _by_axis("shape", self.shape, rank, -1, _integer),
            () if self.multiple is None else _by_axis("multiple", self.multiple, rank, 1, _integer),
            (self.align,) if is_name else _by_axis("align", self.align, rank, "start", _name),
            bool(self.crop),
        )

    def described_axes(self, rank: int) -> list[int]:
        if self.along is None:
            return list(range(rank))
        if not (self.return_lengths or self.return_mask):
            raise ValueError("pad: along applies only with return_lengths or return_mask")
        axes = [read_axis("along", each, rank) for each in _listed(self.along)]
        if axes != sorted(set(axes)):
            raise ValueError(f"pad: along {self.along!r} must name different axes, in their order")
        return axes

    def has_one_length(self, rank: int) -> bool:
        """Whether each item's length is a number, and not a row of them."""
        return rank == 1 if self.along is None else not _is_list(self.along)


def read_axis(name: str, value: Any, rank: int) -> int:
    axis = _integer(name, value)
    if not -rank <= axis < rank:
        given = "got" if name == "axis" else f"{name} names"
        raise ValueError(f"pad: {given} axis {axis}, but there are {rank} axes")
    return axis % rank


def _integer(name: str, value: Any) -> int:
    if type(value) is not int and (isinstance(value, bool) or not hasattr(value, "__index__")):
        raise TypeError(f"pad: {name} must hold integers, but has {reprlib.repr(value)}")
    number = operator.index(value)
    if abs(number) >= 2**63:
        raise ValueError(f"pad: {name} {reprlib.repr(number)} overflows a 64-bit size")
    return number


def _name(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"pad: {name} {reprlib.repr(value)} must be 'start', 'center' or 'end'")
    return value


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _listed(value: Any) -> list[Any]:
    return list(value) if _is_list(value) else [value]


def _by_axis(
    name: str, given: Any, rank: int, default: Any, read: Callable[[str, Any], Any]
) -> list[Any]:
    if not isinstance(given, dict):
        values = without_ellipsis(_listed(given), rank)
        if len(values) > rank:
            message = f"has more values than the items have axes, which is {rank}"
            raise ValueError(f"pad: {name} {reprlib.repr(given)} {message}")
        given = dict(enumerate(values, rank - len(values)))
    named = {read_axis(name, axis, rank): value for axis, value in given.items()}
    if len(named) < len(given):
        raise ValueError(f"pad: {name} {reprlib.repr(given)} names an axis twice")
    found = [default if named.get(i) is None else read(name, named[i]) for i in range(rank)]
    return [default if value == -1 else value for value in found]


def shapes_as_items(shapes: Sequence[Sequence[int]]) -> _core.Items:
    return _core.described_items(("bool", 1), [(0, shape, [0] * len(shape)) for shape in shapes])


def stacked_widths(
    sizes: symbolic.Sizes, shapes: Sequence[Sequence[Size]], target: Target
) -> list[list[Size]]:
    """Return each item's widths: before, then after, for each axis in turn."""
    if all(are_known(*shape) for shape in shapes):
        return _core.Slots(shapes_as_items(shapes), *target).widths()
    return symbolic_widths(sizes, shapes, target)


def symbolic_widths(
    sizes: symbolic.Sizes, shapes: Sequence[Sequence[Size]], target: Target
) -> list[list[Size]]:
    rank, most = len(shapes[0]), partial(larger, sizes)
    _core.Slots(shapes_as_items([[0] * rank]), *target)  # Checks the lists.
    widths: list[list[Size]] = [[] for _ in shapes]
    for axis in range(rank):
        align = target.align[axis % len(target.align)].strip().lower()
        lengths = [shape[axis] for shape in shapes]
        wanted = target.shape[axis] if target.shape else -1
        is_limit = wanted != -1 and not target.crop
        if wanted == -1:
            multiple = target.multiple[axis] if target.multiple else 1
            wanted = symbolic.rounded_up(sizes, reduce(most, lengths), multiple)
        elif is_limit and any(sizes.exceeds(length, wanted) for length in lengths):
            message = f"shape gives axis {axis} the size {wanted}, but an item is larger"
            raise ValueError(f"pad: {message}; ask for crop to cut it")
        for own, length in zip(widths, lengths, strict=True):
            if is_limit:
                own += symbolic.grown(sizes, wanted - length, align)
            else:
                own += symbolic.aligned(sizes, wanted - length, align, target.crop)
    return widths
