"""What would be silent: a plane that is no whole period, a missed pad, a pad that is no border."""

import copy
import warnings

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import ndpad.torch
from ndpad.torch import boundaries, convert, revert

IMAGE = torch.rand(1, 2, 8, 8, generator=torch.Generator().manual_seed(0))
WEIGHT = torch.rand(2, 2, 3, 3, generator=torch.Generator().manual_seed(1))


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def conv(kernel=3, stride=1, padding=1):
    return nn.Conv2d(2, 2, kernel, stride, padding)


def middle(model, x):
    return model(x.tile(5, 5)).chunk(5, -1)[2].chunk(5, -2)[2]


@pytest.mark.parametrize(
    ("before", "cells"),
    [
        ([nn.ReflectionPad2d(1), nn.ReLU()], 10),
        ([ndpad.torch.Pad({-2: 1}, "mean")], 10),
        ([Calls(lambda x: torch.constant_pad_nd(x, (0, 1, 0, 1)) * 2)], 9),
        ([nn.ZeroPad2d(1), Calls(lambda x: x.permute(0, 2, 3, 1).sin().permute(0, 3, 1, 2))], 10),
        ([nn.ZeroPad2d(1), Calls(lambda x: torch.cat([x[:, 1:], x[:, :1]], 1))], 10),
        ([conv(), conv(padding=0), nn.BatchNorm2d(2)], 6),
        ([conv(), nn.MaxPool2d(3, 2), nn.Upsample(None, 2)], 6),
        ([nn.ConvTranspose2d(2, 2, 3, 2)], 17),
    ],
)
@pytest.mark.parametrize("last", [conv(), nn.AvgPool2d(3, 1, 1), nn.ZeroPad2d(1)], ids=str)
def test_wrapping_part_of_a_period_is_an_error(before, cells, last):
    model, name = convert(copy.deepcopy(nn.Sequential(*before, last)), "wrap"), str(len(before))
    with pytest.raises(ValueError, match=rf"^convert: {name} would keep a seam.* {cells} cells"):
        model(IMAGE)
    assert [each.module for each in boundaries(model, IMAGE) if not each.converted] == [name]
    shape = convert(revert(model), "wrap", exclude=[name])(IMAGE).shape
    assert convert(model, "edge")(IMAGE).shape == shape


@pytest.mark.parametrize(
    "layers",
    [
        [nn.ZeroPad2d(2), conv(padding=0), nn.ReLU(), conv(padding=0)],
        [nn.ZeroPad2d((1, 1, 0, 0)), nn.ZeroPad2d((0, 0, 1, 1)), conv(padding=0)],
        [nn.ZeroPad2d((0, 1, 0, 1)), conv(3, 2, 0)],
        [nn.ZeroPad2d(2), nn.MaxPool2d(2, ceil_mode=True), conv(padding=0)],
        [conv(), Calls(lambda x: ndpad.pad(x, {2: 1, 3: 1}, "wrap")), conv(padding=0)],
        [nn.ConvTranspose2d(2, 2, 4, 2), Calls(lambda x: x[..., 1:-1, 1:-1])],
        [conv(3, 2), conv(3, 2), conv(3, 2), nn.Upsample(None, 2, "bilinear")],
    ],
)
def test_a_plane_that_is_whole_again_is_wrapped(layers):
    model = nn.Sequential(*copy.deepcopy(layers), conv())
    expected = middle(model, IMAGE)
    with warnings.catch_warnings(action="error"):
        torch.testing.assert_close(convert(model, "wrap")(IMAGE), expected)


def test_a_size_that_a_stride_does_not_divide():
    model = nn.Sequential(conv(3, 2), nn.ReLU(), conv())
    theirs = copy.deepcopy(model)
    theirs[0].padding_mode = theirs[2].padding_mode = "circular"
    with pytest.warns(UserWarning, match="^convert: 2 leaves a seam.*axis -1.*stride divides"):
        result = convert(model, "wrap")(IMAGE[..., :7])
    torch.testing.assert_close(result, theirs(IMAGE[..., :7]))


def test_shifted_windows_are_refused():
    block = Calls(torch.sin)
    block.window_size, block.shift_size = (4, 4), (2, 2)
    with pytest.raises(ValueError, match=r"^convert: 0 would keep a seam.*masks"):
        convert(nn.Sequential(block), "wrap")


def spread_and_blur(x):
    """As the upsampling of StyleGAN does."""
    spread = F.pad(x[:, :, :, None, :, None], (0, 1, 0, 0, 0, 1)).flatten(4).flatten(2, 3)
    return F.conv2d(F.pad(spread, [1] * 4), WEIGHT)


def test_zeros_between_cells_are_no_boundary():
    model = convert(Calls(spread_and_blur), "wrap")
    for each in model, torch.compile(model, backend="eager", fullgraph=True):
        torch.testing.assert_close(each(IMAGE), middle(spread_and_blur, IMAGE))


class Branches(nn.Module):
    def widened(self, kernel):
        return F.pad(kernel, [1] * 4)

    def fuse(self):
        return WEIGHT + self.widened(WEIGHT[..., :1, :1])

    def forward(self, x):
        return F.conv2d(x, self.fuse(), padding=1)


@pytest.mark.parametrize("mode", ["wrap", "edge"])
def test_a_kernel_gets_no_boundary(mode):
    model = convert(Branches(), mode)
    with pytest.raises(ValueError, match=r"wrong weights, since fuse\(\) pads without an input"):
        model.fuse()
    with pytest.raises(ValueError, match="wrong weights, since it pads the kernel"):
        model(IMAGE)
    assert torch.equal(convert(model, "zeros")(IMAGE), Branches()(IMAGE))


def convolved(x):
    return F.conv2d(x, WEIGHT, padding=1)


@pytest.mark.parametrize(
    ("function", "compiles"),
    [
        (lambda x: checkpoint(convolved, x, use_reentrant=False), True),
        (lambda x: torch.cond(x.sum() > 0, convolved, torch.sin, (x,)), False),
    ],
)
def test_functions_that_the_compiler_traces_apart(function, compiles):
    model = convert(Calls(function), "wrap")
    model = torch.compile(model, backend="eager", fullgraph=True) if compiles else model
    torch.testing.assert_close(model(IMAGE), middle(convolved, IMAGE))


def deep(x):
    for _ in range(400):
        x = F.avg_pool1d(x, 3, 1, 1) + x / 1000
    return x


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_long_checkpoint_while_ndpad_is_enabled(reentrant):
    x = IMAGE[0, :, 0].clone().requires_grad_()
    model = convert(Calls(lambda x: checkpoint(deep, x, use_reentrant=reentrant)), "wrap")
    with ndpad.torch.reroute():
        model(x).sum().backward()
    torch.testing.assert_close(x.grad, torch.full_like(x, 1.001**400), atol=1e-3, rtol=0)


def test_an_input_that_is_changed_in_place():
    layer, x = convert(conv(), "wrap"), IMAGE.clone()
    x += layer(x)
    with pytest.raises(RuntimeError, match=r"Write x = x \+ conv\(x\)"):
        x.sum().backward()
