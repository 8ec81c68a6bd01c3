"""``fill_halo`` for the calls that the kernels do not take as they are."""

from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.padding import in_pairs, parse
from ndpad._calls.request import Request
from ndpad._lowering.halo import write_borders
from ndpad._numpy.routes import as_array, is_masked, needs_both_at_once, pad_by_route, written_modes


def fill_by_route(array: Any, pad_width: Any, mode: Any, options: dict[str, Any]) -> None:
    if not is_masked(array):
        array = np.asarray(array)
        if _core.fill_halo(array, pad_width, mode, options):
            return
    parsed = parse(Request("fill_halo", array, None, pad_width, mode, options, None, "K"))
    if is_masked(array):
        mask = np.ma.getmask(array)
        if mask is not np.ma.nomask and not mask.flags.writeable:
            raise ValueError("fill_halo: the array's mask is read-only; it must be writeable")
        if not (callable(mode) or needs_both_at_once(parsed, mask is not np.ma.nomask)):
            fill_by_route(array.data, pad_width, mode, options)
            if mask is not np.ma.nomask:
                widths = parsed.by_axis(lambda side: side.width)
                modes = parsed.by_axis(lambda side: side.rule.mode)
                fill_by_route(mask, widths, modes, {"lon_axis": parsed.lon_axis})
            return

    sides = parsed.all_sides()
    names = [side.rule.mode for side in sides]
    if "empty" in names and isinstance(mode, dict):  # Later axes cannot compute with no values.
        mode = written_modes(parsed)

    def pad_part(part: Any, widths: Any) -> Any:
        by_axis = dict(enumerate(in_pairs(widths)))
        return pad_by_route(Request("pad", as_array(part), None, by_axis, mode, options, None, "K"))

    write_borders(array, [side.width for side in sides], names, pad_part, _assign)


def _assign(array: Any, index: Any, values: Any) -> None:
    """Unlike a masked array's own assignment, this passes through a hard mask."""
    np.asarray(array)[index] = np.asarray(values)
    if not is_masked(array):
        return
    if array.mask is np.ma.nomask and np.count_nonzero(np.ma.getmask(values)):
        array.mask = False
    if array.mask is not np.ma.nomask:
        array.mask[index] = np.ma.getmaskarray(values)
