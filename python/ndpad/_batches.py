"""``ndpad.stack`` and ``ndpad.concatenate``."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from typing import Any

from ndpad._calls.errors import in_name_of, refusal
from ndpad._calls.request import Request
from ndpad._calls.types import Mode, Order, PadWidth
from ndpad._fronts.lookup import front_for
from ndpad._joins.stacking import Aligns, Axes, Sizes, Stacking


def stack(
    arrays: Iterable[Any],
    *,
    axis: int = 0,
    shape: Sizes = None,
    multiple: Sizes = None,
    align: Aligns = "start",
    crop: bool = False,
    mode: Mode = "constant",
    out: Any = None,
    return_lengths: bool = False,
    return_mask: bool = False,
    along: Axes = None,
    **options: Any,
) -> Any:
    """Pad arrays of different sizes to one size, and stack them.

    Parameters
    ----------
    arrays
        Arrays of one framework, dtype, device and rank, or lists of numbers.
    axis
        The result's axis that counts the items. All other arguments number an item's axes.
    shape, multiple
        The size that each item gets, and a multiple to round up to. A number is for the last axis,
        a tuple for the last axes, and a dict is by axis. -1 in ``shape`` is the longest item's
        size, which is the default.
    align
        Where the data sits: ``start``, ``center`` or ``end``. One name is for all axes.
    crop
        Whether to cut an item that is larger than ``shape``, in place of refusing it.
    mode, **options
        As in ``ndpad.pad``, such as ``constant_values`` or ``fill`` and ``channel_axis``.
    out
        An array to write the batch to.
    return_lengths, return_mask
        Whether to return the items' sizes, and a mask that is true on their data.
    along
        The axis or axes that those two describe. The default is all of them.

    Returns
    -------
    The batch, in C order. If more is asked for, a tuple of the batch, the lengths and the mask.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.stack([[1, 2, 3], [4]], align="end", return_lengths=True)
    (array([[1, 2, 3],
           [0, 0, 4]]), array([3, 1]))
    """
    arrays = _as_tuple("stack", arrays)
    how = Stacking(
        axis, shape, multiple, align, crop, mode, options, return_lengths, return_mask, along
    )
    front = front_for(arrays[0])
    if front.is_recording(arrays):
        keywords = {name: how[i] for i, name in enumerate(Stacking._fields) if name != "options"}
        return front.record(stack, arrays, out=out, **keywords, **options)
    return in_name_of("stack", front.stack, arrays, out, how)


def concatenate(
    arrays: Iterable[Any],
    axis: int = 0,
    pad_width: PadWidth = 0,
    mode: Mode = "constant",
    *,
    out: Any = None,
    order: Order = "K",
    **options: Any,
) -> Any:
    """Join arrays along an axis and pad the result, without writing the joined array first.

    The arrays share a framework, a dtype, a device and their sizes on all other axes. The other
    arguments are those of ``ndpad.pad``. ``order="K"`` keeps the memory order of the largest array.

    Examples
    --------
    >>> import ndpad
    >>> ndpad.concatenate([[1, 2], [3]], 0, (2, 1), "reflect")
    array([3, 2, 1, 2, 3, 2])
    """
    arrays = _as_tuple("concatenate", arrays)
    front = front_for(arrays[0])
    if front.is_recording(arrays):
        keywords = {"axis": axis, "pad_width": pad_width, "mode": mode, "out": out, "order": order}
        return front.record(concatenate, arrays, **keywords, **options)
    request = Request("pad", None, None, pad_width, mode, options, out, order)
    return in_name_of("concatenate", front.concatenate, arrays, axis, request)


def _as_tuple(operation: str, arrays: Any) -> tuple[Any, ...]:
    if not isinstance(arrays, (list, tuple)) and (
        isinstance(arrays, (str, bytes, Mapping, Set))
        or hasattr(arrays, "columns")  # Iterating over a table would give the columns' names.
        or getattr(arrays, "ndim", 1) == 0
        or not (hasattr(arrays, "__iter__") or hasattr(arrays, "__len__"))
    ):
        problem = f"got {reprlib.repr(arrays)}, but needs a list of arrays"
        raise refusal(TypeError, problem, operation)
    items = tuple(arrays)
    if not items:
        raise refusal(ValueError, "got no arrays; it needs at least one", operation)
    return items
