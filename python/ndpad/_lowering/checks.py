"""The core's checks on sizes that are symbols, which must wait until the program runs."""

from collections.abc import Iterator, Sequence

from ndpad._calls.padding import DType, Padding
from ndpad._calls.symbolic import Size, Sizes, are_known, larger, may_be_positive, smaller
from ndpad._core import Family


def margins(sizes: Sizes, dtype: DType, shape: Sequence[Size], padding: Padding) -> Iterator[Size]:
    """Yield the numbers that are at least 0 if an array of this shape can be padded so."""
    for axis, size in enumerate(shape):
        widths, rules = padding.of_axis(axis)
        if any(may_be_positive(-width) for width in widths):
            yield size + larger(sizes, size - 1, 0) * padding.rules.gaps.get(axis, 0) + sum(widths)
        for width, rule in zip(widths, rules, strict=True):
            if not may_be_positive(width) or not rule.reads_input:
                continue
            # A mirror or a wrap gathers, which fails by itself on an empty axis.
            gathers = rule.mode in ("reflect", "symmetric", "wrap")
            if not gathers or not are_known(*widths) or min(widths) < 0:
                yield size - 1
            if rule.family is Family.pole and (lon := padding.rules.lon_axis) is not None:
                yield 1 - shape[lon] % 2 - smaller(sizes, larger(sizes, width, 0), 1)
        if fills := padding.rules.channel_fills.get(axis):
            for zero in (size - len(fills) // dtype[1], *widths):
                yield from (zero, -zero)
