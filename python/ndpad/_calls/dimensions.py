"""The names of dimensions, which stand for axes in a call on one of xarray's objects."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from ndpad import _core
from ndpad._calls.errors import SHARED, refusal

_AXES = ("axis", "channel_axis", "lon_axis")
# The arguments of a goal, in the core's order.
GOAL = ("shape", "multiple", "same", "stride", "dilation", "axis", "align", "crop", "channel_axis")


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
        if name == "axis" and not _is_one(value):
            return [axis_of(name, each) for each in value]
        return axis_of(name, value)

    return {name: translated(name, value) for name, value in arguments.items()}


def widths_by_name(
    sizes: Mapping[Any, int], goal: Sequence[Any], are_ordered: bool = False
) -> dict[Hashable, tuple[int, int]]:
    """``goal`` has the arguments in ``GOAL``."""
    dims, named = list(sizes), dict(zip(GOAL, goal, strict=True))
    if not are_ordered and len(dims) > 1 and named["axis"] is None:
        for place, (name, value) in enumerate(named.items()):
            is_for_all = place >= GOAL.index("stride") and _is_one(value)
            if not (value is None or is_for_all or isinstance(value, Mapping)):
                raise _unordered(name, value, dims)
    arguments = (*by_number(dims, named, are_ordered).values(), None)
    widths = _core.solve_widths(tuple(sizes.values()), arguments, None)
    return dict(zip(dims, widths or (), strict=True))


def check_unordered(dims: Sequence[Hashable], arguments: Mapping[str, Any]) -> None:
    """Refuse the arguments of a pad that have a value for each axis in turn."""
    for name, value in arguments.items() if len(dims) > 1 else ():
        if name in ("fill", "negate") or _is_one(value) or len(value) < 2:
            continue
        if name == "interior" or not all(map(_is_one, value)):
            raise _unordered(name, value, dims)


def _is_one(value: Any) -> bool:
    return not isinstance(value, list | tuple | range) and not getattr(value, "ndim", 0)


def _unordered(name: str, value: Any, dims: Sequence[Hashable]) -> ValueError:
    problem = f"{name} {value!r} counts on an order of the dimensions, which a Dataset lacks"
    return refusal(ValueError, f"{problem}; give a dict by the names in {tuple(dims)}")
