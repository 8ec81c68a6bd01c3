"""A model that pads in code of its own keeps its boundary however it is run, copied or compiled."""

import copy
import gc
import inspect
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.ao import quantization
from torch.jit._script import script  # PyTorch 2.16 has no public name for it.
from torch.jit._trace import trace
from torch.nn.utils import parametrizations, parametrize
from torch.utils.checkpoint import checkpoint

import ndpad.torch
from ndpad.torch import convert, revert

IMAGE = torch.rand(2, 2, 8, 8, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True, scope="module")
def _forget_graphs():
    """In PyTorch 2.6, all Sequentials share one limit on their graphs."""
    torch.compiler.reset()
    yield
    torch.compiler.reset()


class Same(nn.Conv2d):
    def forward(self, x):
        return F.conv2d(F.pad(x, (0, 1, 0, 1)), self.weight, self.bias, 2)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first = nn.Conv2d(2, 2, 3, padding=1, padding_mode="reflect")
        self.down = Same(2, 2, 3)
        self.pool = nn.Sequential(nn.ZeroPad2d(1), nn.AvgPool2d(3, 1), nn.MaxPool2d(3, 1, 1))
        self.up = nn.ConvTranspose2d(2, 2, 4, 2, 1)
        self.weight = nn.Parameter(torch.randn(2, 2, 3, 3))

    def decode(self, z):
        return F.interpolate(self.up(z), scale_factor=2.0, mode="bilinear")

    def forward(self, x):
        z = self.pool(self.down(F.conv2d(self.first(x), self.weight, padding=1).sin()))
        return F.avg_pool2d(self.decode(z), 3, 2, 1)


def middle(function, x):
    result = function(x.tile(7, 7))
    return result.chunk(7, -1)[3].chunk(7, -2)[3]


EXPECTED = middle(Network(), IMAGE).detach()


def in_onnx_runtime(model):
    proto = torch.onnx.export(model.eval(), (IMAGE,), dynamo=True, verbose=False).model_proto
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    return lambda x: torch.from_numpy(session.run(None, {"x": x.numpy()})[0])


def pickled(model):
    return pickle.loads(pickle.dumps(model))


TOOLS = {
    "itself": lambda model: model,
    "forward": lambda model: model.forward,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": pickled,
    "thread": lambda model: lambda x: ThreadPoolExecutor(1).submit(model, x).result(),
    "vmap": lambda model: lambda x: torch.vmap(model)(x[:, None])[:, 0],
    "compile": partial(torch.compile, backend="aot_eager", fullgraph=True),
    "export": lambda model: torch.export.export(model, (IMAGE,)).module(),
    "strict export": lambda model: torch.export.export(model, (IMAGE,), strict=True).module(),
    "trace": lambda model: trace(model, IMAGE),
    "fx": lambda model: pickled(torch.fx.symbolic_trace(model)),
    "fx first": lambda model: convert(torch.fx.symbolic_trace(revert(model)), "wrap"),
    "onnx": in_onnx_runtime,
}


SLOW = {"strict export": pytest.mark.slow, "onnx": pytest.mark.slow}


@pytest.mark.parametrize("tool", [pytest.param(x, marks=SLOW.get(x, ())) for x in TOOLS])
def test_tools_keep_the_boundary(tool):
    torch.testing.assert_close(TOOLS[tool](convert(Network(), "wrap"))(IMAGE), EXPECTED)


def test_a_class_that_the_compiler_may_keep_whole():
    kind = torch.compiler.allow_in_graph(type("Whole", (Same,), {}))  # As diffusers' attention is.
    model = nn.Sequential(convert(kind(2, 2, 3), "wrap"))
    torch.testing.assert_close(TOOLS["compile"](model)(IMAGE), model(IMAGE))


def test_a_forward_that_was_compiled_in_its_class():
    kind = type("Compiled", (Same,), {"forward": TOOLS["compile"](Same.forward)})
    conv = kind(2, 2, 3)
    expected = middle(partial(Same.forward, conv), IMAGE)
    model = nn.Sequential(convert(conv, "wrap"))
    for each in model, TOOLS["compile"](model):
        torch.testing.assert_close(each(IMAGE), expected)


def test_methods_and_submodules_stand_alone():
    decoded = convert(Network(), "wrap").decode(IMAGE)
    torch.testing.assert_close(decoded, middle(Network().decode, IMAGE))
    down = convert(Network(), "wrap").down
    torch.testing.assert_close(down(IMAGE), middle(Network().down, IMAGE))


def test_nothing_else_changes():
    model, plain = convert(Network(), "wrap"), Network()
    assert isinstance(model, Network)
    assert repr(model.down) == repr(plain.down)
    assert inspect.signature(model.forward) == inspect.signature(plain.forward)
    with pytest.raises(RuntimeError):
        model(IMAGE[:, :1])
    assert not torch.overrides.has_torch_function((IMAGE,))
    assert not torch.allclose(plain(IMAGE), EXPECTED)
    gc.collect()
    model = weakref.ref(model)
    assert model() is None


def test_submodules_with_modes_of_their_own():
    model, plain = convert(Network(), "wrap", exclude=["pool"]), Network()
    convert(model.first, "zeros")
    plain.first.padding_mode = "zeros"
    convert(model.down, "edge")
    z = ndpad.pad(plain.first(IMAGE), {2: 1, 3: 1}, "wrap")
    z = ndpad.pad(F.conv2d(z, plain.weight).sin(), {2: (0, 1), 3: (0, 1)}, "edge")
    z = plain.pool(F.conv2d(z, plain.down.weight, plain.down.bias, 2))
    expected = middle(lambda z: F.avg_pool2d(plain.decode(z), 3, 2, 1), z)
    for each in model, torch.compile(model, backend="aot_eager", fullgraph=True):
        torch.testing.assert_close(each(IMAGE), expected)


class Checkpoints(nn.Module):
    def __init__(self, **options):
        super().__init__()
        self.network, self.options = Network(), options

    def forward(self, x):
        def closure(x):
            return F.conv2d(x.sin(), self.network.weight, padding=1).sin()

        run = partial(checkpoint, **self.options) if self.options else lambda f, x: f(x)
        x = run(lambda x: run(closure, closure(x)), run(self.network, x))
        return run(self.network.decode, x)


def gradients(model, run):
    x = IMAGE.double().requires_grad_()
    run(model.double(), x).square().sum().backward()
    return [x.grad, *(each.grad for each in model.parameters())]


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpoints_recompute_with_the_boundary(reentrant):
    model = convert(Checkpoints(use_reentrant=reentrant), "wrap")
    expected = gradients(Checkpoints(), middle)
    torch.testing.assert_close(gradients(model, nn.Module.__call__), expected)


class CheckpointsAndBreaks(Network):
    def forward(self, x):
        x = checkpoint(self.down, x, use_reentrant=False)
        if x.sum() < 1e9:
            x = F.avg_pool2d(x, 3, 1, 1)
        return self.decode(x)


def test_a_compiled_checkpoint_and_a_graph_break():
    model = convert(CheckpointsAndBreaks(), "wrap")
    actual = gradients(model, lambda model, x: torch.compile(model, backend="aot_eager")(x))
    torch.testing.assert_close(actual, gradients(CheckpointsAndBreaks(), middle))


def test_a_patched_forward():
    model = Network()
    model.kept = model.forward  # As hooks that move a model between devices do.
    model.forward = lambda x: model.kept(x)
    convert(model, "wrap")
    for each in model, model.kept:
        torch.testing.assert_close(each(IMAGE), EXPECTED)
    assert torch.equal(revert(model)(IMAGE), Network()(IMAGE))


@pytest.mark.parametrize("first", [False, True])
def test_parametrizations(first):
    model = Network()
    steps = [partial(convert, model, "wrap"), partial(parametrizations.weight_norm, model.down)]
    for step in steps[::-1] if first else steps:
        step()
    other = revert(copy.deepcopy(model))
    torch.testing.assert_close(other(IMAGE), Network()(IMAGE))
    parametrize.remove_parametrizations(model.down, "weight")
    torch.testing.assert_close(model(IMAGE), EXPECTED)


def test_a_class_does_not_hear_of_its_subclass():
    class Registered(nn.Module):
        def __init_subclass__(cls):
            raise AssertionError

        def forward(self, x):
            return F.pad(x, (1, 0))

    assert convert(Registered(), "wrap")(torch.tensor([1, 2])).tolist() == [2, 1, 2]


@pytest.mark.parametrize("modes", [[None], ["wrap"], [None, "zeros", {-1: "mean"}]], ids=str)
def test_revert_leaves_no_trace(modes):
    model, plain = Network(), Network()
    for mode in modes:
        model = pickled(convert(model, mode))
    assert revert(model) is model
    assert b"ndpad" not in pickle.dumps(model)
    assert repr(model) == repr(plain)
    for ours, theirs in zip(model.modules(), plain.modules(), strict=True):
        assert (type(ours), vars(ours).keys()) == (type(theirs), vars(theirs).keys())
    assert torch.equal(model(IMAGE), plain(IMAGE))


class OnlyLayersPad(Network):
    def decode(self, z):
        return F.interpolate(self.up(z), scale_factor=2.0)

    def forward(self, x):
        return self.decode(self.pool(F.max_pool2d(self.first(x), 2)))


def test_torchscript_keeps_the_boundary_or_refuses():
    model = convert(OnlyLayersPad(), "wrap")
    with pytest.raises(TypeError, match="would drop the mode of Same, which pads in code"):
        script(model)
    with pytest.raises(TypeError, match="would drop the mode of Inherits"):
        script(convert(type("Inherits", (nn.MaxPool2d,), {})(3, 1, 1), "wrap"))
    del model.down
    scripted = script(model)
    assert "ndpad::" not in str(scripted.inlined_graph)
    torch.testing.assert_close(scripted(IMAGE), middle(OnlyLayersPad(), IMAGE))


def test_quantized_pooling_keeps_the_boundary():
    pool = nn.Sequential(nn.MaxPool2d(3, 2, 1), nn.ReflectionPad2d(1))
    model = nn.Sequential(quantization.QuantStub(), pool, quantization.DeQuantStub())
    model.qconfig = quantization.default_qconfig
    prepared = quantization.prepare(convert(model, "wrap").eval())
    expected = prepared(IMAGE)
    torch.testing.assert_close(quantization.convert(prepared)(IMAGE), expected, atol=0.01, rtol=0)
