"""``ndpad.fill_halo``."""

import sys
from typing import Any, TypeVar

import numpy as np

from ndpad import _core
from ndpad._calls.types import Mode, PadWidth
from ndpad._fronts import Request, front_for, is_tensor, rename
from ndpad._lowering.halo import write_borders
from ndpad._numpy.routes import is_masked, overrides_numpy
from ndpad._pad import pad

_ArrayT = TypeVar("_ArrayT")


def fill_halo(
    array: _ArrayT, pad_width: PadWidth, mode: Mode = "constant", **options: Any
) -> _ArrayT:
    """Rewrite the border of an array that is already padded, in place.

    Afterwards it equals ``pad(unpad(array, pad_width), pad_width, mode, ...)``. The body is only
    read, and the time taken follows the size of the border, unless a mode takes a statistic.

    Parameters
    ----------
    array
        An array of NumPy, PyTorch or CuPy, border included.
    pad_width
        The border's widths, in any form that ``pad`` takes. None may be negative.
    mode
        As in ``pad``. A side in mode ``empty`` is left as it is, and later axes extend it into
        their corners.
    **options
        Those of ``pad``, except ``out``, ``order`` and ``interior``.

    Returns
    -------
    ``array`` itself.

    Examples
    --------
    >>> import numpy as np, ndpad
    >>> ndpad.fill_halo(np.array([0, 1, 2, 3, 0]), 1, "wrap")
    array([3, 1, 2, 3, 1])
    """
    if options and ("out" in options or "order" in options):
        raise TypeError("fill_halo: takes no out or order, because it writes to the array itself")
    if type(array) is np.ndarray and _core.fill_halo(array, pad_width, mode, options):
        return array
    if is_tensor(array):
        import ndpad.torch._halo as torch_halo

        torch_halo.fill_halo(array, pad_width, mode, options)
        return array
    try:
        if isinstance(array, np.ndarray) and not overrides_numpy(array):
            _fill_numpy(array, pad_width, mode, options)
        elif "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
            import ndpad._cupy as cupy_front

            cupy_front.apply(
                Request("fill_halo", array, None, pad_width, mode, options, array, "K")
            )
        else:
            raise TypeError(f"fill_halo: {_why_not(array)}")
    except (TypeError, ValueError, MemoryError) as error:
        rename(error, "fill_halo")
        raise
    return array


def _why_not(array: object) -> str:
    name = f"{type(array).__module__}.{type(array).__qualname__}".removeprefix("builtins.")
    instead = "use pad(unpad(array, pad_width), pad_width, mode)"
    if isinstance(array, np.ndarray):
        return (
            f"a {name} may give numbers another meaning; pass numpy.asarray of it, which is a view"
        )
    if not name.startswith("dask") and front_for(array):
        return f"arrays of JAX and MLX are values, whose memory others may share unseen; {instead}"
    if name.startswith("dask"):
        return f"a Dask array has no memory to write to; {instead}"
    return f"cannot write to a {name} in place; pass an array of NumPy, PyTorch or CuPy"


def _fill_numpy(array: Any, pad_width: Any, mode: Any, options: dict[str, Any]) -> None:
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
            _fill_numpy(array.data, pad_width, mode, options)
            if mask is not np.ma.nomask:
                lon = {"lon_axis": options.get("lon_axis")}
                _fill_numpy(mask, _by_axis(widths), _by_axis(modes), lon)
            return

    if "empty" in modes and isinstance(mode, dict):  # Later axes cannot compute with no values.
        mode = _by_axis(["constant" if name == "empty" else name for name in modes])

    def pad_part(part: Any, widths: Any) -> Any:
        return pad(part, _by_axis(widths), mode, **options)

    write_borders(array, widths, modes, pad_part, _assign)


def _by_axis(sides: Any) -> dict[int, Any]:
    return dict(enumerate(zip(sides[::2], sides[1::2], strict=True)))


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
