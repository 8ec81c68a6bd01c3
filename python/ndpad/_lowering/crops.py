"""Crops early, so that a small part of a large array costs like that part.

The result must still be that of padding first. A ramp's last bit depends on all its lines, so what
it needs of the cropped ones is found beforehand, from the cells at the edge alone.
"""

from typing import Any

from ndpad._calls.padding import Padding, Rule, read_rule
from ndpad._calls.symbolic import Size, are_known, larger, may_be_positive, quotient, smaller
from ndpad._calls.types import STATISTICS
from ndpad._lowering.borders import Flats, edge_of, pad_axis
from ndpad._lowering.host import Host
from ndpad._lowering.ramps import Ramp
from ndpad._lowering.turns import axis_turns


def trimmed(host: Host, array: Any, padding: Padding) -> tuple[Any, Padding]:
    """Slice away the cropped cells that no border reads. Return what is left to do as well."""
    widths = list(padding.widths)
    for axis, size in enumerate(array.shape):
        pair, words = padding.of_axis(axis)
        if axis == padding.lon_axis() or not are_known(size, *pair):
            continue
        for side in (0, 1):
            read = _reach(read_rule(words[1 - side]), pair[1 - side], size)
            cut = min(-pair[side], array.shape[axis] - read)
            if cut > 0:
                array = host.slice(array, axis, 0 if side else cut, array.shape[axis] - cut)
                widths[2 * axis + side] += cut
    return array, Padding(tuple(widths), padding.rules)


def _reach(rule: Rule, width: int, size: int) -> int:
    """How many cells a border reads, counted from its own edge."""
    if width <= 0 or rule.mode in ("constant", "empty"):
        return 0
    if rule.mode in STATISTICS:
        return max(size if rule.stat_length is None else rule.stat_length, 1)
    return {"edge": 1, "linear_ramp": 1, "wrap": size}.get(rule.mode, width + 1)


def find_flats(host: Host, array: Any, padding: Padding) -> Flats:
    """Return nothing unless a crop may remove lines of a ramp."""
    flats: Flats = {}
    if array.ndim < 2 or not any(may_be_positive(-width) for width in padding.widths):
        return flats
    turns = axis_turns(Padding(tuple(_uncropped(host, padding)), padding.rules))
    for done, (axis, turn) in enumerate(turns):
        for side, word in enumerate(turn.of_axis(axis)[1]):
            rule, width = read_rule(word), padding.widths[2 * axis + side]
            if rule.mode != "linear_ramp" or not may_be_positive(width):
                continue
            edge = edge_of(host, array, axis, side == 1)
            if axis == padding.lon_axis():  # Beyond a pole, the edge comes from half a turn away.
                opposite = larger(host, quotient(host, array.shape[axis], 2) - side, 0)
                edge = host.concatenate([edge, host.slice(array, axis, opposite, 1)], axis)
            for earlier, its_turn in turns[:done]:
                edge = pad_axis(host, edge, its_turn, earlier, flats)
            edge = edge_of(host, edge, axis, False)
            flats[axis, side == 1] = Ramp(host, edge, rule.value, width).any_flat()
    return flats


def _uncropped(host: Host, padding: Padding) -> list[Size]:
    """The positive widths, but 1 where further cells would only repeat lines."""
    widths = []
    for axis in range(len(padding.widths) // 2):
        for width, word in zip(*padding.of_axis(axis), strict=True):
            rule, width = read_rule(word), larger(host, width, 0)
            varies = rule.is_odd or rule.mode in ("linear_ramp", "antisymmetric")
            widths.append(width if varies or "pole" in rule.mode else smaller(host, width, 1))
    return widths
