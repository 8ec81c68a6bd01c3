"""Random calls of ``map_tiles``, and a plain reference that holds a whole map of weights."""

import os
from functools import reduce

import numpy as np

import ndpad

SCALE = float(os.environ.get("NDPAD_TEST_SCALE", "1"))


def random_tiling(rng):
    """An array with channels somewhere, and keywords for its other axes."""
    count = int(rng.integers(1, 4))
    size = rng.integers(1, 7, count)
    shape = rng.integers(1, (0, 30, 15, 9)[count], count).tolist()
    channels = int(rng.integers(count + 1))
    shape.insert(channels, 2)
    blends = ["linear", "gaussian", "hann", "mean", rng.random(size) + 0.01]
    return rng.normal(size=shape), {
        "size": tuple(size.tolist()),
        "overlap": tuple(rng.integers(0, size).tolist()),
        "halo": tuple(rng.integers(0, 3, count).tolist()),
        "mode": str(rng.choice(["constant", "edge", "reflect", "symmetric", "wrap"])),
        "last": str(rng.choice(["pad", "back", "spread"])),
        "blend": blends[rng.integers(5)],
        "axes": tuple(axis for axis in range(count + 1) if axis != channels),
    }


def uneven(tiles):
    """Tiles disagree about the cells that they share, so the weights show. For any framework."""
    firsts = tiles[(slice(None), *[slice(1)] * (tiles.ndim - 1))]
    return tiles * tiles + firsts


def weights_for(blend, size):
    if not isinstance(blend, str):
        return blend
    profiles = {
        "linear": lambda n: np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5,
        "gaussian": lambda n: np.exp(-((np.arange(n) - (n - 1) / 2) ** 2) / (2 * (n / 8) ** 2)),
        "hann": lambda n: np.hanning(2 * n + 1)[1::2],
        "mean": np.ones,
    }
    return reduce(np.multiply.outer, map(profiles[blend], size))


def plain_map(function, array, size, overlap, halo, mode, last, blend, axes, scale=1):
    room = max(size) + max(halo)
    padded = np.pad(array, [(room, room) if i in axes else (0, 0) for i in range(array.ndim)], mode)
    weights = weights_for(blend, [scale * each for each in size])
    weights = np.expand_dims(weights, [i for i in range(array.ndim) if i not in axes])

    def box(starts, sizes, scale):
        cuts = {
            i: slice(scale * a, scale * (a + n))
            for i, a, n in zip(axes, starts, sizes, strict=True)
        }
        return tuple(cuts.get(i, slice(None)) for i in range(array.ndim))

    lengths = [array.shape[i] for i in axes]
    sums, totals = np.zeros(
        (2, *(n * scale if i in axes else n for i, n in enumerate(padded.shape)))
    )
    for start in ndpad.tile_starts(lengths, size, overlap, last=last) + room:
        tile = padded[box(start - halo, 2 * np.array(halo) + size, 1)]
        sums[box(start, size, scale)] += weights * function(tile[None])[0][box(halo, size, scale)]
        totals[box(start, size, scale)] += weights
    body = box([room] * len(axes), lengths, scale)
    return sums[body] / totals[body]
