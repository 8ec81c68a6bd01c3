"""``ndpad.widths_for``, ``ndpad.pad_to`` and ``ndpad.unpad``."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from ndpad import _core
from ndpad._calls.recall import Recall
from ndpad._calls.request import rename
from ndpad._calls.symbolic import body_slice
from ndpad._calls.types import Array, Mode, Order, PadWidth, TensorT
from ndpad._fronts import hand_over, is_compiling, is_proxy, is_symbol, is_tensor
from ndpad._goals import Widths, recent_widths, solve
from ndpad._numpy.routes import as_array
from ndpad._pad import pad

Sizes: TypeAlias = SupportsIndex | Sequence[Any] | Mapping[int, Any] | Array
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Align: TypeAlias = str | Sequence[str] | Mapping[int, str]
_ArrayT = TypeVar("_ArrayT")

_indices: Recall[tuple[Any, ...]] = Recall()


def widths_for(
    shape: Sizes,
    target: Sizes | None = None,
    *,
    multiple: Sizes | None = None,
    same: Sizes | None = None,
    stride: Sizes = 1,
    dilation: Sizes = 1,
    axis: Axes | None = None,
    align: Align = "start",
    crop: bool = False,
) -> Widths:
    """Return the ``pad_width`` that takes an array of this shape to one goal.

    A goal is a value for each of the last axes, or a dict by axis. So a bare integer is for the
    last axis alone, unless ``axis`` names others. ``None`` or -1 keeps an axis.

    Parameters
    ----------
    target
        The sizes to reach.
    multiple
        What the sizes must be multiples of.
    same, stride, dilation
        A convolution's kernel. Its result on the padded array has ``ceil(size / stride)`` cells.
        The data is centred.
    axis
        The axes that the values are for, in place of the last ones.
    align
        Where the data sits: ``start``, ``center`` or ``end``, for all axes or for each.
    crop
        Allow a target that is smaller than the shape, which gives negative widths.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.widths_for((3, 30, 45), multiple=(32, 32))
    ((0, 0), (0, 2), (0, 19))
    """
    try:
        return solve(shape, (target, multiple, same, stride, dilation, axis, align, crop))
    except (TypeError, ValueError) as error:
        rename(error, "widths_for")
        raise


# fmt: off
@overload
def pad_to(array: TensorT, shape: Sizes | None = ..., *, multiple: Sizes | None = ...,
           same: Sizes | None = ..., stride: Sizes = ..., dilation: Sizes = ...,
           axis: Axes | None = ..., align: Align = ..., crop: bool = ..., mode: Mode = ...,
           out: TensorT | None = ..., order: Order = ..., **options: Any) -> TensorT: ...
@overload
def pad_to(array: ArrayLike, shape: Sizes | None = ..., *, multiple: Sizes | None = ...,
           same: Sizes | None = ..., stride: Sizes = ..., dilation: Sizes = ...,
           axis: Axes | None = ..., align: Align = ..., crop: bool = ..., mode: Mode = ...,
           out: Array | None = ..., order: Order = ..., **options: Any) -> Any: ...
# fmt: on
def pad_to(
    array: Any,
    shape: Sizes | None = None,
    *,
    multiple: Sizes | None = None,
    same: Sizes | None = None,
    stride: Sizes = 1,
    dilation: Sizes = 1,
    axis: Axes | None = None,
    align: Align = "start",
    crop: bool = False,
    mode: Mode = "constant",
    out: Any = None,
    order: Order = "K",
    **options: Any,
) -> Any:
    """Pad to a shape, to a multiple, or to a convolution's "same" size.

    This is ``pad`` by the result of ``widths_for``, and takes the arguments of both. ``shape`` is
    the target. A bare integer is for the last axis alone, unless ``axis`` names others.

    Examples
    --------
    >>> import numpy as np, ndpad
    >>> ndpad.pad_to([1, 2, 3], 6, align="center")
    array([0, 1, 2, 3, 0, 0])
    >>> ndpad.pad_to(np.ones((3, 30, 45)), multiple=(32, 32), mode="reflect").shape
    (3, 32, 64)
    """
    if options and options.get("interior") is not None:
        raise TypeError("pad_to: takes no interior, which would change the size; use pad first")
    goal = (shape, multiple, same, stride, dilation, axis, align, crop)
    try:
        if type(array) is np.ndarray:  # Two calls fewer, which is most of a tiny array's time.
            widths = recent_widths.get(_core.call_key((array.shape, goal)))
            result = widths and _core.pad(array, widths, mode, options, out, order, False)
            if widths and result is not NotImplemented:
                return result
        elif not hasattr(array, "shape"):
            array = as_array(array)
        elif not isinstance(array.shape, tuple) and is_proxy(array):
            names = ("shape", "multiple", "same", "stride", "dilation", "axis", "align", "crop")
            options |= zip(names, goal, strict=True)
            return hand_over(pad_to, array, mode=mode, out=out, order=order, **options)
        return pad(array, solve(array.shape, goal), mode, out=out, order=order, **options)
    except (TypeError, ValueError, MemoryError) as error:
        rename(error, "pad_to")
        raise


# fmt: off
@overload
def unpad(array: Sequence[Any], pad_width: PadWidth, *, interior: Sizes | None = ...,
          channel_axis: int | None = ...) -> Array: ...
@overload
def unpad(array: _ArrayT, pad_width: PadWidth, *, interior: Sizes | None = ...,
          channel_axis: int | None = ...) -> _ArrayT: ...
# fmt: on
def unpad(
    array: Any,
    pad_width: PadWidth,
    *,
    interior: Sizes | None = None,
    channel_axis: int | None = None,
) -> Any:
    """Undo ``pad``: return the slice of a padded array that holds the input.

    That is a view wherever the array's own slices are. The arguments are those that ``pad`` was
    given. A negative width is refused, since the cells that it cropped are gone.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.unpad(ndpad.pad([1, 2, 3], (2, 1)), (2, 1))
    array([1, 2, 3])
    """
    if type(array) is not np.ndarray:
        if is_compiling() and is_tensor(array):
            from ndpad.torch import _dynamo

            return _dynamo.unpad(array, pad_width, interior, channel_axis)
        if not hasattr(array, "shape"):
            array = as_array(array, "unpad")
    shape = array.shape
    key = _core.call_key((shape, pad_width, interior, channel_axis))
    if index := _indices.get(key):
        return array[index]
    if is_proxy(array):
        return hand_over(unpad, array, pad_width, interior=interior, channel_axis=channel_axis)
    sizes = [int(size) if isinstance(size, int | np.integer) else -1 for size in shape]
    fill = None if channel_axis is None else ()
    options = {"interior": interior, "channel_axis": channel_axis, "fill": fill}
    cuts = _core.read_cuts(sizes, pad_width, options, is_symbol)
    if key is None and is_tensor(array) and sys.modules["torch"].compiler.is_exporting():
        from ndpad.torch._export import body_view

        return body_view(array, cuts)
    index = tuple(body_slice(size, *cut) for size, cut in zip(shape, cuts, strict=True))
    return array[_indices.keep(key, index or (...,))]  # An empty index would give a scalar.
