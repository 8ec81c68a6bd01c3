"""What the lowering asks of a framework."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from ndpad._calls.padding import DType, describe
from ndpad._calls.symbolic import Size, Sizes, resized

Reduction: TypeAlias = Literal["sum", "max", "min"]


class Ops(Sizes):
    """A framework's operations. The defaults suit a module of ``functions`` with NumPy's names.

    Its arrays also have ``shape``, ``ndim``, ``reshape`` and Python's operators.
    """

    # Without float64, floats are computed in float32, and integers exactly or not at all.
    has_float64 = True

    def __init__(self, functions: Any) -> None:
        self.functions = functions

    def dtype(self, array: Any) -> DType:
        return describe(array.dtype)

    def checked(self, array: Any, margins: Sequence[Size]) -> Any:
        """Return the array, in a program that fails where one of these symbols is below 0."""
        return array

    def constant(self, like: Any, data: bytes) -> Any:
        """Return a 0-d array with these bits, of the dtype and on the device of ``like``."""
        return self.functions.asarray(np.frombuffer(data, like.dtype).reshape(()))

    def constants(self, like: Any, data: bytes) -> Any:
        """Return a 1-d array in the same way."""
        return self.functions.asarray(np.frombuffer(data, like.dtype))

    def arange(self, like: Any, count: Size) -> Any:
        """Return signed integers from 0, on the device of ``like``."""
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
        """The indices are in range."""
        return self.functions.take(array, indices, axis)

    def pick(self, choices: Sequence[Any], which: Any, axis: int) -> Any:
        """Take index ``i`` of the axis from ``choices[which[i]]``, and keep its bits."""
        result = choices[0]
        which = which.reshape(resized((1,) * result.ndim, axis, result.shape[axis]))
        for number, choice in enumerate(choices[1:], 1):
            result = self.where(which == number, choice, result)
        return result

    def permute(self, array: Any, order: Sequence[int]) -> Any:
        return array.transpose(tuple(order))

    def gather(self, array: Any, indices: Sequence[Any]) -> Any:
        """Index the first axes by arrays that broadcast against each other, and are in range."""
        return array[tuple(indices)]

    def scatter_add(self, array: Any, indices: Sequence[Any], values: Any) -> Any:
        """The adjoint of ``gather``, added to a copy of the array."""
        return array.at[tuple(indices)].add(values)

    def select(self, condition: Any, chosen: Any, other: Any) -> Any:
        """As ``where``, but it keeps every bit. The result has the shape of ``other``."""
        return self.where(condition, chosen, other)

    def cast(self, array: Any, name: str) -> Any:
        """Convert to the type that NumPy has this name for."""
        return array.astype(getattr(self.functions, "bool_" if name == "bool" else name))

    def complex(self, real: Any, imaginary: Any) -> Any:
        raise NotImplementedError

    def where(self, condition: Any, chosen: Any, other: Any) -> Any:
        """``chosen`` may be a small number. Where it is -0.0, the result may be 0.0."""
        return self.functions.where(condition, chosen, other)

    def negative(self, array: Any) -> Any:
        return -array

    def any(self, array: Any) -> Any:
        """Reduce all axes but that of a batch. The result broadcasts against the array."""
        return array.any()

    def reduce(self, reduction: Reduction, array: Any, axis: int) -> Any:
        """Keep the axis, with size 1."""
        return getattr(self.functions, reduction)(array, axis=axis, keepdims=True)

    def sort(self, array: Any, axis: int) -> Any:
        """The array has no NaN. Complex numbers go by their real parts first."""
        return self.functions.sort(array, axis=axis)

    def argsort(self, array: Any, axis: int) -> Any:
        """Keep ties in order, and put NaN last."""
        return self.functions.argsort(array, axis=axis)


def repeat_along(ops: Ops, cell: Any, like: Any, axis: int, count: Size) -> Any:
    """Repeat one value, or one for each line, to ``count`` cells on each line of ``like``."""
    return ops.broadcast(cell, resized(like.shape, axis, count))


def filled(ops: Ops, like: Any, axis: int, count: Size, data: bytes = b"") -> Any:
    return repeat_along(
        ops, ops.constant(like, data or bytes(ops.dtype(like)[1])), like, axis, count
    )


def counting(ops: Ops, like: Any, axis: int, count: Size) -> Any:
    """Return 0, 1, 2 and so on along the axis, ready to broadcast against ``like``."""
    return ops.arange(like, count).reshape(resized((1,) * like.ndim, axis, count))
