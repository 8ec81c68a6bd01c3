"""The gradient of one padded axis, in a framework's own operations."""

from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

from ndpad import _core
from ndpad._calls.padding import EMPTY, Padding, uniform
from ndpad._calls.symbolic import are_known, gathered_size, resized
from ndpad._core import Family
from ndpad._lowering.borders import Border, across_the_globe, pad_axis, read_axis
from ndpad._lowering.ops import Ops, counting, filled, repeat_along


def fold_axis(ops: Ops, grad: Any, padding: Padding, axis: int, values: Any) -> Any:
    """``values`` is what the axis's borders were made from. Only selecting modes read it."""
    widths, rules = padding.of_axis(axis)
    size = grad.shape[axis] - widths[0] - widths[1]
    borders = read_axis(ops, size, padding, axis)[1]
    if not any(border.rule.reads_input for border in borders):
        negated = tuple(-width for width in padding.widths)
        return pad_axis(ops, grad, uniform(negated, EMPTY), axis)
    if not are_known(size, *widths):
        raise NotImplementedError(
            f"the gradient of axis {axis} in mode '{borders[0].rule.mode}' needs its size and "
            f"widths, but they are the symbols {size} and {widths}; differentiate pad instead"
        )
    terms = _core.axis_terms(size, widths, rules)
    parts = []
    for term, weight in terms:
        cells, (target, _, source, step, *_) = _summed(ops, grad, axis, term, weight), term
        crosses_pole = step < 0 and rules[source >= widths[0]].family is Family.pole
        parts.append((target, across_the_globe(ops, cells, padding) if crosses_pole else cells))
    for border in borders:
        start, cells = border.window(ops, size)
        if border.rule.family is Family.statistic and cells > 0:
            shown = ops.slice(grad, axis, border.shown.position + widths[0], border.shown.length)
            total = ops.reduce("sum", shown, axis)
            if border.rule.mode == "mean":
                parts.append((start, repeat_along(ops, total / cells, total, axis, cells)))
            else:
                window = ops.slice(values, axis, start, cells)
                parts.append((start, _shares(ops, total, window, border)))
    return _overlaid(ops, grad, axis, size, parts)


def gather_axis(ops: Ops, grad: Any, axis: int, gap: int) -> Any:
    """Leave out the ``gap`` cells between neighbours."""
    size = gathered_size(grad.shape[axis], gap)
    if are_known(size) and size < 2:
        return grad
    whole = ops.concatenate([grad, filled(ops, grad, axis, gap)], axis)
    groups = whole.reshape(resized(grad.shape, axis, size, gap + 1))
    return ops.slice(groups, axis + 1, 0, 1).reshape(resized(grad.shape, axis, size))


def _summed(ops: Ops, grad: Any, axis: int, term: list[int], weight: list[int]) -> Any:
    """The cells that one Term of src/plan/terms.hpp adds to the result."""
    _, count, source, step, repeats, period = term
    base, slope, origin, span, divisor = weight
    name = ops.dtype(grad)[0]
    start = source if step > 0 else source - count + 1
    cells = ops.slice(grad, axis, start, (repeats - 1) * period + count)
    if (base, slope) != (divisor, 0):
        stairs = (counting(ops, grad, axis, cells.shape[axis]) + (start - origin)) // span
        heights = ops.cast(base + slope * stairs, name)
        cells = cells * (heights if divisor == 1 else heights / divisor)
    if repeats > 1:
        # The last period may be cut short, so it is no part of the reshape.
        whole = ops.slice(cells, axis, 0, (repeats - 1) * period)
        whole = whole.reshape(resized(grad.shape, axis, repeats - 1, period))
        sums = ops.cast(ops.reduce("sum", ops.slice(whole, axis + 1, 0, count), axis), name)
        cells = ops.slice(cells, axis, (repeats - 1) * period, count)
        cells = cells + sums.reshape(cells.shape)
    return cells if step > 0 or count == 1 else ops.flip(cells, axis)


def _shares(ops: Ops, total: Any, values: Any, border: Border) -> Any:
    """Ties share an extreme's gradient, and a median's goes to the middle of a stable sort."""
    axis, cells, name = border.axis, values.shape[border.axis], ops.dtype(total)[0]
    values, nothing = ops.cast(values, name), filled(ops, total, axis, 1)
    extreme = ops.reduce("min" if border.rule.mode == "minimum" else "max", values, axis)
    has_nan = extreme != extreme
    if border.rule.mode != "median":
        takes = values == extreme
        share = total / ops.reduce("sum", ops.cast(takes, name), axis)
        return ops.where(takes | has_nan, ops.where(has_nan, extreme, share), nothing)
    order, indices = ops.argsort(values, axis), counting(ops, values, axis, cells)
    takes = indices == ops.slice(order, axis, cells // 2, 1)
    if cells % 2 == 0:
        takes, total = takes | (indices == ops.slice(order, axis, cells // 2 - 1, 1)), total / 2
    return ops.where(takes & ~has_nan, total, nothing)


def _overlaid(ops: Ops, like: Any, axis: int, size: int, parts: list[tuple[int, Any]]) -> Any:
    """Add up (start, cells) parts, doing arithmetic only where they overlap."""
    placed = [(start, start + cells.shape[axis], cells) for start, cells in parts]
    cuts = sorted({0, size}.union(*(part[:2] for part in placed)))
    stretches = []
    for begin, end in pairwise(cuts):
        layers = [
            ops.slice(cells, axis, begin - start, end - begin)
            for start, stop, cells in placed
            if start <= begin < stop
        ]
        stretches.append(reduce(add, layers) if layers else filled(ops, like, axis, end - begin))
    return ops.concatenate(stretches, axis)
