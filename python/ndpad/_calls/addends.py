"""The types that ``add_windows`` adds, by their names in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.padding import describe

# A number may become one of its own kind, or of a later one.
_KINDS = (
    ("bool",),
    ("uint8", "uint16", "uint32", "uint64"),
    ("int8", "int16", "int32", "int64"),
    ("float16", "bfloat16", "float32", "float64", "float128"),
    ("complex64", "complex128", "complex256"),
)
_KIND = {name: kind for kind, names in enumerate(_KINDS) for name in names}
_HALVES = ("float16", "bfloat16")
_WEIGHTS = {"complex64": "float32", "complex128": "float64", "complex256": "float128"}
_WEIGHTS |= dict.fromkeys(_HALVES, "float32")


def type_name(dtype: Any) -> str:
    """For a dtype of NumPy's, in either byte order."""
    return describe(dtype if dtype.isnative else dtype.newbyteorder("="))[0]


def is_summed(name: str) -> bool:
    return _KIND.get(name, 0) > 0


def addend_types(target: str, values: str, weights: str | None) -> tuple[str, str]:
    """Return what the values and the weights become, as for ``target += values * weights``."""
    if not is_summed(target):
        raise refusal(TypeError, f"adds numbers, but the target's elements are {target}")
    for_values = values if target == "float32" and values in _HALVES else target
    for_weights = _WEIGHTS.get(target, target)
    for role, given, wanted in (("values", values, for_values), ("weights", weights, for_weights)):
        if given is not None and _KIND.get(given, len(_KINDS)) > _KIND[wanted]:
            raise refusal(TypeError, f"{role} has dtype {given}, which cannot add as {wanted}")
    return for_values, for_weights


def foreign_addends(
    ops: Any, kind: type[Any], from_host: Callable[[Any], Any], *arrays: Any
) -> tuple[Any, Any]:
    """Convert the values and the weights, which follow the target, to arrays of its ``kind``."""
    target, *given = (x if x is None or isinstance(x, kind) else _on_host(x) for x in arrays)
    values, weights = (
        x if x is None else ops.dtype(x)[0] if isinstance(x, kind) else type_name(x.dtype)
        for x in given
    )
    if values is None:
        raise refusal(TypeError, "values is None, but it must hold the windows")
    converted = []
    wanted = addend_types(ops.dtype(target)[0], values, weights)
    for array, own, name in zip(given, (values, weights), wanted, strict=True):
        if isinstance(array, np.ndarray):  # NumPy casts first, as a framework may lack its type.
            own = "float32" if name == "bfloat16" else name
            array = from_host(array.astype(own, order="C"))
        converted.append(array if own in (None, name) else ops.cast(array, name))
    return converted[0], converted[1]


def _on_host(array: Any) -> Any:
    if np.ma.isMaskedArray(array):
        raise refusal(TypeError, "cannot add masked arrays; pass their filled() values")
    return np.asarray(array)
