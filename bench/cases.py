"""What is timed: the fixed workloads, and seeded random cases."""

import json
import math
import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.families import FAMILIES

Array = NDArray[Any]

COPYING = ("constant", "edge", "reflect", "symmetric", "wrap")
COMPUTING = ("linear_ramp", "maximum", "minimum", "mean", "median", "reflect_odd")
_DTYPES = ("uint8", "int16", "float16", "float32", "float32", "float32", "int64", "float64")
_LAYOUTS = ("C",) * 7 + ("F", "permuted", "cropped", "stepped", "reversed")


@dataclass(frozen=True)
class Case:
    name: str
    shape: tuple[int, ...]
    dtype: str
    mode: str
    widths: tuple[tuple[int, int], ...]
    layout: str = "C"
    gpu_scale: int = 1  # The GPU benchmark makes the first axis so many times longer.

    @property
    def arguments(self) -> tuple[Any, Any, dict[str, Any]]:
        """The width, mode and keywords for ``numpy.pad``."""
        if self.mode == "reflect_odd":
            return self.widths, "reflect", {"reflect_type": "odd"}
        return self.widths, self.mode, {}

    @property
    def input_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @property
    def read_bytes(self) -> int:
        """Those of the input that a crop leaves."""
        pairs = zip(self.shape, self.widths, strict=True)
        sizes = (size + min(before, 0) + min(after, 0) for size, (before, after) in pairs)
        return math.prod(sizes) * np.dtype(self.dtype).itemsize

    @property
    def output_bytes(self) -> int:
        sizes = (size + sum(pair) for size, pair in zip(self.shape, self.widths, strict=True))
        return math.prod(sizes) * np.dtype(self.dtype).itemsize

    @property
    def crops(self) -> bool:
        return any(width < 0 for pair in self.widths for width in pair)

    @property
    def is_dense(self) -> bool:
        return self.layout in ("C", "F", "permuted", "channels_first", "channels_last")

    def make_input(self) -> Array:
        rank = len(self.shape)
        order = {
            "F": list(range(rank))[::-1],
            "permuted": [*range(1, rank), 0],
            "channels_first": [0, rank - 1, *range(1, rank - 1)],
            "channels_last": [0, *range(2, rank), 1],
        }.get(self.layout, list(range(rank)))
        size = self.shape[order[-1]]
        stored, window = {
            "cropped": (size + 5, slice(2, -3)),
            "stepped": (2 * size, slice(None, None, 2)),
            "reversed": (size, slice(None, None, -1)),
        }.get(self.layout, (size, slice(None)))
        shape = [*(self.shape[axis] for axis in order[:-1]), stored]
        # A prime number of values is repeated, since making a gigabyte of them takes long.
        values = np.random.default_rng(0).random(min(math.prod(shape), 4_000_037), np.float32) * 200
        dtype = np.dtype(self.dtype)
        if dtype.kind == "V":
            values = np.repeat(values.astype(np.uint8), dtype.itemsize).view(dtype)
        return np.resize(values.astype(dtype), shape)[..., window].transpose(np.argsort(order))


def workloads() -> list[Case]:
    rows = json.loads(Path(__file__).with_name("workloads.json").read_text())
    return [
        Case(
            row["name"],
            tuple(row["shape"]),
            row["dtype"],
            row["mode"],
            tuple(map(tuple, row["widths"])),
            row.get("layout", "C"),
            row["gpu_scale"],
        )
        for row in rows
    ]


def sweep(seed: int, count: int, modes: tuple[str, ...]) -> list[Case]:
    """Cases of rank 1 to 5, with inputs spread evenly in the logarithm from 1 KiB to 64 MiB."""
    chance = random.Random(f"{seed} {modes}")
    cases: list[Case] = []
    while len(cases) < count:
        dtype = chance.choice(_DTYPES)
        cells = 2 ** chance.uniform(10, 26) / np.dtype(dtype).itemsize
        shares = [chance.uniform(0.2, 1) for _ in range(chance.randint(1, 5))]
        shape = tuple(max(1, round(cells ** (share / sum(shares)))) for share in shares)
        widths = tuple(_random_widths(chance, size) for size in shape)
        name = f"{'copy' if modes == COPYING else 'compute'}-{len(cases)}"
        case = Case(name, shape, dtype, chance.choice(modes), widths, chance.choice(_LAYOUTS))
        if case.input_bytes < case.output_bytes <= 128 << 20:
            cases.append(case)
    return cases


def realistic(seed: int, count: int) -> list[Case]:
    """Each family in turn, with outputs from 1 to 64 MiB."""
    chance = random.Random(f"{seed} realistic")
    families = list(FAMILIES.items())
    cases: list[Case] = []
    while len(cases) < count:
        name, draw = families[len(cases) % len(families)]
        case = Case(f"{name}-{len(cases) // len(families)}", *draw(chance))
        if case.input_bytes < case.output_bytes and 1 << 20 <= case.output_bytes <= 64 << 20:
            cases.append(case)
    return cases


def small_planes(seed: int, count: int) -> list[Case]:
    """Planes from 9x9 to 64x64 with thin borders, in 1, 2 and 4 bytes, and 2 to 10 MB in all."""
    chance = random.Random(f"{seed} planes")
    cases = []
    for index in range(count):
        side, width = round(9 * (64 / 9) ** chance.random()), chance.choice((1, 1, 2, 3))
        dtype = ("uint8", "float16", "float32")[index % 3]
        planes = chance.randint(2 * 10**6, 10**7) // (side + 2 * width) ** 2
        shape = (planes // np.dtype(dtype).itemsize, side, side)
        widths = ((0, 0), (width, width), (width, width))
        cases.append(Case(f"planes-{index}", shape, dtype, chance.choice(COPYING), widths))
    return cases


def other_orders(seed: int, count: int) -> list[Case]:
    """The realistic cases that have several axes, with their inputs in another memory order."""
    cases = []
    for index, case in enumerate(realistic(seed, count)):
        # A batch is seldom transposed whole.
        layouts = ["F"] * (len(case.shape) < 4)
        layouts += ["channels_first", "channels_last"] * (len(case.shape) > 2)
        if sum(size > 1 for size in case.shape) > 1:
            cases.append(replace(case, layout=layouts[index // len(FAMILIES) % len(layouts)]))
    return cases


def crops(seed: int, count: int) -> list[Case]:
    """The realistic cases backwards: each takes the borders off its padded array."""
    return [
        replace(
            case,
            shape=tuple(map(sum, zip(case.shape, map(sum, case.widths), strict=True))),
            widths=tuple((-before, -after) for before, after in case.widths),
            layout="C",
        )
        for case in realistic(seed, count)
    ]


def corners(seed: int, count: int) -> list[Case]:
    """Rank 1 to 6, odd element sizes and crops. One input in 25 has 64 MiB to 1 GB."""
    chance = random.Random(f"{seed} corners")
    cases: list[Case] = []
    while len(cases) < count:
        mode = chance.choice(COPYING * 3 + COMPUTING)
        odd = ("V3", "V7", "V12", "complex128") if mode in COPYING else ()
        dtype = chance.choice((*_DTYPES, "int32", "float32", *odd))
        octaves = (
            (26, 29.8) if len(cases) % 25 == 24 else chance.choice([(0, 16), (12, 26), (18, 26)])
        )
        cells = 2 ** chance.uniform(*octaves) / np.dtype(dtype).itemsize
        shares = [chance.uniform(0.1, 1) for _ in range(chance.randint(1, 6))]
        shape = tuple(max(1, round(cells ** (share / sum(shares)))) for share in shares)
        widths = [_random_widths(chance, size) for size in shape]
        if chance.random() < 0.15:
            axis = chance.randrange(len(shape))
            widths[axis] = -chance.randint(0, shape[axis] // 3), widths[axis][1]
        layout = chance.choice((*_LAYOUTS, "channels_last") if len(shape) > 2 else _LAYOUTS)
        case = Case(f"corner-{len(cases)}", shape, dtype, mode, tuple(widths), layout)
        most = max(64 << 20, min(2 * case.input_bytes, 1 << 30))
        if max(map(max, widths)) > 0 and case.output_bytes <= most:
            cases.append(case)
    return cases


def _random_widths(chance: random.Random, size: int) -> tuple[int, int]:
    reach = chance.choice((0, 0, 0, 0, 1, 2, 4, 4, 16, size // 2, 2 * size))
    return chance.randint(reach // 2, reach), chance.randint(0, reach)
