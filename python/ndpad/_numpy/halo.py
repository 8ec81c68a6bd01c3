"""``fill_halo`` for the calls that the kernels do not take as they are."""

from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.padding import in_pairs
from ndpad._calls.types import Call
from ndpad._lowering.halo import write_borders
from ndpad._numpy.routes import as_array, is_masked, pad_by_route


def fill_by_route(array: Any, pad_width: Any, mode: Any, options: dict[str, Any]) -> None:
    if not is_masked(array):
        array = np.asarray(array)
        if _core.fill_halo(array, pad_width, mode, options):
            return
    checked = ("constant", {}) if callable(mode) else (mode, options)
    sides = _core.halo_sides(array, pad_width, *checked)
    widths, modes = [side[0] for side in sides], [side[1] for side in sides]
    if is_masked(array):
        mask = np.ma.getmask(array)
        if mask is not np.ma.nomask and not mask.flags.writeable:
            raise ValueError("fill_halo: the array's mask is read-only; it must be writeable")
        # Otherwise the mask and the data decide each other.
        if not (callable(mode) or _holds_masked(options)) and (
            mask is np.ma.nomask or not any(computes for _, _, computes in sides)
        ):
            fill_by_route(array.data, pad_width, mode, options)
            if mask is not np.ma.nomask:
                lon = {"lon_axis": options.get("lon_axis")}
                fill_by_route(mask, _by_axis(widths), _by_axis(modes), lon)
            return

    if "empty" in modes and isinstance(mode, dict):  # Later axes cannot compute with no values.
        mode = _by_axis(["constant" if name == "empty" else name for name in modes])

    def pad_part(part: Any, widths: Any) -> Any:
        return pad_by_route(as_array(part), Call(_by_axis(widths), mode, options, None, "K", False))

    write_borders(array, widths, modes, pad_part, _assign)


def _by_axis(sides: Any) -> dict[int, Any]:
    return dict(enumerate(in_pairs(sides)))


def _holds_masked(value: Any) -> bool:
    if isinstance(value, dict | tuple | list):
        return any(map(_holds_masked, value.values() if isinstance(value, dict) else value))
    return is_masked(value)


def _assign(array: Any, index: Any, values: Any) -> None:
    """Unlike a masked array's own assignment, this passes through a hard mask."""
    np.asarray(array)[index] = np.asarray(values)
    if not is_masked(array):
        return
    if array.mask is np.ma.nomask and np.count_nonzero(np.ma.getmask(values)):
        array.mask = False
    if array.mask is not np.ma.nomask:
        array.mask[index] = np.ma.getmaskarray(values)
