"""What a converted module does at the ends of each axis.

A setting is text, which compilers guard by value and which graphs and pickles can hold. It starts
with the ranks of the model's layers, and then has each named axis with the modes of its two sides.
In ``"2|* wrap wrap|-2 edge zeros"``, the star is every spatial axis, and the later entry wins.
"""

import operator
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from ndpad import _core
from ndpad._calls.errors import in_name_of

ATTRIBUTE = "_boundary_setting"
WRAP = ["wrap", "wrap"]

# By negative axis, for the sides before and after.
Modes: TypeAlias = dict[int, list[Any]]
Widths: TypeAlias = dict[int, tuple[Any, Any]]


def read_entries(mode: Any, ranks: Collection[int]) -> list[str]:
    """Checks ``convert``'s mode, for a model whose layers have so many spatial axes."""
    if not isinstance(mode, Mapping):
        return [f"* {_read_sides(-1, mode, mode)}"]
    for axis in mode:
        if not hasattr(axis, "__index__"):
            raise TypeError(f"convert: mode has the key {axis!r}, but axes are integers")
    sides = [_read_sides(axis, {axis: each}, each) for axis, each in mode.items()]
    named = dict(zip(map(operator.index, mode), sides, strict=True))
    _check_axes(named, ranks)
    return [f"{axis} {each}" for axis, each in named.items()]


def _read_sides(axis: Any, mode: Any, given: Any) -> str:
    call: Any = ("pad", ("float32", 4), 5, {axis: 1}, mode, {}, None, None)
    _, rules = in_name_of("convert", _core.read_padding, *call)
    first = 2 * (operator.index(axis) % 5)
    sides = rules.sides[first : first + 2]
    if any(side.family is _core.Family.empty for side in sides):
        raise ValueError("convert: mode 'empty' would convolve undefined values")
    if any(side.family is _core.Family.pole for side in sides):
        instead = "put ndpad.torch.Pad with lon_axis before a convolution that does not pad"
        raise ValueError(f"convert: a pole mode needs the longitudes' axis; {instead}")
    # The core takes zeros for constant. Here it is PyTorch's own border, which pooling ignores.
    words = [given] if isinstance(given, str) else given
    return " ".join(
        "zeros" if word.strip().lower() == "zeros" else side.mode
        for word, side in zip((words[0], words[-1]), sides, strict=True)
    )


def _check_axes(named: dict[int, str], ranks: Collection[int]) -> None:
    most = max(ranks, default=3)
    for axis, sides in named.items():
        if not (-3 <= axis < 0 or axis >= 2) and set(sides.split()) - {"zeros", "constant"}:
            rule = "spatial axes count from 2, or back from -1"
            raise ValueError(f"convert: axis {axis} is the batch or the channels; {rule}")
        if ranks and 2 <= axis < most + 2 and axis - most - 2 in named:
            raise ValueError(f"convert: axes {axis} and {axis - most - 2} are the same; name one")
    if named and not any(-most <= axis < 0 or 2 <= axis < most + 2 for axis in named):
        raise ValueError(f"convert: no layer of the model has a spatial axis in {list(named)}")
    from_the_front = {axis for axis in named if axis >= 2}
    if len(ranks) > 1 and from_the_front and not from_the_front >= set(range(2, most + 2)):
        problem = f"axes {sorted(from_the_front)} differ between layers of ranks {sorted(ranks)}"
        raise ValueError(f"convert: {problem}; count them back from -1")


def with_entries(setting: str, ranks: Collection[int], entries: list[str]) -> str:
    """Axes that the new entries do not name keep the setting that they have."""
    earlier_ranks, *earlier = setting.split("|")
    by_axis: dict[str, str] = {}
    for entry in earlier + entries:
        axis = entry.split()[0]
        by_axis = {each: kept for each, kept in by_axis.items() if axis not in (each, "*")}
        by_axis[axis] = entry
    all_ranks = sorted({*earlier_ranks.split(), *map(str, ranks)})
    return "|".join([" ".join(all_ranks), *by_axis.values()])


def wraps(setting: str) -> bool:
    return " ".join(WRAP) in setting


def ranks_of(setting: str) -> list[int]:
    return [int(rank) for rank in setting.split("|")[0].split()]


def modes_of(setting: str, rank: int) -> Modes:
    """Those of the named axes, for an operation on the last ``rank`` axes."""
    modes = {}
    for entry in setting.split("|")[1:]:
        name, before, after = entry.split()
        for axis in range(-rank, 0):
            if name in ("*", str(axis), str(axis + rank + 2)):
                modes[axis] = [before, after]
    return modes
