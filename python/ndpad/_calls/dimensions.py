"""The names of dimensions, which stand for axes in a call on one of xarray's objects."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from ndpad._calls.errors import SHARED, refusal

_AXES = ("axis", "channel_axis", "lon_axis")


def is_labelled(array: object) -> bool:
    if (xarray := sys.modules.get("xarray")) is None:
        return False
    # The module may be half imported, or a mock.
    kinds = (getattr(xarray, name, None) for name in ("DataArray", "Dataset", "Variable"))
    return any(isinstance(kind, type) and isinstance(array, kind) for kind in kinds)


def refuse_labels(array: object, operation: str = SHARED) -> TypeError:
    problem = f"would drop the labels of xarray's {type(array).__name__}"
    instead = "only pad, pad_to and unpad keep them, so pass a variable's .data"
    return refusal(TypeError, f"{problem}; {instead}", operation)


def by_number(
    dims: Sequence[Hashable], arguments: Mapping[str, Any], are_ordered: bool = True
) -> dict[str, Any]:
    """Put its axis in the place of each name. Numbers stay, if the dimensions are ordered."""

    def axis_of(argument: str, key: Any) -> Any:
        if isinstance(key, Hashable) and key in dims:
            return dims.index(key)
        if are_ordered and hasattr(key, "__index__"):
            return key
        raise refusal(ValueError, f"{argument} names {key!r}, but the dimensions are {tuple(dims)}")

    def translated(name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            by_axis = {axis_of(name, key): each for key, each in value.items()}
            if len(by_axis) < len(value):
                raise refusal(ValueError, f"{name} {value!r} names a dimension twice")
            return by_axis
        if name not in _AXES or value is None:
            return value
        if name == "axis" and (
            isinstance(value, list | tuple | range) or getattr(value, "ndim", 0)
        ):
            return [axis_of(name, each) for each in value]
        return axis_of(name, value)

    return {name: translated(name, value) for name, value in arguments.items()}
