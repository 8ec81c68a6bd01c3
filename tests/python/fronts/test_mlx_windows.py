"""windows, add_windows and shift under MLX's transforms. The reference is PyTorch."""

import mlx.core as mx
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import ndpad

STARTS = np.array([[[-2, 1], [1, 2]], [[2, -1], [0, 0]]])
WHERE = {"mode": {2: ("constant", "wrap"), 1: "reflect"}, "axes": (2, 1), "batch_axis": 0}
OPERANDS = [np.random.default_rng(0).random(x, "f4") for x in ((2, 3, 3), (2, 2, 2, 3), (3, 2))]
# On a CPU, mx.compile runs a C++ compiler.
COMPILERS = [lambda function: function, pytest.param(mx.compile, marks=pytest.mark.slow)]


def squares(target, values, weights):
    sums = ndpad.add_windows(target * 1, values, STARTS, weights=weights, **WHERE)
    cells = ndpad.windows(sums, STARTS, (3, 2), constant_values=2, **WHERE)
    return cells * cells


@pytest.mark.parametrize("compile", COMPILERS)
@pytest.mark.parametrize("which", [0, 1, 2])
def test_derivatives_of_both_orders_in_both_modes(which, compile):
    def of_one(convert):
        others = list(map(convert, OPERANDS))
        return lambda x: squares(*others[:which], x, *others[which + 1 :])

    def derivatives(x):
        function, direction = of_one(mx.array), mx.array(OPERANDS[which])
        slope = mx.grad(lambda y: function(y).sum())
        tangent, curve = mx.value_and_grad(
            lambda y: mx.jvp(function, [y], [direction])[1][0].sum()
        )(x)
        return slope(x), tangent, curve, mx.vjp(slope, [x], [direction])[1][0]

    x, function = torch.from_numpy(OPERANDS[which]), of_one(torch.from_numpy)
    slope, curve = torch.autograd.functional.vjp(torch.func.grad(lambda y: function(y).sum()), x, x)
    actual = compile(derivatives)(mx.array(OPERANDS[which]))
    for each, expected in zip(actual, (slope, (slope * x).sum(), curve, curve), strict=True):
        assert_allclose(each, expected, rtol=1e-5)


@pytest.mark.parametrize("compile", COMPILERS)
def test_narrow_gradients_add_in_float32(compile):
    slope = mx.grad(lambda x: ndpad.windows(x, [[0]] * 4096, 2).astype(mx.float32).sum())
    assert compile(slope)(mx.ones(2, mx.float16)).tolist() == [4096, 4096]


def test_new_starts_compile_nothing():
    traces = []

    @mx.compile
    def step(row, start):
        traces.append(start)
        return ndpad.add_windows(row, ndpad.shift(row, start, "wrap"), [start])

    assert step(mx.arange(3.0), mx.array(1)).tolist() == [0, 3, 2]
    assert step(mx.arange(3.0), mx.array(-1)).tolist() == [2, 1, 2]
    assert len(traces) == 1


def test_starts_may_depend_on_what_is_differentiated():
    def function(x):
        return ndpad.windows(x, x[:1].astype(mx.int32), 2)

    x = mx.array([1.0, 5, 6])
    assert mx.grad(lambda y: function(y).sum())(x).tolist() == [0, 1, 1]
    assert mx.jvp(function, [x], [x * 1])[1][0].tolist() == [5, 6]


def test_a_shapeless_compile_is_refused():
    with pytest.raises(ValueError, match="cannot infer output shapes"):  # noqa: PT012
        step = mx.compile(lambda x: ndpad.windows(x, [-1], 2, "wrap"), shapeless=True)
        step(mx.arange(3.0))
        step(mx.arange(4.0))


def test_views_float64_and_the_target():
    row = mx.zeros(2, mx.float64)
    assert np.array(ndpad.add_windows(row, [0.1], [1])).tolist() == [0, 0.1]
    assert np.array(row).tolist() == [0, 0]
    assert ndpad.windows(mx.arange(6).reshape(2, 3).T[::-1], [0, 0], 2).tolist() == [[2, 5], [1, 4]]
