"""The weights of tiles, normalised beforehand, so that those on each cell add up to 1."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.symbolic import resized
from ndpad._calls.types import Array
from ndpad._tiling.frameworks import framework_of
from ndpad._tiling.grid import Line, read_name
from ndpad._windows import add_windows, windows

# Of the cells' centres, on a tile that runs from 0 to 1. So no weight is 0.
_PROFILES: dict[str, Callable[[Array], Array]] = {
    "linear": lambda at: np.minimum(at, 1 - at),
    "gaussian": lambda at: np.exp(-0.5 * (8 * (at - 0.5)) ** 2),
    "hann": lambda at: np.sin(np.pi * at) ** 2,
    "mean": np.ones_like,
}


def read_blend(blend: Any, order: Sequence[int]) -> str | Array:
    """Return a profile's name, or weights whose axes are put in this order."""
    if not isinstance(blend, list | tuple) and not hasattr(blend, "shape"):
        return read_name("blend", blend, _PROFILES, ", or an array of weights")
    if isinstance(blend, str):  # NumPy's strings have a shape.
        return read_blend(str(blend), order)
    if getattr(blend, "requires_grad", False):
        raise refusal(ValueError, "blend requires a gradient, which it cannot get; detach it")
    framework, weights = framework_of(blend, "blend is")
    weights = framework.to_numpy(weights)
    if weights.dtype.kind not in "biuf":
        raise refusal(TypeError, f"blend has dtype {weights.dtype}, but weights must be real")
    while weights.ndim > len(order) and len(weights) == 1:
        weights = weights[0]
    if weights.ndim != len(order):
        problem = f"blend has shape {weights.shape}, but the tiles have {len(order)} axes"
        raise refusal(ValueError, problem)
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise refusal(ValueError, "blend must have finite weights of 0 or more, and not all 0")
    result: Array = np.ascontiguousarray(weights.transpose(order), np.float64)
    return result / float(result.max())


class Weights:
    """A product of factors: one for each axis, or one array for them all."""

    def __init__(self, blend: str | Array, lines: Sequence[Line], given: Sequence[int]) -> None:
        """``lines`` are the result's, and ``given`` is the tiles' size in the input."""
        self._lines = lines
        sizes, axes = [line.size for line in lines], range(len(lines))
        if isinstance(blend, str):
            profiles = [_PROFILES[blend](_centres(size)) for size in sizes]
            self._factors = [
                ([axis], each.reshape(resized([1] * len(sizes), axis, -1)))
                for axis, each in enumerate(profiles)
            ]
            return
        if list(blend.shape) == list(given):
            nearest = [
                _centres(new, old).astype(int) for new, old in zip(sizes, given, strict=True)
            ]
            blend = blend[np.ix_(*nearest)]
        if list(blend.shape) != sizes:
            wanted = " or ".join(dict.fromkeys(str(tuple(each)) for each in (given, sizes)))
            problem = f"blend has shape {blend.shape}, but it must have a tile's size, {wanted}"
            raise refusal(ValueError, f"{problem}, without the halo")
        self._factors = [(list(axes), blend)]

    def pattern(self, group: Sequence[range]) -> list[bytes]:
        """Return a value that is equal for groups with the same weights."""
        return [each.tobytes() for axis, own in enumerate(group) for each in self._near(axis, own)]

    def of(self, group: Sequence[range], dtype: str) -> Array:
        """Return the weights of a box of tiles, with the shape (tiles, *size)."""
        wide = np.promote_types(dtype, np.float64)
        shares = [
            self._shares(factor.astype(wide, copy=False), axes, group).astype(dtype)
            for axes, factor in self._factors
        ]
        product: Array = reduce(np.multiply, shares)
        return product.reshape(-1, *product.shape[len(group) :])

    def _shares(self, factor: Array, axes: list[int], group: Sequence[range]) -> Array:
        totals = self._totals(factor, axes, group)
        if totals.all():
            return factor / totals
        # Where all the tiles on a cell have the weight 0, they count alike.
        alike = 1 / self._totals(np.ones_like(factor), axes, group)
        return np.divide(factor, totals, out=alike, where=totals > 0)

    def _totals(self, factor: Array, axes: list[int], group: Sequence[range]) -> Array:
        """For each cell of each tile, sum the weights of all the tiles on it, axis by axis."""
        totals = factor
        for axis in reversed(range(len(group))):
            if axis not in axes:
                totals = totals[None]
                continue
            own, near = self._near(axis, group[axis])
            size, place = self._lines[axis].size, axis - len(group)
            shape = resized(totals.shape, totals.ndim + place, own[-1] + size)
            sums = np.zeros(shape, factor.dtype)
            repeated = np.broadcast_to(totals, (len(near), *totals.shape))
            add_windows(sums, repeated, near[:, None], axes=(place,))
            totals = windows(sums, own[:, None], (size,), axes=(place,))
        return totals

    def _near(self, axis: int, tiles: range) -> tuple[Array, Array]:
        """Return the starts of these tiles, and of all that overlap them, from the first's."""
        _, size, starts = self._lines[axis]
        own = starts[tiles.start : tiles.stop]
        begin, end = np.searchsorted(starts, [own[0] - size + 1, own[-1] + size])
        return own - own[0], starts[begin:end] - own[0]


def _centres(size: int, length: int = 1) -> Array:
    return (np.arange(size) + 0.5) * length / size
