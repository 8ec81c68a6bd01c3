"""Every public function under every tracer."""

import io

import jax
import mlx.core as mx
import numpy as np
import onnxruntime
import pytest
import torch
from numpy.testing import assert_array_equal
from torch import nn
from torch.export import Dim
from torch.fx.experimental.proxy_tensor import make_fx

import ndpad
import ndpad.torch

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::torch.jit.TracerWarning"
)


def for_any_array(x):
    widths = ndpad.widths_for(x.shape, multiple=(4, 8), align="center")
    padded = ndpad.pad(x, widths, "reflect")
    stacked = ndpad.stack([x, x[1:]], multiple=(4,), return_lengths=True, return_mask=True)
    return (
        padded,
        ndpad.unpad(padded, widths),
        ndpad.unpad(x, 1),
        ndpad.pad_to(x, (40, 41), align="end", constant_values=3),
        ndpad.pad_to(x[1:, 2:], x.shape, mode="edge"),
        ndpad.pad_to(x, same=(3, 3), stride=2),
        ndpad.pad_adjoint(x, 1),
        stacked[0],
        stacked[1],
        stacked[2],
        ndpad.stack([x[:, 1:], x[:, 2:]], shape=x.shape[-1:], align="end"),
        ndpad.concatenate([x, x[1:]], 0, (1, 2), "wrap"),
    )


def gradients(x):
    return ndpad.pad_adjoint(x, 1, "wrap"), ndpad.pad_vjp(x[1:, 1:], x, (1, 0), "maximum")


class Everything(nn.Module):
    def __init__(self, with_gradients):
        super().__init__()
        self.gradients = gradients if with_gradients else lambda _: ()

    def forward(self, x):
        return (
            *for_any_array(x),
            *self.gradients(x),
            ndpad.fill_halo(x + 1, 1, "wrap"),
            ndpad.torch.pad(x, (1, x.shape[0] % 3), "reflect"),
            ndpad.torch.pad_sequence([x, x[1:]], padding_value=2.0),
        )


def grid(*shape):
    return torch.arange(np.prod(shape), dtype=torch.float32).reshape(shape) % 11


def compiled(model, example, dynamic=True):
    torch.compiler.reset()
    return torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=dynamic)


def exported(model, example, strict=False):
    shapes = [dict.fromkeys(range(example.ndim), Dim.AUTO)]
    return torch.export.export(model, (example,), dynamic_shapes=shapes, strict=strict).module()


def traced(model, example):
    return torch.jit._trace.trace(model, example, check_trace=False)


def in_onnx(model, example, dynamo=True):
    file = io.BytesIO()
    if dynamo:
        program = torch.onnx.export(model.eval(), (example,), dynamo=True, verbose=False)
        file.write(program.model_proto.SerializeToString())
    else:
        torch.onnx.export(model, (example,), file, dynamo=False)
    session = onnxruntime.InferenceSession(file.getvalue())
    return lambda x: session.run(None, {session.get_inputs()[0].name: x.numpy()})


# Each with whether its program takes other sizes too.
TRACERS = {
    "compile": (lambda *given: compiled(*given, dynamic=False), False),
    "compile, dynamic": (compiled, True),
    "export": (exported, True),
    "export, strict": (lambda *given: exported(*given, strict=True), True),
    "fx": (lambda model, _: torch.fx.symbolic_trace(model), True),
    "make_fx": (lambda model, example: make_fx(model)(example), False),
    "trace": (traced, True),
    "onnx": (in_onnx, False),
    "onnx by trace": (lambda *given: in_onnx(*given, dynamo=False), False),
    "functionalize": (lambda model, _: torch.func.functionalize(model), True),
    "vmap": (lambda model, _: lambda x: [y[0] for y in torch.vmap(model)(x[None])], True),
}


def assert_all_equal(results, expected):
    for index, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        assert_array_equal(np.asarray(result), np.asarray(wanted), f"result {index}")


@pytest.mark.parametrize("name", TRACERS)
def test_pytorchs_tracers(name):
    tracer, is_dynamic = TRACERS[name]
    # All sizes are symbols in a trace, which these gradients refuse.
    model = Everything(with_gradients="trace" not in name)
    program = tracer(model, grid(7, 13))
    for x in [grid(7, 13), grid(10, 19)][: 1 + is_dynamic]:
        assert_all_equal(program(x), model(x))


def test_jaxs_tracers():
    def function(x):
        return *for_any_array(x), *gradients(x)

    x = grid(7, 13).numpy()
    shape = jax.export.symbolic_shape(
        "a, b", constraints=["a >= 4", "b >= 4", "a <= 40", "b <= 41"]
    )
    program = jax.export.export(jax.jit(function))(jax.ShapeDtypeStruct(shape, x.dtype))
    batched = [each[0] for each in jax.vmap(function)(x[None])]
    for results in (jax.jit(function)(x), program.call(x), batched):
        assert_all_equal(results, function(x))


def test_mlxs_tracers():
    def function(x):
        return *for_any_array(x), *gradients(x)

    x = grid(7, 13).numpy()
    assert_all_equal([each[0] for each in mx.vmap(function)(mx.array(x[None]))], function(x))
    assert_all_equal(mx.compile(function)(mx.array(x)), function(x))


class TensorsAsSizes(nn.Module):
    def forward(self, x):
        two = torch.tensor(2)
        return (
            ndpad.torch.pad(x, (1, two), "replicate"),
            ndpad.torch.pad(x, (two, 0), value=3.0),
            ndpad.pad(x, {-1: (1, two)}, "edge"),
            ndpad.pad_to(x, two + 5, axis=-1),
            ndpad.concatenate([x, x], 0, (two, 0)),
            ndpad.unpad(x, {-1: (two, 0)}),
        )


@pytest.mark.parametrize("name", ["compile", "export", "export, strict", "onnx", "trace"])
def test_a_tensor_as_a_size(name):
    row = torch.tensor([[[1.0, 2, 3, 4]]])
    expected = TensorsAsSizes()(row)
    assert expected[0].tolist() == [[[1, 1, 2, 3, 4, 4, 4]]]
    needed = {"capture_scalar_outputs": True} if torch.__version__ < "2.10" else {}
    with torch._dynamo.config.patch(needed):
        assert_all_equal(TRACERS[name][0](TensorsAsSizes(), row)(row), expected)


def test_a_width_that_is_an_input():
    def function(x, width):
        return ndpad.torch.pad(x, (1, width), "reflect")

    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        program = compiled(function, None)
        for width in map(torch.tensor, (2, 5)):
            assert torch.equal(program(grid(1, 4), width), function(grid(1, 4), width))


@pytest.mark.parametrize("fullgraph", [True, False])
def test_compiled_autograd_after_an_eager_pass(fullgraph):
    def gradient(pad):
        x = grid(1, 1, 4).requires_grad_()
        loss = (pad(x) ** 2).sum()
        loss.backward()
        return x.grad

    # One graph of the same shapes must not serve another mode.
    pads = [
        lambda x, mode=mode: ndpad.torch.pad(x, (2, 1), mode) for mode in ("reflect", "circular")
    ]
    pads.append(lambda x: ndpad.pad(x, {-1: (2, 1)}, "maximum"))
    if not fullgraph:
        pads.append(lambda x: ndpad.stack([x, x[..., 1:]], mode="edge"))
    expected = list(map(gradient, pads))
    torch.compiler.reset()
    compiler = torch.compile(backend="aot_eager", fullgraph=fullgraph)
    with torch._dynamo.compiled_autograd._enable(compiler):
        assert_all_equal(map(gradient, pads), expected)
