"""``fill_halo`` against re-padding and slice assignments, and ``pad_to`` against ``pad``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import ndpad
from bench.cases import COPYING, Case
from bench.comparison import Comparison, compare
from bench.peers import PEERS
from bench.timing import median_seconds

_GRIDS = (
    ((2048, 2048), 2),
    ((64, 64), 2),
    ((32, 32, 32), 2),
    ((1000, 700), 3),
    ((200, 200, 200), 1),
)

_WALLS = ("dirichlet", "neumann")
_WALL_VALUE = 1.5


def _by_hand(array: Any, width: int, mode: str) -> Callable[[], Any]:
    """Two assignments for each axis, with their slices and rises made beforehand."""
    steps = []
    for axis, size in enumerate(array.shape):
        end, whole = size - width, (slice(None),) * axis
        shift = int(mode == "reflect")
        starts = {"edge": (width, end - 1), "wrap": (end - width, width)}.get(
            mode, (width + shift, end - width - shift)
        )
        for border, start in zip((slice(width), slice(end, size)), starts, strict=True):
            source = slice(start, start + (1 if mode == "edge" else width))
            if mode not in ("edge", "wrap") and isinstance(array, np.ndarray):
                source = slice(start + width - 1, start - 1, -1)
            rises = _WALL_VALUE * np.arange(1, 2 * width, 2, dtype=np.float32)
            rises = (rises if border.start else rises[::-1]).copy()
            rises = rises.reshape(-1, *[1] * (array.ndim - axis - 1))
            rises = rises if isinstance(array, np.ndarray) else torch.from_numpy(rises)
            steps.append((axis, (*whole, border), (*whole, source), rises))
    flips = mode not in ("edge", "wrap") and not isinstance(array, np.ndarray) and width > 1

    def call() -> Any:
        for axis, border, source, rises in steps:
            if mode == "constant":
                array[border] = 0
                continue
            cells = array[source].flip(axis) if flips else array[source]
            if mode == "dirichlet":
                array[border] = 2 * _WALL_VALUE - cells
            elif mode == "neumann":
                array[border] = cells + rises
            else:
                array[border] = -cells if mode == "antisymmetric" else cells
        return array

    return call


def _against_peers(case: Case, ours: float) -> Comparison:
    calls = (peer(case, case.make_input()) for peer in PEERS.values())
    return Comparison(case.name, min(median_seconds(call) for call in calls if call), ours)


def groups(only: str) -> dict[str, list[Comparison]]:
    found: dict[str, list[Comparison]] = {}
    for shape, width in _GRIDS:
        for mode in (*COPYING, "antisymmetric", *_WALLS):
            grid = "x".join(map(str, shape))
            case = Case(f"{grid} {mode}", shape, "float32", mode, ((width, width),) * len(shape))
            if only not in case.name:
                continue
            for kind, convert in (("NumPy", np.asarray), ("PyTorch", torch.from_numpy)):
                theirs, ours = (convert(ndpad.pad(case.make_input(), width, "edge")) for _ in "ab")
                options = {"boundary_values": _WALL_VALUE} if mode in _WALLS else {}
                call = partial(ndpad.fill_halo, ours, width, mode, **options)
                row = compare(case.name, _by_hand(theirs, width, mode), call)
                job = f"`fill_halo` {grid}{' with walls' * (mode in _WALLS)}"
                found.setdefault(f"{job} on {kind}'s assignments", []).append(row)
                if kind == "NumPy" and mode in COPYING:
                    title = f"`fill_halo` {grid} on the fastest peer's pad"
                    found.setdefault(title, []).append(_against_peers(case, row.ours))
    for shape in ((3, 7, 7), (3, 500, 375)):
        name, widths = f"pad_to {shape}", ndpad.widths_for(shape, multiple=(8, 8))
        for kind, array in (("NumPy", np.ones(shape, "f")), ("PyTorch", torch.ones(shape))):
            if only in name:
                plain = partial(ndpad.pad, array, widths, "reflect")
                call = partial(ndpad.pad_to, array, multiple=(8, 8), mode="reflect")
                found.setdefault("`pad_to` on `pad`", []).append(
                    compare(f"{name} {kind}", plain, call)
                )
    return found
