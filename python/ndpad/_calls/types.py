"""Types that the package's modules share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, SupportsIndex, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_Widths: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
PadWidth: TypeAlias = _Widths | Sequence[_Widths] | dict[int, Any] | Array
PadFunction: TypeAlias = Callable[[Array, tuple[Any, Any], int, dict[str, Any]], object]
Mode: TypeAlias = str | dict[int, Any] | PadFunction
Order: TypeAlias = Literal["K", "C", "F", "A"]

STATISTICS = ("maximum", "minimum", "mean", "median")


class Tensor(Protocol):
    """An array of any framework."""

    def __dlpack_device__(self) -> Any: ...


TensorT = TypeVar("TensorT", bound=Tensor)


class Call(NamedTuple):
    """The arguments of ``_core.pad`` after the array."""

    pad_width: object
    mode: object
    options: dict[str, Any]
    out: Array | None
    order: Any
    as_numpy: bool


class Side(NamedTuple):
    """One side of one axis, as ``_core.parse`` gives it."""

    width: int
    mode: str
    odd: bool
    value: Any
    stat_length: int
    computes: bool


class Parsed(NamedTuple):
    """A call whose sizes and axes have been checked. Its values are still as they were given."""

    sides: list[tuple[Side, Side]]
    shape: list[int]  # Of the result.
    order: Order
    interior: list[int]
    fill: list[Any]
    channel_axis: int | None
    lon_axis: int | None
    may_be_files: bool  # Whether there is an out, and it or the input may be a file.
