"""What the lowering asks of a framework."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from ndpad._calls.padding import DType
from ndpad._calls.symbolic import Size, Sizes, resized

Reduction: TypeAlias = Literal["sum", "max", "min"]


class Host(Sizes, Protocol):
    """Its arrays also have ``shape``, ``ndim``, ``reshape``, ``any`` and Python's operators."""

    # Without it, the computing modes work in float32.
    has_float64: bool

    def dtype(self, array: Any) -> DType: ...

    def constant(self, like: Any, data: bytes) -> Any:
        """Return a 0-d array with these bits, of the dtype and on the device of ``like``."""

    def constants(self, like: Any, data: bytes) -> Any:
        """Return a 1-d array in the same way."""

    def arange(self, like: Any, count: Size) -> Any:
        """Return signed integers from 0, on the device of ``like``."""

    def slice(self, array: Any, axis: int, start: Size, count: Size) -> Any: ...

    def flip(self, array: Any, axis: int) -> Any: ...

    def broadcast(self, array: Any, shape: Sequence[Size]) -> Any: ...

    def concatenate(self, arrays: Sequence[Any], axis: int) -> Any: ...

    def take(self, array: Any, axis: int, indices: Any) -> Any:
        """Used only where a size or a width is a symbol. The indices are in range."""

    def cast(self, array: Any, name: str) -> Any:
        """Convert to the type that NumPy has this name for."""

    def where(self, condition: Any, chosen: Any, other: Any) -> Any: ...

    def floor(self, array: Any) -> Any: ...

    def round(self, array: Any) -> Any:
        """Round halves to even."""

    def reduce(self, reduction: Reduction, array: Any, axis: int) -> Any:
        """Keep the axis, with size 1. An extreme of values with NaN is NaN."""

    def sort(self, array: Any, axis: int) -> Any:
        """Put NaN last."""

    def argsort(self, array: Any, axis: int) -> Any:
        """Keep ties in order, and put NaN last."""


class NumpyStyleHost:
    """The operations that frameworks with NumPy's function names have in common."""

    def __init__(self, functions: Any) -> None:
        self.functions = functions

    def larger(self, first: Size, second: Size) -> Size:
        return max(first, second)

    def smaller(self, first: Size, second: Size) -> Size:
        return min(first, second)

    def arange(self, like: Any, count: Size) -> Any:
        return self.functions.arange(count)

    def slice(self, array: Any, axis: int, start: Size, count: Size) -> Any:
        return array[(slice(None),) * axis + (slice(start, start + count),)]

    def flip(self, array: Any, axis: int) -> Any:
        return self.functions.flip(array, axis)

    def broadcast(self, array: Any, shape: Sequence[Size]) -> Any:
        return self.functions.broadcast_to(array, tuple(shape))

    def concatenate(self, arrays: Sequence[Any], axis: int) -> Any:
        return self.functions.concatenate(list(arrays), axis)

    def take(self, array: Any, axis: int, indices: Any) -> Any:
        return self.functions.take(array, indices, axis)

    def cast(self, array: Any, name: str) -> Any:
        return array.astype(getattr(self.functions, "bool_" if name == "bool" else name))

    def where(self, condition: Any, chosen: Any, other: Any) -> Any:
        return self.functions.where(condition, chosen, other)

    def floor(self, array: Any) -> Any:
        return self.functions.floor(array)

    def round(self, array: Any) -> Any:
        return self.functions.round(array)

    def reduce(self, reduction: Reduction, array: Any, axis: int) -> Any:
        return getattr(self.functions, reduction)(array, axis=axis, keepdims=True)

    def sort(self, array: Any, axis: int) -> Any:
        return self.functions.sort(array, axis=axis)

    def argsort(self, array: Any, axis: int) -> Any:
        return self.functions.argsort(array, axis=axis)


def spread(host: Host, cell: Any, like: Any, axis: int, count: Size) -> Any:
    """Repeat one value, or one for each line, to ``count`` cells on each line of ``like``."""
    return host.broadcast(cell, resized(like.shape, axis, count))


def filled(host: Host, like: Any, axis: int, count: Size, data: bytes = b"") -> Any:
    return spread(host, host.constant(like, data or bytes(host.dtype(like)[1])), like, axis, count)


def counting(host: Host, like: Any, axis: int, count: Size) -> Any:
    """Return 0, 1, 2 and so on along the axis, ready to broadcast against ``like``."""
    return host.arange(like, count).reshape(resized((1,) * like.ndim, axis, count))
