"""``fill=``, ``interior=``, ``antisymmetric`` and the poles, each against its own yardstick."""

from functools import partial
from typing import Any

import jax
import numpy as np

import ndpad
from bench.comparison import Comparison, against_floor, compare
from bench.measure import Floor

_IMAGES = {
    "photo": ((1080, 1920, 3), "uint8", -1),
    "planes": ((3, 1080, 1920), "float32", 0),
    "batch": ((32, 3, 224, 224), "float32", 1),
    "bands": ((256, 256, 200), "int16", -1),
    "features": ((16, 256, 28, 28), "float32", 1),
    "small planes": ((64, 512, 7, 7), "float32", 1),
    "half planes": ((64, 256, 14, 14), "float16", 1),
    "thumbnails": ((2048, 3, 32, 32), "uint8", 1),
}
_SPREADS = {
    "signal": ((1 << 20,), (3,)),
    "matrix": ((1024, 1024), (1, 1)),
    "rows": ((1000, 700), (2, 0)),
    "features": ((16, 64, 28, 28), (0, 0, 1, 1)),
    "channels-last": ((8, 56, 56, 64), (0, 1, 1, 0)),
    "volume": ((4, 48, 48, 48), (0, 1, 1, 1)),
    "small": ((16, 16), (1, 1)),
}
_GLOBES = {
    "quarter-degree": ((721, 1440), 8),
    "levels": ((37, 181, 360), 3),
    "channels": ((2, 70, 128, 256), 20),
    "coarse": ((32, 20, 32, 64), 2),
}


def groups(floor: Floor) -> dict[str, list[Comparison]]:
    return {
        "`fill=` against a plain constant": [_fill(name, *row) for name, row in _IMAGES.items()],
        "`interior=` against jitted JAX": [_interior(name, *row) for name, row in _SPREADS.items()],
        **{
            f"`{mode}` against the floor": [
                _globe(name, mode, *row, floor) for name, row in _GLOBES.items()
            ]
            for mode in ("antisymmetric", "pole", "pole_reflect")
        },
    }


def _fill(name: str, shape: tuple[int, ...], dtype: str, axis: int) -> Comparison:
    array = np.ones(shape, dtype)
    widths = dict.fromkeys((0, 1) if axis == -1 else (-2, -1), 4)
    plain = partial(ndpad.pad, array, widths, constant_values=7)
    return compare(
        name, plain, partial(ndpad.pad, array, widths, fill=[7] * shape[axis], channel_axis=axis)
    )


def _interior(name: str, shape: tuple[int, ...], gaps: tuple[int, ...]) -> Comparison:
    array = np.random.default_rng(0).random(shape, np.float32)
    widths = [(1, 2) if gap else (0, 0) for gap in gaps]
    rows = [(*pair, gap) for pair, gap in zip(widths, gaps, strict=True)]
    peer, own = jax.jit(lambda each: jax.lax.pad(each, np.float32(0), rows)), jax.device_put(array)
    ours = partial(ndpad.pad, array, widths, interior=gaps)
    return compare(name, lambda: peer(own).block_until_ready(), ours)


def _globe(name: str, mode: str, shape: tuple[int, ...], width: int, floor: Floor) -> Comparison:
    array = np.ones(shape, np.float32)
    options: dict[str, Any] = {"lon_axis": -1} if "pole" in mode else {}
    call = partial(ndpad.pad, array, {-2: width, -1: width}, mode, **options)
    return against_floor(name, floor, array.nbytes, call().nbytes, call)
