"""A pad as a pad of one axis after another, in the order of src/rules/corners.hpp."""

from ndpad._calls.padding import Padding
from ndpad._calls.symbolic import is_zero, may_be_positive


def axis_turns(padding: Padding) -> list[tuple[int, Padding]]:
    """Return each changed axis with its own padding, in an order that gives the same result.

    Interior cells are left out. A ramp's last bit needs ``crops.find_flats`` too.
    """
    first: list[tuple[int, Padding]] = []
    crops, grows = first.copy(), first.copy()
    for axis in range(len(padding.widths) // 2):
        widths, rules = padding.of_axis(axis)
        shown = [rule for each, rule in zip(widths, rules, strict=True) if may_be_positive(each)]
        if any(rule.comes_first for rule in shown):
            # The opposite side goes with it, unless earlier axes would then overwrite its corners.
            waits = [rule.owns_corners and rule in shown for rule in rules]
            early = tuple(0 if wait else each for wait, each in zip(waits, widths, strict=True))
            widths = tuple(each if wait else 0 for wait, each in zip(waits, widths, strict=True))
            first.append((axis, padding.only_axis(axis, early, rules)))
        if not all(map(is_zero, widths)):
            (grows if shown else crops).append((axis, padding.only_axis(axis, widths, rules)))
    return first + crops + grows  # Axes that only crop go early, to save work.
