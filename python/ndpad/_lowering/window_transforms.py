"""The derivatives and the batches of windows and their sums, in terms of those two operations."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ndpad._calls.symbolic import Size, resized
from ndpad._calls.windows import Windowing, result_axis
from ndpad._lowering.numbers import HALVES
from ndpad._lowering.ops import Ops


def spread_weights(ops: Ops, weights: Any, rank: int, windowing: Windowing) -> Any:
    """Reshape to one window of an array of this rank. Any further first axes stay."""
    axes, outer = windowing.axes, weights.ndim - len(windowing.axes)
    sizes = {axis: weights.shape[outer + i] for i, axis in enumerate(axes)}
    order = [*range(outer), *(outer + axes.index(axis) for axis in sorted(axes))]
    shape = [sizes.get(axis, 1) for axis in range(rank) if axis != windowing.batch_axis]
    return ops.permute(weights, order).reshape((*weights.shape[:outer], *shape))


def weights_gradient(ops: Ops, products: Any, leading: int, windowing: Windowing) -> Any:
    """Sum the real parts of something in the windows' shape to the shape of the weights."""
    kept = [result_axis(windowing, leading, axis) for axis in windowing.axes]
    others = [axis for axis in range(products.ndim) if axis not in kept]
    products = ops.permute(products.real, others + kept)
    return products.sum(tuple(range(len(others)))) if others else products


def widened(ops: Ops, array: Any) -> Any:
    return ops.cast(array, "float32") if ops.dtype(array)[0] in HALVES else array


class Mapped(NamedTuple):
    """A vmap over ``count`` calls. The operands that it maps over have that axis first."""

    ops: Ops
    count: Size
    has_axis: Sequence[bool]  # For each operand.

    def cut(
        self, cut: Callable[..., Any], array: Any, starts: Any, windowing: Windowing
    ) -> tuple[Any, int]:
        """Return the result, and which of its axes is the mapped one."""
        batch = windowing.batch_axis
        if not self.has_axis[1]:
            return cut(array, starts, windowing.with_whole_axis(0)), starts.ndim - 1
        if not self.has_axis[0]:
            axis = int(batch is not None)
            return cut(array, self._moved(starts, 0, axis), windowing), axis
        if batch is None:
            return cut(array, starts, windowing.with_whole_axis(0)._replace(batch_axis=0)), 0
        result = cut(_merged(self._moved(array, 0, batch), batch), _merged(starts, 0), windowing)
        return result.reshape(resized(result.shape, 0, *starts.shape[:2])), 0

    def add(
        self, add: Callable[..., Any], operands: Sequence[Any], windowing: Windowing
    ) -> tuple[Any, int]:
        """The operands are the target, the values, the starts and the weights."""
        target, values, starts, weights = operands
        name = self.ops.dtype(target)[0]
        target, values = self._with_axis(target, 0), self._with_axis(values, 1)
        leading, batch = starts.ndim - 1 - self.has_axis[2], windowing.batch_axis
        if weights is not None and self.has_axis[3]:
            spread = spread_weights(self.ops, weights, target.ndim - 1, windowing)
            spread = spread.reshape(resized(spread.shape, 0, self.count, *[1] * leading))
            target, values = widened(self.ops, target), widened(self.ops, values) * spread
            weights = None
        axis, whole = 0, windowing.with_whole_axis(0)
        if not self.has_axis[2]:
            sums = add(target, self._moved(values, 0, leading), starts, weights, whole)
        elif batch is None:
            sums = add(target, values, starts, weights, whole._replace(batch_axis=0))
        else:
            target, axis = self._moved(target, 0, batch), batch
            merged = _merged(target, batch), _merged(values, 0), _merged(starts, 0)
            sums = add(*merged, weights, windowing).reshape(target.shape)
        return self.ops.cast(sums, name), axis

    def _with_axis(self, array: Any, operand: int) -> Any:
        if self.has_axis[operand]:
            return array
        return self.ops.broadcast(array, (self.count, *array.shape))

    def _moved(self, array: Any, axis: int, place: int) -> Any:
        return self.ops.functions.moveaxis(array, axis, place)


def _merged(array: Any, axis: int) -> Any:
    """Join an axis with the next."""
    shape = array.shape
    return array.reshape((*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :]))
