"""The layers, convert and reroute."""

import copy
import pickle
import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import ndpad.torch

KINDS = ["Constant", "Zero", "Reflection", "Replication", "Circular"]


class Operators(TorchDispatchMode):
    """Records the operators that run."""

    def __enter__(self):
        self.names = []
        return super().__enter__()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.names.append(func.name())
        return func(*args, **(kwargs or {}))


def pads_in(model, tensor):
    with Operators() as ran:
        model(tensor)
    return [name for name in ran.names if "pad" in name]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_layers(kind, rank):
    name, tensor = f"{kind}Pad{rank}d", torch.randn(2, 3, *[4] * rank)
    for padding in (2, (1, 0, 2, -1, 0, 3)[: 2 * rank]):
        arguments = (padding, 2.5) if kind == "Constant" else (padding,)
        ours, theirs = getattr(ndpad.torch, name)(*arguments), getattr(nn, name)(*arguments)
        assert torch.equal(ours(tensor), theirs(tensor))
        assert repr(ours) == repr(theirs)
        assert type(ndpad.torch.convert(theirs)) is type(ours)
        assert pads_in(theirs, tensor) == ["ndpad::pad"]


def test_the_general_layer():
    row = torch.tensor([[1.0, 2, 6]])
    assert ndpad.torch.Pad((1, 0), value=7)(row).tolist() == [[7, 1, 2, 6]]
    assert ndpad.torch.Pad([-1, 2], "circular")(row).tolist() == [[2, 6, 2, 6]]
    assert ndpad.torch.Pad((0, 1, 1, 0), "mean", stat_length=2)(row).tolist() == [[1, 2, 6, 4]] * 2
    layer = ndpad.torch.Pad({-1: 1}, {-1: ("wrap", "constant")}, 7)
    assert layer(row).tolist() == [[6, 1, 2, 6, 7]]
    assert repr(layer) == "Pad({-1: 1}, mode={-1: ('wrap', 'constant')}, value=7)"
    for padding in (2, (1, 2, 3), ((1, 1), (2, 2))):
        with pytest.raises(ValueError, match="must be a dict by axis"):
            ndpad.torch.Pad(padding)


class Scaled(nn.Conv2d):
    def forward(self, input):
        return self._conv_forward(input, 2 * self.weight, self.bias)


def build():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.ReflectionPad2d(1),
        nn.Conv2d(4, 4, 3, padding=(1, 2), padding_mode="circular", stride=2, groups=2),
        nn.Conv2d(4, 4, (2, 4), padding="same", padding_mode="replicate", dilation=(3, 1)),
        Scaled(4, 4, 3, padding=1, padding_mode="reflect"),
        nn.Conv2d(4, 4, 3, padding=1),
        nn.Conv2d(4, 4, 1),
    )


def test_convert_keeps_outputs_gradients_and_state():
    original, model = build(), build()
    assert ndpad.torch.convert(model) is model
    assert list(model.state_dict()) == list(original.state_dict())
    for each in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        for tensor in (torch.randn(2, 4, 9, 8), torch.randn(4, 9, 8)):
            assert pads_in(each, tensor) == ["ndpad::pad"] * 4
            results = [net(tensor) for net in (each, original)]
            torch.testing.assert_close(*results)
            grads = [
                torch.autograd.grad(result.square().sum(), net.parameters())
                for result, net in zip(results, (each, original), strict=True)
            ]
            torch.testing.assert_close(*grads)


def test_a_copy_of_a_converted_subclass_stands_alone():
    model = ndpad.torch.convert(Scaled(1, 1, 3, padding=1, padding_mode="reflect"))
    other = copy.deepcopy(model)
    model.stride = (2, 2)
    assert other(torch.ones(1, 4, 4)).shape == (1, 4, 4)


def test_attributes_that_were_changed_after_construction():
    conv = nn.Conv2d(1, 1, 3)
    conv.padding = conv.dilation = (2, 2)
    tensor = torch.randn(1, 8, 8)
    expected = F.conv2d(F.pad(tensor, (2,) * 4, "circular"), conv.weight, conv.bias, dilation=2)
    torch.testing.assert_close(ndpad.torch.convert(conv, "wrap")(tensor), expected)


def test_a_patched_convolution_is_left_alone():
    conv = nn.Conv1d(1, 1, 3, padding=1, padding_mode="reflect")
    conv._conv_forward = F.conv1d
    assert ndpad.torch.convert(conv)(torch.ones(1, 5)).shape == (1, 3)
    with pytest.raises(TypeError, match="pads by code of its own"):
        ndpad.torch.convert(conv, "wrap")


def test_a_converted_model_is_freed_without_the_collector():
    model = ndpad.torch.convert(build())
    conv = weakref.ref(model[1])
    del model
    assert conv() is None


def test_a_converted_model_traces():
    model = ndpad.torch.convert(build().append(ndpad.torch.Pad({-1: 1}, "mean")))
    tensor = torch.randn(2, 4, 9, 8)
    assert torch.equal(torch.fx.symbolic_trace(model)(tensor), model(tensor))


def test_parametrised_and_lazy_convolutions():
    normed = nn.utils.parametrizations.weight_norm(nn.Conv1d(2, 2, 3, padding=1))
    model = ndpad.torch.convert(nn.Sequential(normed, nn.LazyConv1d(2, 3, padding=1)), "wrap")
    tensor = torch.randn(1, 2, 8)
    result = model(tensor)
    torch.testing.assert_close(model(tensor.roll(3, -1)), result.roll(3, -1))
    nn.utils.parametrize.remove_parametrizations(normed, "weight")
    torch.testing.assert_close(model(tensor), result)


def test_a_mode_for_each_axis():
    model = ndpad.torch.convert(build()[2:], {-1: "wrap", -2: "zeros", -3: "edge"})
    tensor = torch.randn(1, 4, 6, 7)
    torch.testing.assert_close(model(tensor.roll(3, -1)), model(tensor).roll(3, -1))
    conv = model[2]
    padded = F.pad(F.pad(tensor, (1, 1, 0, 0), "circular"), (0, 0, 1, 1))
    torch.testing.assert_close(conv(tensor), F.conv2d(padded, conv.weight, conv.bias))
    assert pads_in(ndpad.torch.convert(conv), tensor) == ["ndpad::pad"]
    assert pads_in(ndpad.torch.convert(conv, "zeros"), tensor) == []


@pytest.mark.parametrize("rank", [2, 3])
def test_channels_last_is_kept(rank):
    layout = torch.channels_last if rank == 2 else torch.channels_last_3d
    conv = getattr(nn, f"Conv{rank}d")(4, 4, 3, padding=1, padding_mode="circular")
    tensor = torch.randn(2, 4, *[5] * rank).to(memory_format=layout)
    assert ndpad.torch.convert(conv)(tensor).is_contiguous(memory_format=layout)


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("mirror", "unknown mode 'mirror'"),
        (("wrap", "zeros"), "a dict by axis"),
        ("empty", "undefined values"),
    ],
)
def test_a_refused_conversion_changes_nothing(mode, message):
    model = nn.Sequential(nn.Conv1d(1, 1, 3, padding=1), nn.Conv2d(1, 1, 3, padding=1))
    with pytest.raises(ValueError, match=message):
        ndpad.torch.convert(model, mode)
    assert pads_in(model[0], torch.ones(1, 4)) == []


def test_reroute():
    def function(x):
        return F.pad(x, (1, 1), mode="reflect")

    tensor = torch.randn(1, 3)
    with ndpad.torch.reroute():
        assert pads_in(function, tensor) == ["ndpad::pad"]
        result = function(tensor)
        compiled = torch.compile(function, backend="aot_eager", fullgraph=True)(tensor)
    assert pads_in(function, tensor) == ["aten::reflection_pad1d"]
    assert torch.equal(result, function(tensor))
    assert torch.equal(result, compiled)


def test_convert_refuses_a_pole_before_it_changes_the_model():
    model = nn.Conv2d(1, 1, 3, padding=1)
    with pytest.raises(ValueError, match=r"^convert: .* lon_axis"):
        ndpad.torch.convert(model, {-2: "pole", -1: "wrap"})
    assert model(torch.ones(1, 1, 4, 4)).shape == (1, 1, 4, 4)
