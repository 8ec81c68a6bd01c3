"""``fill_halo`` by padding and assigning, for arrays whose memory the kernels cannot write."""

from collections.abc import Callable, Sequence
from typing import Any

from ndpad._calls.symbolic import Size, body_slice, may_be_positive


def write_borders(
    array: Any,
    widths: Sequence[Size],
    modes: Sequence[str],
    pad: Callable[[Any, tuple[Size, ...]], Any],
    assign: Callable[[Any, Any, Any], None],
) -> None:
    """``widths`` and ``modes`` have a value for each side. ``pad`` takes a part and such widths."""
    shape = array.shape
    body = [body_slice(size, *widths[2 * axis : 2 * axis + 2]) for axis, size in enumerate(shape)]
    sides = [side for side, width in enumerate(widths) if may_be_positive(width)]
    written = [side for side in sides if modes[side] != "empty"]
    padded = pad(array[(*body, ...)], tuple(widths))
    for side in sides:
        axis, width = side // 2, widths[side]
        border = slice(shape[axis] - width, None) if side % 2 else slice(width)
        with_corners = (*[slice(None)] * axis, border)
        cells = (*with_corners, *body[axis + 1 :])
        if side in written:
            assign(array, cells, padded[cells])
        elif written and written[-1] // 2 > axis:
            # A border in mode `empty` stays as it is, and later axes extend it into its corners.
            later = (0, 0) * (axis + 1) + tuple(widths[2 * axis + 2 :])
            assign(padded, with_corners, pad(array[cells], later))
