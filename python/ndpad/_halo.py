"""``ndpad.fill_halo``."""

import sys
from typing import Any, TypeVar

import numpy as np

from ndpad import _core
from ndpad._calls.request import Request, rename
from ndpad._calls.types import Mode, PadWidth
from ndpad._fronts import front_for, is_tensor
from ndpad._numpy.halo import fill_by_route
from ndpad._numpy.routes import data_of, overrides_numpy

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
        data = data_of(array)
        if isinstance(data, np.ndarray) and not overrides_numpy(data):
            fill_by_route(array, pad_width, mode, options)
        elif "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
            import ndpad._cupy as cupy_front

            cupy_front.apply(
                Request("fill_halo", array, None, pad_width, mode, options, array, "K")
            )
        else:
            raise TypeError(f"fill_halo: {_why_not(data)}")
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
