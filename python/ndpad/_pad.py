"""``ndpad.pad``."""

from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ndpad import _core
from ndpad._calls.errors import REFUSALS
from ndpad._calls.keywords import check_keywords
from ndpad._calls.request import Request
from ndpad._calls.types import Array, Mode, Order, PadWidth, TensorT
from ndpad._fronts.lookup import front_for

_ArrayT = TypeVar("_ArrayT", bound=Array)
_MaskedT = TypeVar("_MaskedT", bound="np.ma.MaskedArray[Any, Any]")
_ScalarT = TypeVar("_ScalarT", bound=np.generic)


# fmt: off
@overload
def pad(array: ArrayLike, pad_width: PadWidth, mode: Mode = ..., *,
        out: _ArrayT, order: Order = ..., **options: Any) -> _ArrayT: ...
@overload
def pad(array: _MaskedT, pad_width: PadWidth, mode: Mode = ..., *,
        out: None = ..., order: Order = ..., **options: Any) -> _MaskedT: ...
@overload
def pad(array: NDArray[_ScalarT], pad_width: PadWidth, mode: Mode = ..., *,
        out: None = ..., order: Order = ..., **options: Any) -> NDArray[_ScalarT]: ...
@overload
def pad(array: TensorT, pad_width: PadWidth, mode: Mode = ..., *,
        out: TensorT | None = ..., order: Order = ..., **options: Any) -> TensorT: ...
@overload
def pad(array: ArrayLike, pad_width: PadWidth, mode: Mode = ..., *,
        out: None = ..., order: Order = ..., **options: Any) -> Array: ...
# fmt: on
def pad(
    array: Any,
    pad_width: PadWidth,
    mode: Mode = "constant",
    *,
    out: Any = None,
    order: Order = "K",
    **options: Any,
) -> Any:
    """Pad an array. Takes the arguments of ``numpy.pad``, and more.

    Parameters
    ----------
    array
        An array of NumPy, PyTorch, CuPy, JAX, MLX or Dask, a masked array, or anything that
        ``numpy.asarray`` converts.
    pad_width
        One width, a ``(before, after)`` pair, a pair for each axis, or a dict by axis.
        A negative width crops, after the positive ones have been applied.
    mode
        ``constant``, ``edge``, ``reflect``, ``symmetric``, ``wrap``, ``linear_ramp``,
        ``maximum``, ``minimum``, ``mean``, ``median``, ``empty``, ``antisymmetric``, ``pole`` or
        ``pole_reflect``. A dict gives each axis a name, or a pair of names for its two sides. A
        function works as in ``numpy.pad``.
    out
        An array to write to, with the result's shape and the input's dtype.
    order
        The memory order of a new result. ``"K"`` keeps the input's.
    **options
        ``constant_values``, ``end_values``, ``stat_length`` and ``reflect_type``, as in
        ``numpy.pad`` or as a dict by axis. A value that the dtype cannot hold is refused.
        ``channel_axis`` is not padded, and ``fill`` is a constant for each of its channels.
        ``interior`` counts cells to put between neighbours, and ``lon_axis`` names the longitudes
        for the pole modes.

    Returns
    -------
    A new array of the same kind and on the same device, or ``out``.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.pad([1, 2, 3], (2, 1), "reflect")
    array([3, 2, 1, 2, 3, 2])
    >>> ndpad.pad([[1, 2]], 1, {0: "constant", 1: "wrap"})
    array([[0, 0, 0, 0],
           [2, 1, 2, 1],
           [0, 0, 0, 0]])
    """
    try:
        if type(array) is np.ndarray:
            result = _core.pad(array, pad_width, mode, options, out, order, False)
            if result is not NotImplemented:
                return result
        front = front_for(array)
        if not front.is_recording((array,)):
            return front.apply(Request("pad", array, None, pad_width, mode, options, out, order))
    except REFUSALS:
        check_keywords(pad, options, mode)
        raise
    return front.record(pad, array, pad_width=pad_width, mode=mode, out=out, order=order, **options)
