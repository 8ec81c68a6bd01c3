"""The calls and the values on which every route must agree with the kernels."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import ml_dtypes
import numpy as np

import ndpad

INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS, "complex64", "complex128", "float8_e4m3fn"]

# Programs are traced on the first. The others are for those whose sizes are dynamic.
SHAPES = [(3, 6), (5, 4), (3, 1), (1, 2), (4, 13), (2, 0)]

NARROW, WIDE = {-2: (1, 2), -1: (2, 1)}, {-2: (7, 0), -1: (3, 15)}
CROPS = {-2: (-2, 3), -1: (10, -3)}
RAMPS = {-2: (10, 5), -1: (7, 10)}

# JAX must be told what the sizes are like, or it refuses a crop or a pole.
ROOMY, EVEN = "h + 2, w + 3", "h + 2, 2*w + 2"


class Call(NamedTuple):
    name: str
    function: Callable
    arguments: tuple | None = None  # Those of ndpad.pad, if it is one plain call of that.
    symbols: str = ROOMY

    def has(self, *words):
        return any(word in self.name.split() for word in words)


def pad(name, widths, mode, symbols=ROOMY, **options):
    return Call(
        name, lambda x: ndpad.pad(x, widths, mode, **options), (widths, mode, options), symbols
    )


def pad_to(name, *goal, symbols=ROOMY, **options):
    return Call(f"pad_to {name}", lambda x: ndpad.pad_to(x, *goal, **options), None, symbols)


def gradient(name, widths, mode, symbols=ROOMY, **options):
    def function(x):
        return ndpad.pad_vjp(x, ndpad.pad(x, widths, "wrap"), widths, mode, **options)

    return Call(f"gradient {name}", function, None, symbols)


def there_and_back(x):
    widths = ndpad.widths_for(x.shape, multiple=(4, 8), align="center")
    return ndpad.unpad(ndpad.pad(x, widths), widths)


def stack(name, symbols=ROOMY, **options):
    return Call(f"stack {name}", lambda x: ndpad.stack([x, x[:, ::2]], **options), None, symbols)


POLE = {"lon_axis": -1}
CALLS = [
    pad("constant by side", NARROW, "constant", constant_values={-2: (1, 0), -1: (0, 1)}),
    pad("constant fraction", NARROW, "constant", constant_values={-2: 0.1, -1: (-0.0, 1e-9)}),
    pad("constant large", NARROW, "constant", constant_values=2**63 - 1),
    pad("constant crop", CROPS, "constant"),
    pad("constant interior", NARROW, "constant", interior={-2: 1, -1: 2}, constant_values=1),
    pad("constant fill", {-1: (2, 1)}, "constant", "3, w", fill=(1, 0, 1), channel_axis=-2),
    pad("constant fill of one", {-1: 1}, "constant", "3, w", fill=(1,), channel_axis=-2),
    pad("crop", {-2: (-1, 0), -1: (-1, -2)}, "edge"),
    pad("edge", {-2: (0, 3), -1: 1}, "edge"),
    pad("reflect", NARROW, "reflect"),
    pad("reflect wide", WIDE, "reflect"),
    pad("symmetric wide", WIDE, "symmetric"),
    pad("symmetric crop", CROPS, "symmetric"),
    pad("wrap wide", WIDE, "wrap"),
    pad("wrap crop", CROPS, "wrap"),
    pad("pole", NARROW, "pole", EVEN, **POLE),
    pad("pole wide", WIDE, "pole", EVEN, **POLE),
    pad(
        "pole_reflect wide crop",
        {-2: (9, -1), -1: (-1, 2)},
        {-2: "pole_reflect", -1: "wrap"},
        EVEN,
        **POLE,
    ),
    pad("antisymmetric wide", WIDE, "antisymmetric"),
    pad("odd reflect", NARROW, "reflect", reflect_type="odd"),
    pad("odd reflect wide", WIDE, "reflect", reflect_type="odd"),
    pad("odd symmetric wide crop", CROPS, "symmetric", reflect_type="odd"),
    pad("ramp", RAMPS, "linear_ramp"),
    pad("ramp by side", RAMPS, "linear_ramp", end_values={-2: (1, 0), -1: (0, 1)}),
    # NumPy computes with these in the array's own type.
    pad("ramp by lists", RAMPS, "linear_ramp", end_values=[[1, 0], [0, 1]]),
    pad("ramp fraction", {-1: (6, 7)}, "linear_ramp", end_values=np.float64(0.1)),
    pad("ramp crop", {-2: (-1, 10), -1: (10, -2)}, "linear_ramp"),
    pad("ramp crop of a border", {-2: (2, -3), -1: 10}, {-2: "constant", -1: "linear_ramp"}),
    pad("ramp crop pole", {-2: (1, -2), -1: 10}, {-2: "pole", -1: "linear_ramp"}, EVEN, **POLE),
    pad("maximum", NARROW, "maximum"),
    pad("minimum", {-1: 1}, "minimum"),
    pad("maximum crop", CROPS, "maximum", stat_length=(2, 3)),
    pad("mean", NARROW, "mean"),
    pad("mean crop", CROPS, "mean", stat_length={-2: 2, -1: (5, None)}),
    pad("mean of nothing", {-1: 1}, "mean", stat_length=0),
    pad("median", NARROW, "median"),
    pad("median crop", CROPS, "median", stat_length=(2, 3)),
    pad("mixed ramp", RAMPS, {-2: ("median", "reflect"), -1: ("linear_ramp", "minimum")}),
    pad_to("multiple", multiple=(2, 8), align="center"),
    pad_to("multiple reflect", multiple=(8,), align="end", mode="reflect"),
    pad_to("target", (4, 10), align="center", symbols="3, 6"),
    pad_to("target crop", (2, 9), align="center", crop=True, symbols="3, 6"),
    pad_to("same", same=(3, 4), stride=(2, 3), mode="edge"),
    pad_to("ramp", multiple=(13, 16), mode="linear_ramp"),
    Call("unpad", lambda x: ndpad.unpad(x, {-1: (1, 2)})),
    Call("unpad there and back", there_and_back),
    stack("multiple", multiple=(8,), align="center"),
    stack("target", "3, 6", shape=(9,), align="center"),
    stack("cut", max_shape=(4,), multiple=(2,), align="end", keep="center"),
    gradient("constant crop", CROPS, "constant"),
    gradient("reflect wide", WIDE, "reflect"),
    gradient("odd wide", WIDE, "symmetric", reflect_type="odd"),
    gradient("pole", NARROW, "pole", EVEN, **POLE),
    gradient("ramp crop", CROPS, "linear_ramp"),
    gradient("mean", NARROW, "mean", stat_length=3),
    gradient("maximum", NARROW, "maximum"),
    gradient("median", NARROW, "median"),
]


class Case(NamedTuple):
    call: Call
    dtype: str

    def __str__(self):
        return f"{self.call.name} on {self.dtype}"

    def array(self, kind, shape):
        rng = np.random.default_rng(zlib.crc32(f"{self} {kind} {shape}".encode()))
        # Which sum overflows first, or meets which infinity, is up to the order of a gradient's.
        kind = "ties" if self.call.has("gradient") else kind
        with np.errstate(all="ignore"):
            if not self.dtype.startswith("complex"):
                return _values(rng, kind, shape, self.dtype)
            part = np.finfo(self.dtype).dtype.name
            return _values(rng, kind, (*shape, 2), part).view(self.dtype)[..., 0]


KINDS = ["ties", "one flat line", "limits", "special"]


def _values(rng, kind, shape, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    if name == "bool":
        return rng.random(shape) < 0.4
    if kind == "ties":
        return rng.integers(0 if name[0] == "u" else -2, 3, shape).astype(dtype)
    if kind == "one flat line":
        # A ramp from 90 over 10 cells has 63 where no line is flat, and 62 beside one that is.
        values = rng.choice([90, 90, 50, 100, 7], shape)
        values[:1, :1] = values[-1:, -1:] = 0
        return values.astype(dtype)
    if name in INTEGERS:
        limits = np.iinfo(dtype)
        if kind == "special":
            return rng.integers(limits.min, limits.max, shape, dtype)
        steps = rng.integers(0, 7, shape, dtype)
        return np.where(rng.random(shape) < 0.8, limits.max - steps, limits.min + steps)
    if kind == "limits":
        return (rng.uniform(0.6, 1, shape) * float(ml_dtypes.finfo(dtype).max)).astype(dtype)
    lines = [[0.0, -0.0], [-0.0, -0.0, -1.7], [np.nan, 1.1, 3, -5], [np.inf, -np.inf, 0.3, 2]]
    lines = [rng.choice(lines[i % 4], shape[1:]) for i in rng.integers(4) + np.arange(shape[0])]
    return np.array(lines).astype(dtype)
