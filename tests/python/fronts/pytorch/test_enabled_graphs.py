"""What compilers and exporters make of PyTorch's pads after enable."""

import contextlib
import io
import warnings

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch.fx.experimental.proxy_tensor import make_fx

import ndpad.torch
from ndpad.torch import disable, enable, reroute

IMAGE = torch.arange(24.0).view(1, 1, 4, 6)


class Pads(nn.Module):
    def forward(self, x):
        x = F.pad(F.pad(x.sin(), (1, 2, 0, 1), "reflect"), (1, 1), value=2.0)
        return F.pad(F.pad(x, (1, 1, 2, 0), "circular"), (2, 0, 0, 1), "replicate").cos()


@pytest.fixture(autouse=True)
def _disable():
    yield
    disable()
    torch.compiler.reset()


def operators_of(graph):
    return [str(node.target) for node in graph.nodes if node.op == "call_function"]


def compiled():
    def keep(module, _):
        operators.extend(operators_of(module.graph))
        return module

    operators = []
    torch.compiler.reset()
    model = torch.compile(Pads(), backend=aot_autograd(fw_compiler=keep), fullgraph=True)
    image = IMAGE.clone().requires_grad_(not torch.is_inference_mode_enabled())
    result = model(image)
    return operators, torch.autograd.grad(result.sum(), image) if image.requires_grad else result


def exported():
    program = torch.export.export(Pads(), (IMAGE,))
    programs = [program, program.run_decompositions({}), program.run_decompositions()]
    return [operators_of(x.graph) for x in programs], [x.module()(IMAGE) for x in programs]


def made_by_fx():
    module = make_fx(Pads())(IMAGE)
    return operators_of(module.graph), module(IMAGE)


def in_torchscript():
    modules = [torch.jit._trace.trace(Pads(), IMAGE), torch.jit._script.script(Pads())]
    kinds = [[node.kind() for node in each.inlined_graph.nodes()] for each in modules]
    return kinds, [each(IMAGE) for each in modules]


def in_onnx(dynamo):
    import onnx
    import onnxruntime

    if dynamo:
        model = torch.onnx.export(Pads().eval(), (IMAGE,), dynamo=True, verbose=False).model_proto
    else:
        torch.onnx.export(Pads(), (IMAGE,), file := io.BytesIO(), dynamo=False)
        model = onnx.load_from_string(file.getvalue())
    session = onnxruntime.InferenceSession(model.SerializeToString())
    results = session.run(None, {model.graph.input[0].name: IMAGE.numpy()})
    return [node.op_type for node in model.graph.node], results


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "record",
    [
        compiled,
        made_by_fx,
        in_torchscript,
        pytest.param(torch.inference_mode()(compiled), id="compiled for inference"),
        pytest.param(torch.inference_mode()(made_by_fx), id="fx for inference"),
        pytest.param(lambda: in_onnx(False), id="onnx by tracing"),
        pytest.param(exported, marks=pytest.mark.slow),
        pytest.param(lambda: in_onnx(True), id="onnx", marks=pytest.mark.slow),
    ],
)
def test_a_graph_is_the_same_as_without(record):
    enable()
    operators, results = record()
    disable()
    expected_operators, expected = record()
    assert operators == expected_operators
    torch.testing.assert_close(results, expected)


@pytest.mark.slow
@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
def test_inductor_fuses_the_pads(context):
    from torch._inductor.utils import run_and_get_code

    def function(x):
        return F.pad(F.pad(x.sin(), (1, 2, 0, 1), "reflect"), (1, 1)).cos()

    expected = function(IMAGE)
    enable()
    with context():
        result, (code,) = run_and_get_code(torch.compile(function), IMAGE)
    torch.testing.assert_close(result, expected)
    assert "= torch.ops." not in code.replace("= torch.ops.aten\n", "").split("def call")[1]


@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
def test_a_pad_that_pytorch_refuses_is_compiled_too(context):
    def function(x, pad=F.pad):
        return pad(x, (7, 0), "reflect").sin()

    enable()
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True, dynamic=True)
    with context():
        for size in (3, 4, 12, 5):
            rows = torch.rand(2, size)
            assert torch.equal(compiled(rows), function(rows, ndpad.torch.pad))


def test_dynamo_leaves_the_kernels_alone():
    @torch.compiler.disable(recursive=False)
    def skipped(x):
        with reroute():
            return torch._C._nn.pad(torch._C._nn.pad(x, (7, 0), "reflect"), (1, 0))

    graphs = []
    compiled = torch.compile(lambda x: skipped(x), backend=lambda x, _: graphs.append(x) or x)
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert compiled(torch.ones(1, 3, requires_grad=True)).tolist() == [[0] + [1] * 10]
    assert graphs == []


def test_reroute_inside_a_compiled_function():
    def function(x):
        with reroute():
            return F.pad(x, (1, 0), "reflect")

    compiled = torch.compile(function, backend="aot_eager")
    assert compiled(torch.tensor([[1.0, 2]])).tolist() == [[2, 1, 2]]
    with pytest.raises(RuntimeError):
        F.pad(torch.ones(1, 2), (5, 0), "reflect")
