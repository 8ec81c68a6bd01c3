"""Random calls of windows, with plain references for them and for the adjoint."""

from typing import NamedTuple

import numpy as np
from support import COPYING

import ndpad


class WindowCase(NamedTuple):
    shape: tuple
    starts: np.ndarray
    size: tuple
    mode: object
    axes: tuple
    batch_axis: object
    options: dict

    @property
    def where(self):
        return {"axes": self.axes, "batch_axis": self.batch_axis, **self.options}


def random_case(rng, sizes=(1, 2, 3, 4, 6, 9, 20, 40), most_rank=4):
    """Its fills are from 100 to 119, which every type but bool holds."""
    rank = int(rng.integers(1, most_rank + 1))
    shape = [int(rng.choice(sizes if axis >= rank - 2 else sizes[:4])) for axis in range(rank)]
    free = [int(axis) for axis in rng.permutation(rank)]
    axes = tuple(free.pop() for _ in range(rng.integers(1, min(rank, 3) + 1)))
    batch_axis = free.pop() if free and rng.random() < 0.4 else None
    leading = [int(each) for each in rng.integers(1, 5, rng.integers(0, 3))]
    if batch_axis is not None:
        leading = [shape[batch_axis], *leading[1:]]
    size = tuple(int(rng.choice([1, 2, 5, shape[axis], shape[axis] + 3])) for axis in axes)
    reach = np.array([shape[axis] + each for axis, each in zip(axes, size, strict=True)])
    reach *= rng.choice([1, 1, 2])
    starts = rng.integers(-reach // 2 - 1, reach // 2 + 2, (*leading, len(axes)))

    mode, options = str(rng.choice(COPYING)), {}
    if rng.random() < 0.5:
        mode = {axis: tuple(map(str, rng.choice(COPYING, 2))) for axis in axes}
        others = [axis for axis in (*axes[1:], *free) if shape[axis] % 2 == 0]
        if others and rng.random() < 0.5:
            mode[axes[0]] = (str(rng.choice(["pole", "pole_reflect"])), mode[axes[0]][1])
            mode[axes[0]] = mode[axes[0]][:: rng.choice([1, -1])]
            options["lon_axis"] = others[rng.integers(len(others))]
    if "constant" in str(mode):
        channels = [axis for axis in free if axis != options.get("lon_axis")]
        if channels and rng.random() < 0.5:
            fill = rng.integers(100, 120, shape[channels[0]]).tolist()
            options |= {"fill": fill, "channel_axis": channels[0]}
        elif rng.random() < 0.7:
            options["constant_values"] = rng.integers(100, 120, (rank, 2)).tolist()
    return WindowCase(tuple(shape), starts, size, mode, axes, batch_axis, options)


def plain_windows(array, case):
    """Pads all that the windows reach, and slices that."""
    starts = np.asarray(case.starts)
    margin = int(np.abs(starts).max()) + max(case.size)
    padded = ndpad.pad(array, dict.fromkeys(case.axes, margin), case.mode, **case.options)
    cut = []
    for index in np.ndindex(starts.shape[:-1]):
        where = [slice(None)] * array.ndim
        for axis, start, size in zip(case.axes, starts[index].tolist(), case.size, strict=True):
            where[axis] = slice(margin + start, margin + start + size)
        if case.batch_axis is not None:
            where[case.batch_axis] = index[0]
        cut.append(padded[tuple(where)])
    stack = np.ma.stack if np.ma.isMaskedArray(array) else np.stack
    return stack(cut).astype(array.dtype).reshape(*starts.shape[:-1], *cut[0].shape)


def plain_sums(target, values, case, weights=None):
    """Scatters by the windows of an array of indices, whose fills fall into spare cells."""
    spare = 120
    sources = plain_windows(np.arange(spare, spare + target.size).reshape(target.shape), case)
    if weights is not None:
        shape = [1] * target.ndim
        for axis, size in zip(case.axes, case.size, strict=True):
            shape[axis] = size
        if case.batch_axis is not None:
            del shape[case.batch_axis]
        values = values * weights.transpose(np.argsort(case.axes)).reshape(shape)
    sums = np.concatenate([np.zeros(spare, target.dtype), target.ravel()])
    np.add.at(sums, sources, values)
    return sums[spare:].reshape(target.shape)
