"""The core's checks on sizes that are symbols, which must wait until the program runs."""

from collections.abc import Iterator, Sequence

from ndpad._calls.padding import DType, Padding, read_rule
from ndpad._calls.symbolic import Size, Sizes, are_known, larger, may_be_positive, smaller


def margins(sizes: Sizes, dtype: DType, shape: Sequence[Size], padding: Padding) -> Iterator[Size]:
    """Yield the numbers that are at least 0 if an array of this shape can be padded so."""
    for axis, size in enumerate(shape):
        widths, words = padding.of_axis(axis)
        if any(may_be_positive(-width) for width in widths):
            yield size + larger(sizes, size - 1, 0) * padding.gaps().get(axis, 0) + sum(widths)
        for width, rule in zip(widths, map(read_rule, words), strict=True):
            if not may_be_positive(width) or rule.mode in ("constant", "empty"):
                continue
            # A mirror or a wrap gathers, which fails by itself on an empty axis.
            gathers = rule.mode in ("reflect", "symmetric", "wrap")
            if not gathers or not are_known(*widths) or min(widths) < 0:
                yield size - 1
            if rule.mode.startswith("pole") and (lon := padding.lon_axis()) is not None:
                yield 1 - shape[lon] % 2 - smaller(sizes, larger(sizes, width, 0), 1)
        if fills := padding.channel_fills().get(axis):
            for zero in (size - len(fills) // dtype[1], *widths):
                yield from (zero, -zero)
