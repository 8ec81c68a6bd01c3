"""convert changes the boundary of each operation, and only on the named axes."""

import copy
import random

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.jit._script import script  # PyTorch 2.16 has no public name for it.

import ndpad.torch
from ndpad.torch import boundaries, convert

COPYING = ["wrap", "reflect", "symmetric", "edge", "constant"]
SIZE = 12  # A multiple of each stride.


class Calls(nn.Module):
    """Calls a layer's ``forward``, so that convert sees only the functions that this calls."""

    def __init__(self, function):
        super().__init__()
        self.function = [function]

    def forward(self, x):
        return self.function[0](x)


def random_layer(kind, rank, rng):
    def each(*choices):
        return tuple(rng.choice(choices) for _ in range(rank))

    def coin():
        return rng.random() < 0.5

    kernel, stride, dilation = each(1, 2, 3, 5), each(1, 2, 3), each(1, 2)
    half = tuple(rng.randint(0, size // 2) for size in kernel)
    make = getattr(nn, f"{kind}{rank}d", None)
    if kind == "Conv":
        stride, padding = (1, "same") if coin() else (stride, each(0, 1, 3))
        own = rng.choice(["zeros", "zeros", "replicate"])
        return make(2, 2, kernel, stride, padding, dilation, 1 + coin(), coin(), own)
    if kind == "ConvTranspose":
        extra = tuple(rng.randrange(step) for step in stride)
        return make(2, 2, kernel, stride, each(0, 1, 2), extra, 1 + coin(), coin(), dilation)
    if kind == "MaxPool":
        return make(kernel, stride, half, dilation, ceil_mode=coin())
    if kind == "AvgPool":
        return make(kernel, stride, half, coin(), coin())
    if kind == "LPPool":
        return make(2, rng.choice([3, 5]), stride, True)
    if kind == "Upsample":
        mode = rng.choice([["linear"], ["bilinear", "bicubic"], ["trilinear"]][rank - 1])
        return nn.Upsample(None, each(1.0, 2.0, 3.0, 0.5), mode)
    widths = each(0, 1, 3) + each(0, 2, -1)
    return make(widths, 2.5) if kind == "ConstantPad" else make(widths)


def reference(layer, x, modes):
    """The middle of the plain layer's result for an input that is three times as long."""
    result = layer(ndpad.pad(x, dict.fromkeys(modes, SIZE), modes))
    plain = layer(x).shape
    for axis in modes:
        result = result.narrow(axis, (result.shape[axis] - plain[axis]) // 2, plain[axis])
    return result


def assert_same_with_gradients(actual, expected, x):
    torch.testing.assert_close(actual, expected)
    grad = torch.randn_like(actual)
    grads = [torch.autograd.grad(y, x, grad, retain_graph=True) for y in (actual, expected)]
    torch.testing.assert_close(*grads)


KINDS = ["Conv", "ConvTranspose", "MaxPool", "AvgPool", "LPPool", "Upsample"]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("kind", [*KINDS, "ConstantPad", "ReflectionPad"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_each_operation_gives_the_middle_of_a_longer_input(kind, rank):
    rng = random.Random(f"{kind}{rank}")
    torch.manual_seed(0)
    for case in range(30 // rank**2):
        layer = random_layer(kind, rank, rng).double()
        axes = rng.sample(range(-rank, 0), rng.randint(1, min(rank, 2)))
        modes = {axis: rng.choice(COPYING[: 4 if "Pad" in kind else 5]) for axis in axes}
        batch = [] if kind != "Upsample" and "Pad" not in kind and rng.random() < 0.3 else [1]
        x = (torch.rand(*batch, 2, *[SIZE] * rank).double() + 1).requires_grad_()
        converted = convert(copy.deepcopy(layer), modes)
        models = [converted, convert(Calls(layer.forward), modes)]
        if kind == "Conv" and layer.padding_mode != "zeros":
            x = x if batch else x[None]  # Nothing tells its F.pad that there is no batch.
        expected = reference(layer, x, modes)
        for model in models + [script(converted) for _ in range(case == 0)]:
            assert_same_with_gradients(model(x), expected, x)


def wrapped(function, mode="wrap"):
    return convert(Calls(function), mode)


IMAGE = torch.rand(1, 2, SIZE, SIZE, generator=torch.Generator().manual_seed(0))
WEIGHT = torch.rand(2, 2, 3, 3, generator=torch.Generator().manual_seed(1))
BOTH = {-1: "wrap", -2: "wrap"}


def twice(x):
    return [2 * size for size in x.shape[2:]]


CALLS = [
    lambda x: torch.conv2d(input=x, weight=WEIGHT, padding=[1]),
    lambda x: F.conv2d(F.pad(x, (0, 1, 0, 1)), WEIGHT, stride=2),
    lambda x: F.conv2d(F.pad(x, [1] * 4, "replicate"), WEIGHT),
    lambda x: F.lp_pool2d(x, 2, 3, 2, ceil_mode=True),
    lambda x: F.conv2d(torch.constant_pad_nd(x, [1] * 4), WEIGHT),
    lambda x: F.conv2d(ndpad.torch.pad(x, [1] * 4, "symmetric"), WEIGHT),
    lambda x: F.max_pool2d(F.pad(x, (0, 1, 0, 1), value=-torch.inf), 3, 2),
    lambda x: torch.max_pool2d(x, 3, [], 1),
    lambda x: F.avg_pool2d(x, 3, 2, 1, divisor_override=4),
    lambda x: F.interpolate(x, twice(x), mode="bicubic", antialias=True),
    lambda x: F.interpolate(x, scale_factor=0.25, mode="bilinear", antialias=True),
    lambda x: F.interpolate(x, None, 2, "bilinear", recompute_scale_factor=True),
    lambda x: F.interpolate(x, scale_factor=1.5),
    lambda x: F.unfold(x, 3, padding=1).view(1, -1, *x.shape[2:]),
    lambda x: F.pad(x, (0, 0, 0, 0, 1, 1)),
    lambda x: F.local_response_norm(x, 2),
]


@pytest.mark.parametrize("function", CALLS)
def test_calls_as_models_write_them(function):
    x = IMAGE.clone().requires_grad_()
    assert_same_with_gradients(wrapped(function)(x), reference(function, x, BOTH), x)


@pytest.mark.slow
def test_the_compiler_shows_each_call_too():
    model = wrapped(lambda x: [function(x) for function in CALLS])
    torch.testing.assert_close(
        torch.compile(model, backend="eager", fullgraph=True)(IMAGE), model(IMAGE)
    )


def test_the_frames_of_a_spectrogram():
    def spectrum(x):
        return torch.stft(x, 8, 4, window=torch.ones(8), return_complex=True)

    torch.testing.assert_close(
        wrapped(spectrum)(IMAGE[0, 0]), reference(spectrum, IMAGE[0, 0], {-1: "wrap"})
    )


@pytest.mark.parametrize("mode", ["wrap", "reflect", {-1: "edge"}], ids=str)
def test_the_indices_of_a_maximum_are_those_of_the_input(mode):
    pool = convert(nn.MaxPool2d(3, 2, 1, return_indices=True, ceil_mode=True), mode)
    values, indices = pool(IMAGE)
    assert torch.equal(values, convert(nn.MaxPool2d(3, 2, 1, ceil_mode=True), mode)(IMAGE))
    assert torch.equal(IMAGE.flatten(2).gather(2, indices.flatten(2)), values.flatten(2))


def test_an_output_size():
    layer = nn.ConvTranspose2d(2, 2, 3, 2, 1)
    expected = reference(lambda x: layer(x, twice(x)), IMAGE, BOTH)
    convert(layer, "wrap")
    for each in layer, script(layer):
        torch.testing.assert_close(each(IMAGE, output_size=twice(IMAGE)), expected)


def test_zeros_is_pytorchs_own_border():
    for layer in nn.MaxPool2d(3, 1, 1), nn.Upsample(None, 2, "bilinear"), nn.ConstantPad2d(1, 7):
        expected = reference(layer, -IMAGE, {-1: "wrap"})
        torch.testing.assert_close(convert(layer, {-1: "wrap", -2: "zeros"})(-IMAGE), expected)
    assert torch.equal(convert(nn.ReflectionPad2d(1), "zeros")(IMAGE), F.pad(IMAGE, [1] * 4))


def test_a_mode_for_each_side_and_a_second_conversion():
    pad = convert(nn.ConstantPad2d(1, 7), {3: ("wrap", "zeros")})
    columns = {-1: ("wrap", "constant")}
    for rows in "constant", "edge":
        expected = ndpad.pad(IMAGE, {-2: 1, -1: 1}, columns | {-2: rows}, constant_values=7)
        assert torch.equal(pad(IMAGE), expected)
        assert torch.equal(script(pad)(IMAGE), expected)
        convert(pad, {-2: "edge"})


def test_ndpads_general_layer():
    layer = convert(ndpad.torch.Pad({2: 1, -1: (2, 1)}, "mean", stat_length=2), {-1: "wrap"})
    rows = ndpad.pad(IMAGE, {2: 1}, "mean", stat_length=2)
    assert torch.equal(layer(IMAGE), ndpad.pad(rows, {-1: (2, 1)}, "wrap"))


@pytest.mark.parametrize(
    ("shape", "pad", "wrapped_axes"),
    [
        ((3, 4, 5), (1, 1, 1, 1), (1, 2)),
        ((1, 3, 4, 5), (1, 1, 1, 1, 1, 1), (2, 3)),
        ((1, 4, 5, 3), (0, 0, 1, 1, 1, 1), (1, 2)),
        ((1, 2, 3, 4, 5), (1, 1, 1, 1, 2, 0), (2, 3, 4)),
    ],
)
def test_which_axes_of_a_pad_are_spatial(shape, pad, wrapped_axes):
    model = convert(nn.Sequential(Calls(lambda x: F.pad(x, pad)), nn.MaxPool2d(1)), "wrap")
    x = torch.rand(shape)
    widths = {len(shape) - 1 - i // 2: pad[i : i + 2] for i in range(0, len(pad), 2)}
    modes = {axis: "wrap" if axis in wrapped_axes else "constant" for axis in widths}
    assert torch.equal(model[0](x), ndpad.pad(x, widths, modes))


@pytest.mark.parametrize(
    "x", [IMAGE.transpose(2, 3), IMAGE.contiguous(memory_format=torch.channels_last)]
)
def test_a_pad_keeps_its_strides(x):
    assert convert(nn.ZeroPad2d(1), "wrap")(x).stride() == F.pad(x, [1] * 4).stride()


class OwnGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return F.conv2d(x, WEIGHT, padding=1)


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda x: F.interpolate(x, 24, mode="bilinear", align_corners=True), "align_corners"),
        (lambda x: F.interpolate(x, 17, mode="bicubic"), "not whole"),
        (lambda x: F.grid_sample(x, x.permute(0, 2, 3, 1), align_corners=False), "grid_sample"),
        (lambda x: F.fold(x.flatten(2), (12, 11), (1, 2), padding=(0, 1)), "folds with padding"),
        (lambda x: F.max_pool2d(x, 3, 1, 1, return_indices=True)[0], "returns indices"),
        (OwnGradient.apply, "autograd.Function"),
    ],
)
def test_what_cannot_be_converted_is_an_error_when_it_runs(function, problem):
    model = convert(nn.Sequential(nn.ReLU(), nn.Sequential(Calls(function))), "mean")
    with pytest.raises(ValueError, match=rf"^convert: 1\.0 would keep a seam, since .*{problem}"):
        model(IMAGE.clone().requires_grad_())
    outer = convert(Calls(None).requires_grad_(False), "wrap")
    outer.inner = outer.function[0] = Calls(function)
    torch.testing.assert_close(convert(outer, "wrap", exclude=["inner"])(IMAGE), function(IMAGE))


@script
def scripted_pool(x):
    return F.avg_pool2d(x, [3, 3], [1, 1], [1, 1])


class CallsScript(nn.Module):
    def forward(self, x):
        return scripted_pool(x)


class CallsOperator(nn.Module):
    def forward(self, x):
        return torch.ops.aten.constant_pad_nd.default(x, [1, 1])


class Streams(nn.Module):
    def frames(self, x):
        yield F.pad(x, [1, 1])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nn.UpsamplingBilinear2d(scale_factor=2), "would keep a seam.*align_corners"),
        (lambda: nn.Upsample(None, 1.5, "bilinear"), "would keep a seam.*not whole"),
        (CallsScript, "would keep a seam.*avg_pool2d in TorchScript"),
        (CallsOperator, "would keep a seam.*constant_pad_nd"),
        (Streams, "would keep a seam.*generator frames"),
        (lambda: script(nn.ZeroPad2d(1)), "is TorchScript"),
        (lambda: nn.LazyConvTranspose2d(1, 3), "is lazy"),
    ],
)
def test_what_can_be_told_early_is_refused_before_any_change(make, message):
    model = nn.Sequential(nn.Conv2d(2, 2, 3, padding=1), make())
    with pytest.raises((TypeError, ValueError), match=f"^convert: 1 {message}"):
        convert(model, "wrap")
    assert model[0].padding_mode == "zeros"
    assert convert(model, "wrap", exclude=["1"])[0].padding_mode == "circular"


@pytest.mark.parametrize(
    ("mode", "exclude", "message"),
    [
        ({0: "wrap", 1: "wrap"}, [], "axis 0 is the batch or the channels"),
        ({-3: "wrap"}, [], r"no layer of the model has a spatial axis in \[-3\]"),
        ({-1: "wrap", 3: "edge"}, [], "axes 3 and -1 are the same"),
        ({2: "wrap"}, [], "differ between layers"),
        ({9: "wrap"}, [], "axis 9"),
        ("wrap", ["head"], "exclude has 'head'"),
    ],
)
def test_bad_arguments(mode, exclude, message):
    with pytest.raises(ValueError, match=f"^convert: .*{message}"):
        convert(nn.Sequential(nn.Conv1d(1, 1, 1), nn.Conv2d(1, 1, 1)), mode, exclude=exclude)


def test_boundaries_lists_each_place():
    model = nn.Sequential(
        nn.Conv2d(2, 2, 3, padding=1),
        nn.BatchNorm2d(2),
        nn.Dropout(),
        nn.MaxPool2d(3, 2, ceil_mode=True),
        Calls(lambda x: F.conv2d(F.pad(x, (0, 0, 2, 0), "reflect"), WEIGHT[..., :1])),
        nn.ConvTranspose2d(2, 2, 4, 2, 1),
        nn.Upsample(None, 2, "bilinear"),
        nn.Upsample(30, None, "bilinear"),
    )
    ones = {-2: (1, 1), -1: (1, 1)}
    places = [
        ("0", "conv2d", ones, "constant", False),
        ("3", "max_pool2d", {-2: (0, 1), -1: (0, 1)}, "ignored", False),
        ("4", "pad", {-2: (2, 0)}, "reflect", False),
        ("5", "conv_transpose2d", ones, "constant", False),
        ("6", "interpolate", ones, "edge", False),
        ("7", "interpolate", ones, "edge", False),
    ]
    before = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    assert boundaries(model, IMAGE) == places
    torch.testing.assert_close((model.state_dict(), torch.get_rng_state()), before)
    for i in 0, 1, 3, 4:
        places[i] = (*places[i][:3], {-2: places[i][3], -1: "wrap"}, True)
    assert boundaries(convert(model, {-1: "wrap"}), IMAGE) == places


def test_boundaries_of_a_model_that_kept_its_modes():
    conv = nn.Conv2d(2, 2, 3, padding=1, padding_mode="circular")
    found = boundaries(convert(nn.Sequential(nn.ReflectionPad2d(1), conv)), input=IMAGE)
    assert [(each.mode, each.converted) for each in found] == [("reflect", True), ("wrap", True)]
