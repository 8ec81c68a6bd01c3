"""The table in docs/moving.md says what each library really does."""

import cv2
import dask.array
import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from support import ROOT

import ndpad

# Peers gain features with their releases, which should change the table and not fail CI.
pytestmark = pytest.mark.slow

IMAGE = np.arange(12, dtype=np.float32).reshape(3, 4)
VOLUMES = np.arange(64, dtype=np.float32).reshape((2,) * 6)
THIN, WIDE = [(1, 1), (1, 2)], [(0, 0), (9, 10)]

CALLS = {
    "`constant` and `edge`": [(IMAGE, THIN, "constant"), (IMAGE, THIN, "edge")],
    "`reflect`": [(IMAGE, THIN, "reflect")],
    "`symmetric`": [(IMAGE, THIN, "symmetric")],
    "`wrap`": [(IMAGE, THIN, "wrap")],
    "ramps, extremes and means": [
        (IMAGE, THIN, mode) for mode in ("linear_ramp", "maximum", "mean")
    ],
    "`median`": [(IMAGE, THIN, "median")],
    "a mirror wider than the axis": [(IMAGE, WIDE, "reflect")],
    "a mirror on six axes": [(VOLUMES, [(1, 1)] * 6, "reflect")],
    "negative widths": [(IMAGE, [(-1, 1), (0, -2)], "constant")],
    "a mode for each axis": [(IMAGE, THIN, {0: "edge", 1: "reflect"})],
    "`antisymmetric`": [(IMAGE, THIN, "antisymmetric")],
    "text": [(IMAGE.astype("U4"), THIN, "edge")],
}


def in_torch(array, widths, mode):
    name = {"edge": "replicate", "wrap": "circular"}.get(mode, mode)
    flat = [width for pair in reversed(widths) for width in pair]
    return torch.nn.functional.pad(torch.tensor(array)[None], flat, name)[0]


def in_opencv(array, widths, mode):
    name = {"edge": "replicate", "reflect": "reflect_101", "symmetric": "reflect"}.get(mode, mode)
    return cv2.copyMakeBorder(array, *widths[0], *widths[1], getattr(cv2, f"BORDER_{name.upper()}"))


LIBRARIES = {
    "ndpad": ndpad.pad,
    "NumPy": np.pad,
    "PyTorch": in_torch,
    "JAX": lambda array, widths, mode: jax.jit(lambda each: jnp.pad(each, widths, mode))(array),
    "MLX": lambda array, widths, mode: mx.pad(mx.array(array), widths, mode),
    "Dask": lambda array, widths, mode: dask.array.pad(dask.array.from_array(array), widths, mode),
    "OpenCV": in_opencv,
}


def outcome(pad, calls):
    try:
        results = [np.asarray(pad(*call)) for call in calls]
    except Exception:
        return "no"
    for result, call in zip(results, calls, strict=True):
        expected = ndpad.pad(*call)
        same = np.array_equal if expected.dtype.kind == "U" else np.allclose
        if result.shape != expected.shape or not same(result, expected):
            return "wrong result"
    return "yes"


@pytest.mark.parametrize("feature", CALLS)
def test_a_row(feature):
    page = (ROOT / "docs/moving.md").read_text()
    cells = [outcome(pad, CALLS[feature]) for pad in LIBRARIES.values()]
    assert f"| | {' | '.join(LIBRARIES)} |" in page
    assert f"| {feature} | {' | '.join(cells)} |" in page
