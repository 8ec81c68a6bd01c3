"""Where tiles lie: the arguments that say so, the starts on each axis, and the result's scale."""

import reprlib
from collections.abc import Collection, Sequence
from fractions import Fraction
from math import ceil, prod
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

import numpy as np

from ndpad import _core
from ndpad._calls.errors import SHARED, refusal
from ndpad._calls.types import Array, LastTile

_LARGEST = 2**61  # A start, a size and two halos then add up without overflow.


class Line(NamedTuple):
    """The tiles along one axis. Their starts rise, and they leave no gaps."""

    length: int
    size: int
    starts: Array

    def begin(self, tile: int) -> int:
        """Return the first cell of the axis that this tile or any later one covers."""
        return max(int(self.starts[tile]), 0) if tile < len(self.starts) else self.length

    def end(self, tile: int) -> int:
        return min(int(self.starts[tile]) + self.size, self.length)

    def depth(self) -> int:
        """Return the most tiles that cover one cell."""
        ends = np.searchsorted(self.starts, self.starts + self.size)
        return int((ends - np.arange(len(ends))).max())


def read_count(name: str, value: Any, least: int) -> int:
    value = _plain(value)
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise refusal(TypeError, f"{name} has {reprlib.repr(value)}, but it must be an integer")
    if not least <= int(value) <= _LARGEST:
        raise refusal(ValueError, f"{name} has {value}, but it must be from {least} to 2**61")
    return int(value)


def read_name(name: str, value: Any, choices: Collection[str], other: str = "") -> str:
    if not isinstance(value, str) or (choice := value.strip().lower()) not in choices:
        rule = f"it must be one of {', '.join(map(repr, choices))}{other}"
        kind = ValueError if isinstance(value, str) else TypeError
        raise refusal(kind, f"{name} is {reprlib.repr(value)}, but {rule}")
    return choice


def for_each_axis(name: str, given: Any, count: int) -> list[Any]:
    values = _listed(given)
    if values is None:
        return [_plain(given)] * count
    if len(values) != count:
        problem = f"{name} has {len(values)} values, but the tiles have {count} axes"
        raise refusal(ValueError, f"{problem}; give one value, or one for each")
    return values


def read_axes(
    shape: Sequence[int], size: Any, axes: Any = None, channel_axis: Any = None
) -> tuple[int, ...]:
    """Return the tiled axes, in the order of ``size``."""
    sizes, free = _listed(size), len(shape) - (channel_axis is not None)
    count = None if axes is not None else 1 if sizes is None else len(sizes)
    if axes is None and sizes is None and free > 1:
        size = read_count("size", size, 1)
        problem = f"size={size} does not say which axes of shape {tuple(shape)} to tile"
        spellings = f"({size},) for the last one, or ({size}, {size}) for the last two"
        raise refusal(ValueError, f"{problem}; write {spellings}")
    if count is not None and count > free:
        problem = f"size has {count} values, but shape {tuple(shape)} has {free} axes to tile"
        raise refusal(ValueError, problem)
    found, _ = _core.window_axes(len(shape), count, axes, None, channel_axis)
    if not found:
        raise refusal(ValueError, "the tiles have no axes, but size must be for at least one")
    return found


def read_shape(shape: Any) -> list[int]:
    lengths = _listed(shape)
    return [read_count("shape", each, 0) for each in ([shape] if lengths is None else lengths)]


def read_lines(lengths: Sequence[int], size: Any, overlap: Any, last: Any) -> list[Line]:
    sizes = [read_count("size", each, 1) for each in for_each_axis("size", size, len(lengths))]
    steps = map(_step, sizes, for_each_axis("overlap", overlap, len(lengths)))
    last = read_name("last", last, get_args(LastTile))
    return [
        Line(length, size, _starts(length, size, step, last))
        for length, size, step in zip(lengths, sizes, steps, strict=True)
    ]


def counts_of(lines: Sequence[Line]) -> list[int]:
    return [len(line.starts) for line in lines]


def starts_of(lines: Sequence[Line], begin: int, end: int) -> Array:
    """Return the starts of the tiles that have these numbers in C order."""
    counts = counts_of(lines)
    _core.check_fits(SHARED, min(8 * len(lines) * (end - begin), _LARGEST))
    starts = np.empty((end - begin, len(lines)), np.int64)
    numbers = np.arange(begin, end)
    for axis, line in enumerate(lines if end > begin else ()):
        starts[:, axis] = line.starts[numbers // prod(counts[axis + 1 :]) % counts[axis]]
    return starts


def scaled(line: Line, halo: int, returned: int, axis: int) -> tuple[Line, int]:
    """Return the tiles and the halo in a result, of which each tile has ``returned`` cells."""
    given = line.size + 2 * halo
    ratio = Fraction(returned, given)
    change = f"the function turns {given} cells of axis {axis} into {returned}"
    if returned == 0 or halo % ratio.denominator:
        rule = "it must return the halo too, and scale it to whole cells"
        raise refusal(ValueError, f"{change}, with a halo of {halo}; {rule}")
    if len(between := line.starts[line.starts % ratio.denominator != 0]):
        rule = f"use last='pad', and a size and an overlap that {ratio.denominator} divides"
        problem = f"the tile that starts at {between[0]} falls between the result's cells"
        raise refusal(ValueError, f"{change}, so {problem}; {rule}")
    starts = line.starts // ratio.denominator * ratio.numerator
    return Line(ceil(line.length * ratio), int(line.size * ratio), starts), int(halo * ratio)


def axes_in(
    name: str, shape: Sequence[int], given: Sequence[int], axes: Sequence[int]
) -> list[int]:
    """Find the tiled ``axes`` of shape ``given`` in the shape that a function made of it."""
    first, last = list(axes), [axis + len(shape) - len(given) for axis in axes]
    if first == last:
        return first
    places = [each for each in (last, first) if each[0] >= 0 and each[-1] < len(shape)]
    sizes = [given[axis] for axis in axes]
    matches = [each for each in places if [shape[axis] for axis in each] == sizes]
    are_first, are_last = axes[-1] == len(axes) - 1, axes[0] == len(given) - len(axes)
    if are_first != are_last:
        places = [each for each in places if each == (first if are_first else last)]
    else:
        places = (matches or places)[:1] if are_last else matches
    if len(places) != 1:
        problem = f"{name} turns shape {tuple(given)} into {tuple(shape)}"
        rule = "keep the number of axes"
        raise refusal(ValueError, f"{problem}, which hides the tiled axes {tuple(axes)}; {rule}")
    return places[0]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(given: Any) -> list[Any] | None:
    given = _plain(given)
    return list(map(_plain, given)) if isinstance(given, list | tuple | range) else None


def _step(size: int, overlap: Any) -> int:
    if isinstance(overlap, Real) and not isinstance(overlap, Integral):
        if not 0 <= float(overlap) < 1:
            rule = "a fraction must be at least 0 and below 1; give cells as an integer"
            raise refusal(ValueError, f"overlap has {overlap}, but {rule}")
        return max(int(size * (1 - float(overlap))), 1)
    cells = read_count("overlap", overlap, 0)
    if cells >= size:
        raise refusal(ValueError, f"overlap has {cells}, but it must be below the size, {size}")
    return size - cells


def _starts(length: int, size: int, step: int, last: str) -> Array:
    room = length - size
    if length == 0:
        return np.empty(0, np.int64)
    if room <= 0:  # MONAI and nnU-Net centre an axis that is shorter than the tile.
        return np.array([0 if last == "pad" else -(-room // 2)], np.int64)
    steps = -(-room // step)
    _core.check_fits(SHARED, min(8 * steps, _LARGEST))
    numbers = np.arange(steps + 1, dtype=np.int64)
    starts: Array
    if last == "spread":
        starts = np.rint(numbers * (room / steps)).astype(np.int64)
    else:
        starts = numbers * step
    if last != "pad":
        starts[-1] = room
    return starts
