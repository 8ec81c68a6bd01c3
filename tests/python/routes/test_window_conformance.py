"""Each framework's ways to cut and to add windows, held to the kernels on NumPy's arrays."""

import itertools
import os
from functools import partial

import jax
import jax.numpy as jnp
import ml_dtypes
import mlx.core as mx
import numpy as np
import pytest
import torch
from conformance_routes import Wrapper, from_torch, to_torch
from support import assert_same
from window_cases import WindowCase, random_case

import ndpad

SCALE = float(os.environ.get("NDPAD_TEST_SCALE", "1"))
DTYPES = ["float32", "uint8", "float16", "int32", "complex64", "bfloat16", "uint16"]


def torch_route(wrap, unwrap):
    def route(function, arrays):
        results = function(
            *(wrap(to_torch(each.reshape(-1)).reshape(each.shape)) for each in arrays)
        )
        return [from_torch(unwrap(each)) for each in results]

    return route


class Elsewhere(Wrapper):
    """It takes the operations of another device."""

    is_cpu = False


def jax_route(compile):
    return lambda function, arrays: list(map(np.asarray, compile(jax.jit(function))(*arrays)))


def exported(function):
    return lambda *arrays: jax.export.export(function)(*arrays).call(*arrays)


def mlx_route(compile):
    def there(array):
        if array.dtype != ml_dtypes.bfloat16:
            return mx.array(array)
        return mx.array(array.view("u2")).view(mx.bfloat16)

    def back(array):
        if array.dtype != mx.bfloat16:
            return np.array(array)
        return np.array(array.view(mx.uint16)).view(ml_dtypes.bfloat16)

    return lambda function, arrays: list(map(back, compile(function)(*map(there, arrays))))


def uncompiled_graph(function):
    """Under vmap there are no values for the kernels, as under mx.compile, which is slow."""
    return lambda *arrays: [x.squeeze(0) for x in mx.vmap(function)(*(x[None] for x in arrays))]


# Each with how many cases it gets.
ROUTES = {
    "torch": (torch_route(lambda x: x, lambda x: x), 100),
    "torch lowered": (torch_route(Wrapper, lambda x: x.inner), 35),
    "torch lowered elsewhere": (torch_route(Elsewhere, lambda x: x.inner), 14),
    "jax": (jax_route(lambda function: function), 14),
    "jax lowered": (jax_route(exported), 4),
    "mlx": (mlx_route(lambda function: function), 100),
    "mlx lowered": (mlx_route(uncompiled_graph), 200),
}


def operands(rng, case, dtype):
    """Small whole numbers add exactly in any order, so the one rounding of 16 bits shows."""

    def numbers(shape):
        parts = rng.integers(0, 90, (2, *shape))
        return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)

    array = numbers(case.shape)
    values = numbers(ndpad.windows(array, case.starts, case.size, case.mode, **case.where).shape)
    return array, values, case.starts.astype("i4"), rng.integers(0, 4, case.size).astype("u1")


def both(case, array, values, starts, weights):
    cells, mask = ndpad.windows(array, starts, case.size, case.mode, return_mask=True, **case.where)
    add = partial(ndpad.add_windows, starts=starts, mode=case.mode, **case.where)
    return cells, mask, add(array * 1, values), add(array * 1, values, weights=weights)


def assert_route_agrees(route, case, arrays):
    expected = both(case, *arrays)
    for actual, wanted in zip(ROUTES[route][0](partial(both, case), arrays), expected, strict=True):
        assert_same(actual, wanted.astype(arrays[0].dtype) if wanted.dtype != bool else wanted)


@pytest.mark.parametrize("route", ROUTES)
def test_random_cases(route):
    for seed in range(max(int(ROUTES[route][1] * SCALE), 1)):
        rng = np.random.default_rng([seed, len(route)])
        case = random_case(rng, sizes=(1, 2, 3, 4, 6))
        assert_route_agrees(route, case, operands(rng, case, DTYPES[seed % len(DTYPES)]))


@pytest.mark.parametrize("route", ROUTES)
def test_empty_axes_and_the_farthest_starts(route):
    rng = np.random.default_rng(0)
    far = np.array([[2**31 - 1], [-(2**31)]])
    for case in (
        WindowCase(
            (2, 0), np.array([[-1]]), (3,), "constant", (1,), None, {"constant_values": (1, 2)}
        ),
        WindowCase((3,), far[:0], (2,), "edge", (0,), None, {}),
        WindowCase((7,), far, (4,), {0: ("wrap", "symmetric")}, (0,), None, {}),
    ):
        assert_route_agrees(route, case, operands(rng, case, "float32"))


@pytest.mark.parametrize("route", ROUTES)
def test_an_overhang_is_dropped_and_zeros_keep_their_sign(route):
    def function(array, values, starts):
        cells = ndpad.windows(array, starts, 3, constant_values=-0.0)
        return cells, ndpad.add_windows(array, values, starts)

    arrays = [np.float32([-0.0, 1]), np.float32([np.nan, -0.0, 1]), np.int32([-1])]
    cells, sums = ROUTES[route][0](function, arrays)
    assert_same(cells, np.float32([-0.0, -0.0, 1]))
    assert_same(sums, np.float32([-0.0, 2]))


def torch_add(target, values, starts, weights, **keywords):
    """In place, the target needs the mapped axis of any operand."""
    zero = sum(each.sum() * 0 for each in (values, starts, weights)).to(target.dtype)
    return ndpad.add_windows(target + zero, values, starts, weights=weights, **keywords)


def new_add(target, values, starts, weights, **keywords):
    return ndpad.add_windows(target, values, starts, weights=weights, **keywords)


MAPS = {
    "torch": (torch.vmap, torch.from_numpy, torch_add),
    "jax": (jax.vmap, jnp.asarray, new_add),
    "mlx": (mx.vmap, mx.array, new_add),
}


@pytest.mark.parametrize("batch_axis", [None, 1])
@pytest.mark.parametrize("framework", MAPS)
def test_vmap_over_any_operands(framework, batch_axis):
    vmap, convert, add = MAPS[framework]
    rng = np.random.default_rng(1)
    options = {"fill": [100, 101], "channel_axis": 2}
    mode = {3: ("constant", "wrap"), 0: "reflect"}
    items = []
    for _ in range(3):
        starts = rng.integers(-4, 5, (4, 2, 2))
        case = WindowCase((3, 4, 2, 5), starts, (4, 2), mode, (3, 0), batch_axis, options)
        items.append(
            [x.astype("f4") if i != 2 else x for i, x in enumerate(operands(rng, case, "f4"))]
        )

    def function(add, array, values, starts, weights):
        cells = ndpad.windows(array, starts, case.size, mode, **case.where)
        return cells, add(array * 1, values, starts, weights, mode=mode, **case.where)

    choices = list(itertools.product((None, 1), repeat=4))[1:]

    def everything(first, stacked):
        pairs = list(zip(first, stacked, strict=True))
        return [
            vmap(partial(function, add), axes)(
                *(x[bool(i)] for x, i in zip(pairs, axes, strict=True))
            )
            for axes in choices
        ]

    stacked = [convert(np.stack(each, 1)) for each in zip(*items, strict=True)]
    everything = jax.jit(everything) if framework == "jax" else everything
    for axes, results in zip(choices, everything([*map(convert, items[0])], stacked), strict=True):
        for index in range(3):
            own = [items[index if axis else 0][i] for i, axis in enumerate(axes)]
            for actual, expected in zip(results, function(new_add, *own), strict=True):
                assert_same(np.array(np.asarray(actual)[index]), expected)


@pytest.mark.parametrize("route", [name for name in ROUTES if name.split()[-1] != "elsewhere"])
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, i: ndpad.windows(x, x[:1, :2], 2), TypeError, "starts must hold integers"),
        (lambda x, i: ndpad.windows(x, i, (2,)), ValueError, "last axis must have size 1"),
        (lambda x, i: ndpad.windows(x, [0, 2**62 + 1], 2), ValueError, "overflows"),
        (lambda x, i: ndpad.windows(x[:0], i, 2, "reflect"), ValueError, "because it is empty"),
        (lambda x, i: ndpad.windows(x, i, (2, -1)), ValueError, "size -1 on axis 1 is negative"),
        (lambda x, i: ndpad.windows(x, i, (2, 1.5)), TypeError, "size must hold integers"),
        (lambda x, i: ndpad.windows(x, i, 2, "mean"), ValueError, "computes its cells"),
        (lambda x, i: ndpad.windows(x, i[None, :1], 2, batch_axis=0), ValueError, "has 3 items"),
        (lambda x, i: ndpad.windows(x, i, 2, out=np.ones((2, 2))), TypeError, "out is"),
        (lambda x, i: ndpad.add_windows(x, [[1], [1]], i[:1]), ValueError, "values has shape"),
        (lambda x, i: ndpad.add_windows(x, [[1j]], i), TypeError, "cannot add as float32"),
        (lambda x, i: ndpad.add_windows(x, [[1]], i, weights=[1]), ValueError, "weights has shape"),
        (lambda x, i: ndpad.add_windows(x > 0, [[1]], i), TypeError, "adds numbers"),
        (lambda x, i: ndpad.add_windows(x, [[1]], i, "median"), ValueError, "computes its cells"),
    ],
)
def test_mistakes_are_refused_as_on_numpy(route, call, error, message):
    with pytest.raises(error, match=f"^(add_)?windows: .*{message}"):
        ROUTES[route][0](call, [np.ones((3, 4), "f4"), np.zeros(2, "i4")])
