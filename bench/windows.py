"""``windows`` and ``add_windows`` beside the recipes that people write for them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn import functional

import ndpad
from bench import report, window_cases
from bench.cases import Array
from bench.comparison import Comparison
from bench.measure import Floor
from bench.timing import median_seconds
from bench.torch_form import TORCH_MODES
from bench.window_cases import WindowCase

Recipes = Iterator[tuple[str, Callable[[], Any]]]


class _Job:
    """A case's arrays, and the padding with which each recipe begins."""

    def __init__(self, case: WindowCase) -> None:
        self.case, self.axes = case, case.window_axes
        self.rng = np.random.default_rng(0)
        self.array = self.rng.integers(0, 8, case.shape, np.uint8).astype(case.dtype)
        self.starts = case.starts(self.rng)
        self.where: dict[str, Any] = {"axes": self.axes, "batch_axis": 0 if case.per_item else None}
        before = np.maximum(-self.starts.min(0), 0)
        after = np.maximum(self.starts.max(0) + case.size - np.take(case.shape, self.axes), 0)
        self.widths = np.zeros((self.array.ndim, 2), int)
        self.widths[self.axes] = np.stack([before, after], 1)
        self.inside = self.starts + before
        self.body = tuple(map(slice, self.widths[:, 0], self.widths[:, 0] + case.shape))
        self.slices = [self._slices(item, row) for item, row in enumerate(self.inside.tolist())]

    def _slices(self, item: int, start: list[int]) -> tuple[Any, ...]:
        index: list[Any] = [slice(None)] * self.array.ndim
        for axis, first, size in zip(self.axes, start, self.case.size, strict=True):
            index[axis] = slice(first, first + size)
        return (item, *index[1:]) if self.case.per_item else tuple(index)

    def padded(self) -> Array:
        mode: Any = self.case.mode
        return np.pad(self.array, self.widths, mode) if self.widths.any() else self.array

    def torch_padded(self, tensor: torch.Tensor) -> torch.Tensor:
        if not self.widths.any():
            return tensor
        # F.pad's other modes need the padded axes last, after one or two others.
        last = list(range(-len(self.axes), 0))
        moved = tensor.movedim(self.axes, last)
        flat = moved.reshape(-1, *moved.shape[last[0] :]) if moved.ndim + last[0] != 2 else moved
        widths = self.widths[self.axes][::-1].ravel().tolist()
        if self.case.mode == "constant":
            return functional.pad(tensor, self.widths[::-1].ravel().tolist())
        padded = functional.pad(flat, widths, TORCH_MODES[self.case.mode])
        return padded.reshape(*moved.shape[: last[0]], *padded.shape[last[0] :]).movedim(
            last, self.axes
        )

    def full_starts(self) -> Array:
        """With a column for every axis."""
        full = np.zeros((len(self.starts), self.array.ndim), int)
        full[:, self.axes] = self.inside
        if self.case.per_item:
            full[:, 0] = range(len(full))
        return full

    def window_shape(self) -> list[int]:
        shape = np.array(self.case.shape)
        shape[self.axes] = self.case.size
        return [1, *shape[1:].tolist()] if self.case.per_item else shape.tolist()


def _gathers(job: _Job) -> Recipes:
    case, shape = job.case, job.window_shape()
    moving = [0] * case.per_item + job.axes
    full = job.full_starts()

    def loop() -> Array:
        padded = job.padded()
        return np.stack([padded[each] for each in job.slices])

    index = tuple(full[:, axis] if axis in moving else 0 for axis in range(len(shape)))
    yield "NumPy loop", loop
    yield "NumPy view", lambda: sliding_window_view(job.padded(), shape)[index]

    tensor = torch.from_numpy(job.array)
    tensors = tuple(torch.as_tensor(each) if np.ndim(each) else 0 for each in index)

    def torch_view() -> torch.Tensor:
        view = job.torch_padded(tensor)
        for axis, size in enumerate(shape):
            view = view.unfold(axis, size, 1)
        return view[tensors]

    if case.mode in TORCH_MODES:
        yield "PyTorch view", torch_view

    def sliced(array: Any, starts: Any) -> Any:
        padded = jnp.pad(array, job.widths, case.mode)
        return jax.vmap(lambda start: jax.lax.dynamic_slice(padded, start, shape))(starts)

    arrays = jnp.asarray(job.array), jnp.asarray(full)
    compiled = jax.jit(sliced)
    yield "JAX", lambda: compiled(*arrays).block_until_ready()


def _merges(job: _Job, values: Array, weights: Array) -> Recipes:
    """Each adds into a padded target that it keeps, and so pays nothing for the border."""
    case, shape = job.case, job.window_shape()
    spread = weights.reshape([size if axis in job.axes else 1 for axis, size in enumerate(shape)])
    spread = spread[0] if case.per_item else spread
    target = job.padded().copy()

    def loop() -> Array:
        for where, window in zip(job.slices, values, strict=True):
            target[where] += window * spread
        return target[job.body]

    yield "NumPy loop", loop

    sums, windows, factors = map(torch.from_numpy, (job.padded().copy(), values, spread))

    def torch_loop() -> torch.Tensor:
        for where, window in zip(job.slices, windows, strict=True):
            sums[where].addcmul_(window, factors)
        return sums[job.body]

    yield "addcmul_", torch_loop

    everything = tuple(range(len(shape)))
    numbers = jax.lax.ScatterDimensionNumbers(tuple(i + 1 for i in everything), (), everything)

    @partial(jax.jit, donate_argnums=0)
    def scattered(total: Any, starts: Any, addends: Any) -> Any:
        return jax.lax.scatter_add(total, starts, (addends * spread).reshape(-1, *shape), numbers)

    held = [jnp.array(job.padded()), jnp.asarray(job.full_starts()), jnp.asarray(values)]

    def scatter() -> Any:
        held[0] = scattered(*held).block_until_ready()
        return np.asarray(held[0])[job.body] if next(is_first, False) else None

    is_first = iter([True])
    yield "JAX", scatter

    if case.step and len(case.size) < 3 and job.axes == list(everything[1:]):
        total = torch.from_numpy(job.padded().copy())
        sizes = [[1, *each][-2:] for each in (total.shape[1:], case.size, case.step)]

        def fold() -> torch.Tensor:
            columns = (windows * factors).flatten(1).T
            added = functional.fold(columns, sizes[0], sizes[1], stride=sizes[2])
            return total.add_(added.view(total.shape))[job.body]

        yield "F.fold", fold


def _measure(case: WindowCase, floor: Floor) -> tuple[dict[str, float], float, float]:
    job = _Job(case)
    ours = partial(ndpad.windows, job.array, job.starts, case.size, case.mode, **job.where)
    expected = values = ours()
    recipes = _gathers(job)
    if case.job == "merge":
        weights = job.rng.integers(0, 2, case.size).astype(case.dtype)
        arrays = (job.array.copy(), values, job.starts)
        ours = partial(ndpad.add_windows, *arrays, weights=weights, **job.where)
        expected, recipes = ours().copy(), _merges(job, values, weights)
    times = {}
    for name, recipe in recipes:
        # The others round each sum of 16-bit floats.
        tolerance = 0.05 if case.job == "merge" and case.dtype == "float16" else 0
        actual = np.asarray(recipe()).reshape(expected.shape)
        if not np.array_equal(actual, expected):
            np.testing.assert_allclose(actual, expected, tolerance, err_msg=f"{case.name}: {name}")
        times[name] = min(median_seconds(recipe) for _ in range(2))
    copy = floor(values.nbytes, values.nbytes)
    return times, min(median_seconds(ours) for _ in range(2)), copy


def sections(seed: int, count: int, only: str, floor: Floor) -> list[str]:
    groups: dict[str, list[Comparison]] = {}
    names = ["NumPy loop", "NumPy view", "PyTorch view", "addcmul_", "JAX", "F.fold"]
    rows = []
    for job, function in (("gather", "windows"), ("merge", "add_windows")):
        named = [case for case in window_cases.workloads() if case.job == job]
        for source, cases in (
            ("workloads", named),
            ("sweep", window_cases.sweep(seed, count, job)),
        ):
            for case in (each for each in cases if only in each.name):
                times, ours, copy = _measure(case, floor)
                fastest = Comparison(case.name, min(times.values()), ours)
                groups.setdefault(f"`{function}`, {source}", []).append(fastest)
                seconds = [*map(times.get, names), ours, copy]
                rows.append([case.name, *(f"{1e6 * x:,.0f}" if x else "" for x in seconds)])
    every_recipe = report.table(["case", *names, "ndpad", "copy"], rows)
    return [*report.comparisons(groups), "## Every recipe, in microseconds", every_recipe]
