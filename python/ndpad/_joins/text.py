"""Items of fixed-width text, whose width is not part of their meaning."""

from typing import Any

import numpy as np

from ndpad._joins.joiner import Arrays
from ndpad._numpy.fills import as_text


def with_room_for_text(arrays: Arrays, options: dict[str, Any], out: Any) -> Arrays:
    """If all are str or all are bytes, give them a dtype that holds them and the fills.

    That is the dtype of ``out``, where it is wide enough.
    """
    dtypes: list[Any] = [getattr(each, "dtype", None) for each in arrays]
    if {getattr(dtype, "kind", None) for dtype in dtypes} not in ({"U"}, {"S"}):
        return arrays
    first = dtypes[0]
    if isinstance(out, np.ndarray) and out.dtype.kind == first.kind:
        dtypes.append(out.dtype)
    letters = max(dtype.itemsize for dtype in dtypes) // (4 if first.kind == "U" else 1)
    letters = max(letters, _longest([options.get("constant_values"), options.get("fill")], first))
    wide = np.dtype(f"{first.byteorder}{first.kind}{letters}")
    return tuple(each if each.dtype == wide else each.astype(wide) for each in arrays)


def _longest(fills: Any, dtype: np.dtype[Any]) -> int:
    if fills is None or fills is np.ma.masked:
        return 0
    if isinstance(fills, dict | list | tuple) or getattr(fills, "ndim", 0) > 0:
        values = fills.values() if isinstance(fills, dict) else fills
        return max((_longest(each, dtype) for each in values), default=0)
    return len(as_text(fills, dtype))
