"""Ways round the faults of MLX's older releases."""

from typing import Any

import mlx.core as mx

from ndpad._versions import is_older

# If only some operands of a select or an assignment have tangents, mx.jvp is wrong or crashes.
HAS_FAULTY_JVP = is_older(mx.__version__, 0, 32, 2)
# Operations on a reversed view read the wrong memory. Release 0.29.0 does so, and 0.31.1 does not.
_MISREADS_VIEWS = is_older(mx.__version__, 0, 31, 1)


def readable(array: Any) -> Any:
    """Copy a view that may be misread. ``mx.contiguous`` would do, but cannot be exported."""
    if not _MISREADS_VIEWS or array is None or array.ndim == 0:
        return array
    return mx.concatenate([array, mx.zeros((0, *array.shape[1:]), array.dtype)])


def where(condition: Any, chosen: Any, other: Any) -> Any:
    if not HAS_FAULTY_JVP:
        return mx.where(condition, chosen, other)
    dtype = mx.where(condition, chosen, other).dtype  # It is never evaluated.
    choices = (
        each.astype(dtype) if isinstance(each, mx.array) else mx.array(each, dtype)
        for each in (other, chosen)
    )
    index, *both = mx.broadcast_arrays(mx.array(condition).astype(mx.uint8), *choices)
    return mx.take_along_axis(mx.stack(both), mx.stop_gradient(index[None]), 0).squeeze(0)
