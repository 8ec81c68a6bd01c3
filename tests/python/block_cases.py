"""Random calls that use every mode and option, for the routes that avoid the kernels' own plan."""

import numpy as np
from support import COPYING, STATISTICS

ODD = ["odd reflect", "odd symmetric"]
WALLS = ["dirichlet", "neumann"]
ALL_MODES = [*COPYING, "linear_ramp", *STATISTICS, *ODD, "antisymmetric", *WALLS]


def random_call(rng, modes=ALL_MODES, sizes=(1, 2, 3, 5, 8, 13)):
    """Return a shape, and the widths, the mode and the options for it."""
    shape = [int(size) for size in rng.choice(sizes, rng.integers(1, 4))]
    extra = rng.choice(["", "", "", "pole", "fill", "interior"])
    axes = [int(axis) for axis in rng.permutation(len(shape))]
    options = {}
    names = [[str(name) for name in rng.choice(modes, 2)] for _ in shape]
    if extra == "pole" and len(shape) > 1:
        lat, lon = axes[:2]
        shape[lon] += shape[lon] % 2
        options["lon_axis"] = lon
        others = ["pole", "pole_reflect", *COPYING]
        names[lat] = list(map(str, rng.permutation([rng.choice(others[:2]), rng.choice(others)])))
    gaps = [int(rng.choice([0, 1, 2, 9])) * (extra == "interior") for _ in shape]
    if extra == "interior":
        names = [["constant"] * 2 for _ in shape]
        options["interior"] = gaps
    widths = [_widths(rng, (size - 1) * gap + size) for size, gap in zip(shape, gaps, strict=True)]

    def by_side(values):
        return {axis: [values[i] for i in rng.integers(len(values), size=2)] for axis in axes}

    if extra == "fill" or (extra == "interior" and rng.random() < 0.3):
        channels = axes[0]
        widths[channels], gaps[channels], names[channels] = [0, 0], 0, ["constant"] * 2
        options |= {
            "fill": rng.integers(9, size=shape[channels]).tolist(),
            "channel_axis": channels,
        }
    used = {name for pair in names for name in pair}
    if "constant" in used and "fill" not in options:
        options["constant_values"] = 7 if extra == "interior" else by_side([0, 1, 5])
    if "linear_ramp" in used:
        options["end_values"] = by_side([0, 3, 50])
    if used & {*WALLS}:
        options["boundary_values"] = by_side([0, 1, 4])
    if used & {*STATISTICS}:
        options["stat_length"] = by_side([None, None, 1, 2, 7])
    if used & {*ODD}:
        types = [["odd" if name in ODD else "even" for name in pair] for pair in names]
        options["reflect_type"] = dict(enumerate(types))
    mode = {axis: [name.split()[-1] for name in pair] for axis, pair in enumerate(names)}
    return shape, (widths, mode), options


def _widths(rng, size):
    widths = [int(rng.integers(rng.choice([1, 3, 6, 20]))) for _ in range(2)]
    for side in rng.permutation(2):
        if rng.random() < 0.2:
            widths[side] = -int(rng.integers(max(size + widths[1 - side], 0) + 1))
    if sum(widths) < -size:
        return _widths(rng, size)
    return widths


def random_values(rng, shape, dtype, masked=False):
    values = rng.integers(-60, 60, shape) if np.dtype(dtype).kind != "f" else rng.normal(size=shape)
    values = values.astype(dtype)
    return np.ma.array(values, mask=rng.random(shape) < 0.2, fill_value=9) if masked else values


def assert_matches(actual, expected, call, inexact=("mean", "ramp")):
    """Exactly, unless the result has floats that are masked or from an inexact mode."""
    assert (actual.shape, actual.dtype.name) == (expected.shape, expected.dtype.name), call
    assert np.array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected)), call
    rounds = any(word in str(call) for word in inexact) or np.ma.isMaskedArray(expected)
    actual, expected = (np.ma.compressed(each) for each in (actual, expected))
    if rounds and expected.dtype.kind in "fc" and expected.size:
        allowed = 64 * np.finfo(expected.dtype).eps * max(np.abs(expected).max(), 50)
        np.testing.assert_allclose(actual, expected, 0, allowed, err_msg=str(call))
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=str(call))
