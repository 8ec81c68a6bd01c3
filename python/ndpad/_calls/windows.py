"""A call of ``windows`` or ``add_windows``, less its arrays: as it was written, and parsed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.padding import DType
from ndpad._calls.types import Array
from ndpad._core import Rules


class Windowing(NamedTuple):
    """As in include/ndpad/windows.hpp. A size may be a compiler's symbol."""

    size: tuple[Any, ...]
    step: tuple[int, ...]  # Empty for all 1.
    axes: tuple[int, ...]
    batch_axis: int | None
    rules: Rules


class WindowRequest(NamedTuple):
    """The axes are settled and counted from 0. The mode and its options are as they were given."""

    size: tuple[Any, ...]
    axes: tuple[int, ...]
    batch_axis: int | None
    mode: Any
    options: dict[str, Any]
    step: tuple[int, ...] = ()

    def parsed(
        self, dtype: DType, rank: int, to_bytes: Callable[[Any], bytes] | None = None
    ) -> Windowing:
        """``to_bytes`` is as for ``read_padding``. Without it, the fills are left out."""
        rules = _core.read_window_rules(dtype, rank, self.axes, self.mode, self.options, to_bytes)
        return Windowing(self.size, self.step, self.axes, self.batch_axis, rules)


def unsized_request(
    rank: int, count: int | None, axes: Any, batch_axis: Any, mode: Any, options: dict[str, Any]
) -> WindowRequest:
    """For windows of ``count`` axes, or with None of as many as ``axes`` names."""
    axes, batch_axis = _core.window_axes(rank, count, axes, batch_axis, options.get("channel_axis"))
    return WindowRequest((), axes, batch_axis, mode, options)


def last_size(starts_shape: Sequence[int], name: str = "starts") -> int:
    if not starts_shape:
        raise refusal(ValueError, f"{name} is one number, but it needs one for each axis in a list")
    return int(starts_shape[-1])


def result_axis(request: WindowRequest | Windowing, leading: int, axis: int) -> int:
    """Return where one of the array's axes is, after the ``leading`` ones that count windows."""
    return leading + axis - (request.batch_axis is not None and request.batch_axis < axis)


def host_starts(starts: Any, name: str = "starts") -> Array:
    """Convert lists and arrays on the CPU to a NumPy array of integers."""
    if type(starts) is np.ndarray and starts.dtype.kind in "iu" and starts.dtype.isnative:
        return starts
    if (
        isinstance(starts, np.ndarray)
        and type(starts) is not np.ndarray
        and np.ma.is_masked(starts)
    ):
        raise refusal(ValueError, f"{name} has masked cells; leave those windows out")
    try:
        array = np.asarray(starts)
    except ValueError:
        raise refusal(ValueError, f"{name} has rows of different lengths") from None
    if array.dtype.kind in "iu":
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    if not hasattr(starts, "dtype") or array.dtype == object:
        # NumPy makes floats of no numbers at all, and floats or objects of huge integers.
        numbers = np.asarray(starts, object)
        if all(isinstance(x, int | np.integer) and type(x) is not bool for x in numbers.flat):
            check_starts(numbers)
            return numbers.astype(np.int64)
    raise refusal(TypeError, f"{name} must hold integers, not {array.dtype}")


def check_starts(starts: Array) -> None:
    """For starts that the CPU's kernels, which make this check, will not see as they are."""
    for extreme in (starts.min(), starts.max()) if starts.size else ():
        if abs(int(extreme)) > _core.FARTHEST_START:
            _core.refuse_start(str(extreme))
