"""What the lowering asks of a framework."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from ndpad._calls.padding import DType
from ndpad._calls.symbolic import Size, Sizes, resized

Reduction: TypeAlias = Literal["sum", "max", "min"]


class Host(Sizes, Protocol):
    """Its arrays also have ``shape``, ``ndim``, ``reshape`` and Python's operators."""

    # Without it, floats are computed in float32, and integers exactly or not at all.
    has_float64: bool

    def dtype(self, array: Any) -> DType: ...

    def checked(self, array: Any, margins: Sequence[Size]) -> Any:
        """Return the array, in a program that fails where one of these symbols is below 0."""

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
        """The indices are in range."""

    def pick(self, choices: Sequence[Any], which: Any, axis: int) -> Any:
        """Take index ``i`` of the axis from ``choices[which[i]]``, and keep its bits."""

    def cast(self, array: Any, name: str) -> Any:
        """Convert to the type that NumPy has this name for."""

    def parts(self, array: Any) -> list[Any]:
        """Return the real and the imaginary part."""

    def complex(self, real: Any, imaginary: Any) -> Any: ...

    def where(self, condition: Any, chosen: Any, other: Any) -> Any:
        """``chosen`` may be a small number. Where it is -0.0, the result may be 0.0."""

    def negative(self, array: Any) -> Any: ...

    def any(self, array: Any) -> Any:
        """Over all the cells of one item, ready to broadcast against the array."""

    def floor(self, array: Any) -> Any: ...

    def round(self, array: Any) -> Any:
        """Round halves to even."""

    def reduce(self, reduction: Reduction, array: Any, axis: int) -> Any:
        """Keep the axis, with size 1."""

    def sort(self, array: Any, axis: int) -> Any:
        """There is no NaN. Complex numbers go by their real parts first."""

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

    def quotient(self, size: Size, divisor: Size) -> Size:
        return size // divisor

    def exceeds(self, size: Size, limit: Size) -> bool:
        return not size <= limit

    def checked_width(self, width: Size) -> Size:
        return width

    def checked(self, array: Any, margins: Sequence[Size]) -> Any:
        return array

    def arange(self, like: Any, count: Size) -> Any:
        return self.functions.arange(count)

    def slice(self, array: Any, axis: int, start: Size, count: Size) -> Any:
        return array[(slice(None),) * axis + (slice(start, start + count),)]

    def flip(self, array: Any, axis: int) -> Any:
        return array[(slice(None),) * axis + (slice(None, None, -1),)]

    def broadcast(self, array: Any, shape: Sequence[Size]) -> Any:
        return self.functions.broadcast_to(array, tuple(shape))

    def concatenate(self, arrays: Sequence[Any], axis: int) -> Any:
        return self.functions.concatenate(list(arrays), axis)

    def take(self, array: Any, axis: int, indices: Any) -> Any:
        return self.functions.take(array, indices, axis)

    def pick(self, choices: Sequence[Any], which: Any, axis: int) -> Any:
        result = choices[0]
        which = which.reshape(resized((1,) * result.ndim, axis, result.shape[axis]))
        for number, choice in enumerate(choices[1:], 1):
            result = self.where(which == number, choice, result)
        return result

    def cast(self, array: Any, name: str) -> Any:
        return array.astype(getattr(self.functions, "bool_" if name == "bool" else name))

    def parts(self, array: Any) -> list[Any]:
        return [self.functions.real(array), self.functions.imag(array)]

    def where(self, condition: Any, chosen: Any, other: Any) -> Any:
        return self.functions.where(condition, chosen, other)

    def negative(self, array: Any) -> Any:
        return -array

    def any(self, array: Any) -> Any:
        return array.any()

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
