"""A pad as a pad of one axis after another."""

from ndpad._calls.padding import Padding
from ndpad._calls.symbolic import is_zero, may_be_positive


def axis_turns(padding: Padding) -> list[tuple[int, Padding]]:
    """Return each changed axis with its own padding, in an order that gives the same result.

    Interior cells are left out. A ramp's last bit needs ``crops.find_flats`` too.
    """
    poles: list[tuple[int, Padding]] = []
    crops, grows = poles.copy(), poles.copy()
    for axis in range(len(padding.widths) // 2):
        widths, words = padding.of_axis(axis)
        shown = [
            word if may_be_positive(each) else "" for each, word in zip(widths, words, strict=True)
        ]
        if any(word.startswith("pole") for word in shown):
            # A pole comes before the longitudes, but a constant opposite keeps its corners.
            waits = [word.startswith("constant") for word in shown]
            early = tuple(0 if wait else each for wait, each in zip(waits, widths, strict=True))
            widths = tuple(each if wait else 0 for wait, each in zip(waits, widths, strict=True))
            poles.append((axis, padding.only_axis(axis, early, words)))
        if not all(map(is_zero, widths)):
            (grows if any(shown) else crops).append((axis, padding.only_axis(axis, widths, words)))
    return poles + crops + grows  # Axes that only crop go early, to save work.
