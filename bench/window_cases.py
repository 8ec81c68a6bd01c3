"""The cases of the benchmark of windows: named workloads, and a seeded sweep."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.cases import COPYING, Array


@dataclass(frozen=True)
class WindowCase:
    """The starts are random (``count``, or one ``per_item``), or a grid of ``step``."""

    name: str
    job: str  # "gather", or "merge" with weights.
    shape: list[int]
    dtype: str
    size: list[int]
    axes: list[int] | None = None
    overhang: int = 0  # How far a window may lie outside.
    count: int = 0
    per_item: bool = False
    step: list[int] | None = None
    mode: Any = "constant"

    @property
    def window_axes(self) -> list[int]:
        return self.axes or list(range(len(self.shape)))[-len(self.size) :]

    def starts(self, rng: np.random.Generator) -> Array:
        lengths = np.take(self.shape, self.window_axes)
        last = lengths - self.size + self.overhang
        if self.step is None:
            count = self.shape[0] if self.per_item else self.count
            return rng.integers(-self.overhang, last + 1, (count, len(self.size)))
        lines = [
            np.arange(-self.overhang, end + step, step)
            for end, step in zip(last, self.step, strict=True)
        ]
        return np.stack(np.meshgrid(*lines, indexing="ij"), -1).reshape(-1, len(self.size))


def workloads() -> list[WindowCase]:
    path = Path(__file__).with_name("window-workloads.json")
    return [WindowCase(**each) for each in json.loads(path.read_text())]


def sweep(seed: int, count: int, job: str) -> list[WindowCase]:
    """Signals, images and volumes whose windows have 100 KB to 40 MB in all."""
    rng = np.random.default_rng(seed)
    found: list[WindowCase] = []
    while len(found) < count:
        case = _draw(rng, job)
        item = math.prod(case.shape[case.per_item :]) * np.dtype(case.dtype).itemsize
        share = math.prod(case.size) / math.prod(case.shape[axis] for axis in case.window_axes)
        windows = len(case.starts(rng))
        is_small = item * (case.shape[0] if case.per_item else 1) < 70e6 and windows < 20_000
        if is_small and 1e5 < windows * item * share < 40e6:
            found.append(case)
    return found


def _draw(rng: np.random.Generator, job: str) -> WindowCase:
    def between(low: float, high: float) -> int:
        return int(np.exp(rng.uniform(np.log(low), np.log(high))))

    rank = int(rng.choice([1, 2, 2, 2, 3]))
    size = [between(*[(32, 8000), (5, 300), (5, 80)][rank - 1])] * rank
    layout = rng.choice(["per item", "random", "grid"])
    room = (1, 1.3) if layout == "per item" else (2, [500, 60, 10][rank - 1])
    lengths = [between(each * room[0], each * room[1] + 1) for each in size]
    channels = int(rng.choice([1, 3, 3, 8, 32]))
    is_last = rank > 1 and rng.random() < 0.35
    shape = [*lengths, channels] if is_last else [channels, *lengths]
    shape = [between(8, 600), *shape] if layout == "per item" else shape
    axes = list(range(len(shape)))[-rank - is_last :][:rank]
    types = ["float32", "float32", "float16", "float64", *["uint8", "int16"] * (job == "gather")]
    dtype = str(rng.choice(types))
    mode = str(rng.choice(COPYING)) if job == "gather" else "constant"
    return WindowCase(
        f"{tuple(shape)} {dtype}, {layout}, {tuple(size)}, {mode}",
        job,
        shape,
        dtype,
        size,
        axes,
        overhang=size[0] // int(rng.choice([2, 4, 8])),
        count=between(4, 5000),
        per_item=layout == "per item",
        step=[max(each * int(rng.integers(2, 5)) // 4, 1) for each in size]
        if layout == "grid"
        else None,
        mode=mode,
    )
