"""``ndpad.widths_for``, ``ndpad.pad_to`` and ``ndpad.unpad``."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Never, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from ndpad import _core
from ndpad._calls.errors import REFUSALS, in_name_of, rename
from ndpad._calls.goals import Goal, Widths, solve_symbols
from ndpad._calls.keywords import OPTIONS_BUT_INTERIOR, check_keywords
from ndpad._calls.request import Request
from ndpad._calls.types import Array, Mode, Order, PadWidth, TensorT
from ndpad._fronts.front import Front
from ndpad._fronts.lookup import compiling_front, front_for, front_for_size, read_symbol
from ndpad._fronts.numpy.front import FRONT as NUMPY
from ndpad._numpy.routes import as_array

Sizes: TypeAlias = SupportsIndex | Sequence[Any] | Mapping[int, Any] | Array
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Align: TypeAlias = str | Sequence[str] | Mapping[int, str]
_ArrayT = TypeVar("_ArrayT")

# What follows the target in a goal for the core. The channels' axis and their fill come last.
_GOAL = ("multiple", "same", "stride", "dilation", "axis", "align", "crop")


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
    channel_axis: int | None = None,
    **unknown: Never,
) -> Widths:
    """Return the ``pad_width`` that takes an array of this shape to one goal.

    A goal is a value for each of the last axes, or a dict by axis. ``None`` or -1 keeps an axis.
    A bare integer needs ``axis``, unless there is only one axis that it could be for.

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
    channel_axis
        An axis to leave as it is. A tuple skips it, unless that has a value for every axis.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.widths_for((3, 30, 45), multiple=(32, 32))
    ((0, 0), (0, 2), (0, 19))
    """
    if unknown:
        check_keywords(widths_for, unknown, options=())
    goal = (target, multiple, same, stride, dilation, axis, align, crop, channel_axis, None)
    if compiler := compiling_front():
        return solve_symbols(compiler.sizes, compiler.trace_goal(shape, goal))
    if type(shape) is not tuple and (front := front_for(shape)).is_recording((shape,)):
        keywords = dict(zip(("target", *_GOAL, "channel_axis"), goal[:-1], strict=True))
        return front.record(widths_for, shape, **keywords)  # type: ignore[no-any-return]
    return in_name_of("widths_for", _solve, shape, goal)


def _solve(shape: Any, arguments: tuple[Any, ...]) -> Widths:
    widths = _core.solve_widths(shape, arguments, read_symbol)
    if widths is not None:
        return widths
    goal = Goal(*_core.read_goal(shape, arguments, read_symbol))
    sizes = (*goal.shape, *goal.values, *goal.stride, *goal.dilation)
    symbol = next(size for size in sizes if type(size) is not int)
    return solve_symbols(front_for_size(symbol).sizes, goal)


# fmt: off
@overload
def pad_to(array: TensorT, shape: Sizes | None = ..., *, multiple: Sizes | None = ...,
           same: Sizes | None = ..., stride: Sizes = ..., dilation: Sizes = ...,
           axis: Axes | None = ..., align: Align = ..., crop: bool = ..., mode: Mode = ...,
           out: TensorT | None = ..., order: Order = ..., return_widths: Literal[False] = ...,
           **options: Any) -> TensorT: ...
@overload
def pad_to(array: TensorT, shape: Sizes | None = ..., *, multiple: Sizes | None = ...,
           same: Sizes | None = ..., stride: Sizes = ..., dilation: Sizes = ...,
           axis: Axes | None = ..., align: Align = ..., crop: bool = ..., mode: Mode = ...,
           out: TensorT | None = ..., order: Order = ..., return_widths: Literal[True],
           **options: Any) -> tuple[TensorT, Widths]: ...
@overload
def pad_to(array: ArrayLike, shape: Sizes | None = ..., *, multiple: Sizes | None = ...,
           same: Sizes | None = ..., stride: Sizes = ..., dilation: Sizes = ...,
           axis: Axes | None = ..., align: Align = ..., crop: bool = ..., mode: Mode = ...,
           out: Array | None = ..., order: Order = ..., return_widths: bool = ...,
           **options: Any) -> Any: ...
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
    return_widths: bool = False,
    **options: Any,
) -> Any:
    """Pad to a shape, to a multiple, or to a convolution's "same" size.

    This is ``pad`` by the result of ``widths_for``, and takes the arguments of both. ``shape`` is
    the target. With ``return_widths``, it returns the array and its widths, which ``unpad`` takes.

    Examples
    --------
    >>> import numpy as np, ndpad
    >>> ndpad.pad_to([1, 2, 3], 6, align="center")
    array([0, 1, 2, 3, 0, 0])
    >>> ndpad.pad_to(np.ones((3, 30, 45)), multiple=(32, 32), mode="reflect").shape
    (3, 32, 64)
    """
    channels = fill = None
    if options:
        if options.get("interior") is not None:
            raise TypeError("pad_to: takes no interior, which would change the size; use pad first")
        channels, fill = options.get("channel_axis"), options.get("fill")
    goal = (shape, multiple, same, stride, dilation, axis, align, crop, channels, fill)
    front: Front = NUMPY
    if type(array) is not np.ndarray and (front := front_for(array)).is_recording((array,)):
        keywords: dict[str, Any] = dict(zip(_GOAL, goal[1:-2], strict=True))
        result = front.record(
            pad_to, array, shape=shape, mode=mode, out=out, order=order, **keywords, **options
        )
        if not return_widths:
            return result
        # A call that is recorded whole can return only tensors.
        return result, widths_for(array.shape, shape, channel_axis=channels, **keywords)
    try:
        if front is NUMPY and type(array) is not np.ndarray:
            array = as_array(array)
        widths = _solve(array.shape, goal)
        if channels is not None and callable(mode):  # It would get that as one of its keywords.
            del options["channel_axis"]
        result = NotImplemented
        if front is NUMPY:
            result = _core.pad(array, widths, mode, options, out, order, False)
        if result is NotImplemented:
            result = front.apply(Request("pad", array, None, widths, mode, options, out, order))
    except REFUSALS as error:
        check_keywords(pad_to, options, mode, OPTIONS_BUT_INTERIOR)
        rename(error, "pad_to")
        raise
    return (result, widths) if return_widths else result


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
    **unknown: Never,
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
    if unknown:
        check_keywords(unpad, unknown, options=())
    if type(array) is np.ndarray:
        return array[_core.read_cuts(array.shape, pad_width, interior, channel_axis, None)]
    front = front_for(array)
    if front.is_recording((array,)):
        return front.record(
            unpad, array, pad_width=pad_width, interior=interior, channel_axis=channel_axis
        )
    array = array if hasattr(array, "shape") else in_name_of("unpad", as_array, array)
    cuts = _core.read_cuts(array.shape, pad_width, interior, channel_axis, front.read_symbol)
    return front.body(array, cuts)
