"""Every route gives the kernels' values and errors, in every mode, option and dtype.

A route that is slow to build takes a part of the cases. NDPAD_TEST_SCALE enlarges that part.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import conformance_routes as routes
import ml_dtypes
import numpy as np
import pytest
from conformance_cases import CALLS, DTYPES, INTEGERS, KINDS, SHAPES, Case
from conformance_routes import attempt, jax_route
from support import STATISTICS

pytestmark = pytest.mark.filterwarnings("ignore")
SCALE = float(os.environ.get("NDPAD_TEST_SCALE", "1"))


def roundings_allowed(route, case, array):
    """The only differences from the kernels, in roundings of the largest value."""
    has, is_float = case.call.has, case.dtype not in ("bool", *INTEGERS)
    differences = [
        # A sum in another order.
        (8, is_float and has("mean", "gradient")),
        # The same for the doubles in which NumPy sums integers, if those have to round.
        (8, has("mean") and case.dtype in INTEGERS and np.abs(array, dtype=float).sum() > 2**53),
        # NumPy reflects its own reflections.
        (64, is_float and has("odd") and has("wide") and route in ("numpy", "masked", "objects")),
    ]
    return max((count for count, applies in differences if applies), default=0)


def is_refused(route, case):
    """The only calls that the kernels take and a route does not."""
    has = case.call.has
    computes = has("ramp", "odd", "antisymmetric", "gradient", *STATISTICS)
    return any(
        [
            # The kernels only copy these, and NumPy's arithmetic is for NumPy's arrays.
            case.dtype.startswith("float8") and computes and route.startswith(("torch", "jax")),
            route == "objects" and has("nothing"),
            # The lowered gradient of a border that reads the input needs sizes that are numbers.
            route in ("onnx", "onnx by tracing", "torch trace")
            and has("gradient")
            and not has("constant"),
        ]
    )


class Route(NamedTuple):
    prepare: Callable
    count: int | None = None  # Of the cases, if not all.
    holds: Callable = lambda case: True  # Whether it has such arrays, and is a way to this call.
    shapes: list = SHAPES[:1]
    always: tuple = ()  # Cases that once went wrong.
    kinds: list = KINDS


def without(*prefixes):
    return lambda case: not case.dtype.startswith(prefixes)


def is_pad(case):
    return case.call.arguments is not None


def is_numpys(case):
    extras = ("interior", "fill", "pole", "pole_reflect", "antisymmetric", "mixed", "border")
    extras += ("side",) if case.call.has("ramp") else ()  # It has no form like a dict of ends.
    return is_pad(case) and not case.call.has(*extras) and without("float8", "bfloat")(case)


def not_gradient(case):
    return not case.call.has("gradient")


def fits_objects(case):
    """Python's own numbers compute as float64 does."""
    copies = case.call.has("edge", "reflect", "symmetric", "wrap", "pole", "fill", "interior")
    is_copied = copies and not case.call.has("odd", "ramp") and case.dtype == "int64"
    return not_gradient(case) and (is_copied or case.dtype == "float64")


NARROW = without("int64", "uint64", "float64", "complex128")
IN_MLX, IN_ONNX = without("complex128", "float8"), without("complex", "float8")
LARGE = [(2**16, 8)]
ONNX_FAULTS = (
    "pad_to multiple on float32",
    "pad_to target on int32",
    "stack target on uint8",
    "minimum on float32",
    "maximum on int16",
    "pole wide on bool",
    "constant fraction on float64",
    "constant fill on int8",
    "crop on int64",
    "edge on bfloat16",
    "unpad on float32",
)
ROUNDING_FAULTS = ("median on int32", "mean on int32", "ramp on int32", "ramp crop on uint8")
RAMPS = tuple(f"ramp on {dtype}" for dtype in DTYPES)
ROUTES = {
    # NumPy's own sums and casts overflow near the limits, and it gives either zero as an extreme.
    "numpy": Route(routes.numpy_itself, holds=is_numpys, kinds=KINDS[:2]),
    "byte-swapped": Route(
        routes.byte_swapped, holds=lambda c: not_gradient(c) and without("float8", "bfloat")(c)
    ),
    "masked": Route(routes.masked, 300, lambda c: is_pad(c) and without("float8", "bfloat")(c)),
    # Python's own order has no place for NaN.
    "objects": Route(routes.objects, holds=fits_objects, kinds=KINDS[:2]),
    "dask": Route(routes.dask_chunks, 110, not_gradient, always=ROUNDING_FAULTS),
    "tiles": Route(
        routes.tiles,
        12,
        lambda c: is_pad(c) and c.dtype[-2:] == "64",
        LARGE,
        ("ramp crop on int64",),
        KINDS[1:2],
    ),
    "torch": Route(routes.torch_kernels),
    "torch subclass": Route(routes.torch_subclass, 220, always=ROUNDING_FAULTS + RAMPS),
    "torch vmap": Route(routes.torch_vmap, 300, always=RAMPS),
    "torch nested vmap": Route(routes.torch_nested_vmap, 55, always=RAMPS),
    "torch export": Route(routes.torch_export, 28, shapes=SHAPES[:2] + SHAPES[4:5]),
    "torch export under vmap": Route(routes.torch_export_under_vmap, 5, always=RAMPS),
    "torch trace": Route(routes.torch_trace, 55, shapes=SHAPES),
    "onnx by tracing": Route(partial(routes.onnx, dynamo=False), 55, IN_ONNX, SHAPES, ONNX_FAULTS),
    "onnx": Route(partial(routes.onnx, dynamo=True), 2, IN_ONNX, SHAPES, ONNX_FAULTS),
    "jax": Route(jax_route(routes.jax_jit, True), 55),
    "jax vmap": Route(jax_route(routes.jax_vmap, True), 28, always=RAMPS),
    "jax export": Route(jax_route(routes.jax_export, False), 28, NARROW, always=ROUNDING_FAULTS),
    "jax export in 64 bits": Route(
        jax_route(routes.jax_export, True), 20, always=("median on int64",)
    ),
    "jax symbols": Route(
        jax_route(routes.jax_symbols, False),
        10,
        NARROW,
        SHAPES[:3],
        ("ramp crop on int32", "crop on int8"),
    ),
    "mlx": Route(routes.mlx_kernels, 220, IN_MLX),
    "mlx vmap": Route(routes.mlx_vmap, 220, IN_MLX, always=RAMPS),
    "mlx compile": Route(routes.mlx_compile, 2, IN_MLX, always=("ramp on int32",)),
}


def cases_of(name):
    """Each call comes once before any comes again, and then with another dtype."""
    route, start = ROUTES[name], list(ROUTES).index(name)
    turns = [
        Case(CALLS[place], DTYPES[(place + start + 7 * turn) % len(DTYPES)])
        for turn in range(len(DTYPES))
        for place in (17 * np.arange(len(CALLS)) + start) % len(CALLS)
    ]
    assert len(set(map(str, turns))) == len(CALLS) * len(DTYPES)
    held = list(filter(route.holds, turns))
    count = len(held) if route.count is None else route.count * SCALE
    return [case for i, case in enumerate(held) if i < count or str(case) in route.always]


def difference(name, case, array, actual, expected):
    """Say how an outcome differs from the kernels', or return None."""
    if isinstance(expected, Exception) or isinstance(actual, Exception):
        is_due = isinstance(actual, Exception) and is_refused(name, case)
        is_same = any(isinstance(actual, k) and isinstance(expected, k) for k in routes.REFUSALS)
        return None if is_due or is_same else f"{actual!r:.120} for {expected!r:.120}"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype} {actual.shape} for {expected.dtype} {expected.shape}"
    if actual.tobytes() == expected.tobytes():
        return None
    roundings = roundings_allowed(name, case, array)
    if case.dtype in ("bool", *INTEGERS):
        error = np.abs(actual.astype(object) - expected.astype(object))
        wrong = error > roundings * 2.0**-52 * np.abs(array.astype(float)).max(initial=0)
    else:
        unit = float(ml_dtypes.finfo(expected.dtype).eps)
        ours, theirs = actual.astype(complex), expected.astype(complex)
        parts = np.concatenate(
            [np.ravel(theirs).view(float), np.ravel(array.astype(complex)).view(float)]
        )
        largest = np.abs(parts[np.isfinite(parts)]).max(initial=0)
        is_right = (ours == theirs) & (np.signbit(ours.real) == np.signbit(theirs.real))
        if roundings:
            is_right |= (ours == theirs) | (np.abs(ours - theirs) <= roundings * unit * largest)
        wrong = ~(is_right | (np.isnan(ours) & np.isnan(theirs)))
    if not wrong.any():
        return None
    return f"{actual[wrong][:3]} for {expected[wrong][:3]} at {np.argwhere(wrong)[:3].tolist()}"


@pytest.mark.parametrize("name", ROUTES)
def test_a_route_agrees_with_the_kernels(name):
    route, cases, faults = ROUTES[name], cases_of(name), {}
    examples = [case.array(KINDS[0], route.shapes[0]) for case in cases]
    run = route.prepare(cases, examples)
    is_left_out = [isinstance(each, Exception) for each in run(examples)]

    for shape in route.shapes:
        for kind in route.kinds:
            arrays = [case.array(kind, shape) for case in cases]
            due = [attempt(case.call.function, x) for case, x in zip(cases, arrays, strict=True)]
            for i, case in enumerate(cases if shape != route.shapes[0] else []):
                # A program fails as a whole, so a size that it must refuse is tried alone.
                is_bad = isinstance(due[i], Exception) and not is_left_out[i]
                if (
                    is_bad
                    and kind == KINDS[0]
                    and not fails(run, [*examples[:i], arrays[i], *examples[i + 1 :]])
                ):
                    faults.setdefault(str(case), f"{shape} is taken, for {due[i]!r}")
                if is_bad or is_left_out[i] or not fits(name, case, shape):
                    arrays[i], due[i] = examples[i], attempt(case.call.function, examples[i])
            for case, *outcomes in zip(cases, arrays, run(arrays), due, strict=True):
                with np.errstate(all="ignore"):
                    if found := difference(name, case, *outcomes):
                        faults.setdefault(str(case), f"{kind} {shape}: {found}")
    assert not faults, "\n".join(
        " ".join(f"{case}, {fault}".split()) for case, fault in faults.items()
    )


def fails(run, arrays):
    try:
        run(arrays)
    except Exception:  # Each runtime has errors of its own.
        return True
    return False


def fits(name, case, shape):
    """Whether the program was made for this shape."""
    if name == "jax symbols":
        return case.call.symbols != "3, 6"
    return True
