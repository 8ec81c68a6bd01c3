"""Public models, small and with random weights, are seamless once they are converted."""

import copy
import pickle

import pytest
import torch
from torch import nn

from bench import networks
from ndpad.torch import boundaries, convert, revert

pytestmark = pytest.mark.slow

PLANE = {-1: "wrap", -2: "wrap"}
# The builder, the shape of an input, and the part of the model that gives a plane.
CASES = {
    "ResNet-18": (networks.resnet18, (2, 3, 64, 32), lambda m, x: m.forward_features(x)),
    "EfficientNet": (networks.efficientnet, (2, 3, 64, 32), lambda m, x: m.forward_features(x)),
    "VAE encoder": (networks.autoencoder, (1, 3, 16, 24), lambda m, x: m.encode(x)[0].mean),
    "VAE decoder": (networks.autoencoder, (1, 4, 4, 6), lambda m, x: m.decode(x).sample),
    "Wan VAE": (networks.video_autoencoder, (1, 3, 5, 16, 8), lambda m, x: m(x).sample),
    "U-Net": (networks.unet, (1, 3, 16, 24), lambda m, x: m(x)),
}


def build(name):
    torch.manual_seed(0)
    builder, shape, run = CASES[name]
    model = builder()[0].double()
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):  # Some start at zero, which would hide a branch.
            nn.init.uniform_(module.weight, 0.5, 1)
    return model, torch.rand(shape, dtype=torch.double), run


def with_gradient(function, x):
    x = x.clone().requires_grad_()
    result = function(x)
    return result, torch.autograd.grad(result.sin().sum(), x)[0]


def in_the_middle(function, tiles):
    def middle(x):
        result = function(x.tile(tiles, tiles))
        return result.chunk(tiles, -1)[tiles // 2].chunk(tiles, -2)[tiles // 2]

    return middle


def assert_equal(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-5 * theirs.abs().max().item())


@pytest.mark.parametrize("name", CASES)
def test_a_tiled_input_gives_the_same_middle(name):
    """Norms and attention read the whole plane, so the tiled input needs the boundary too."""
    model, x, run = build(name)
    seamed = run(model, x)
    converted = convert(copy.deepcopy(model), PLANE)
    actual = with_gradient(lambda x: run(converted, x), x)
    assert_equal(actual, with_gradient(in_the_middle(lambda x: run(converted, x), 3), x))
    assert (actual[0] - seamed).abs().max() > 0.01 * seamed.abs().max()
    assert_equal([run(pickle.loads(pickle.dumps(converted)), x)], actual[:1])
    assert torch.equal(run(revert(converted), x), seamed)
    assert b"ndpad" not in pickle.dumps(converted)


@pytest.mark.parametrize(("name", "tiles"), [("ResNet-18", 15), ("U-Net", 5)])
def test_the_plain_model_gives_it_too_far_from_its_edges(name, tiles):
    model, x, run = build(name)
    x = x[:1, :, :32, :32]
    expected = with_gradient(in_the_middle(lambda x: run(model.eval(), x), tiles), x)
    assert_equal(with_gradient(lambda x: run(convert(model, "wrap"), x), x), expected)


def test_the_filters_of_stylegan():
    """They pad to put zeros between cells, and pad a plane that is longer than its period."""
    from diffusers.models.upsampling import FirUpsample2D

    layer, x = FirUpsample2D(3), torch.rand(1, 3, 8, 8)
    expected = with_gradient(in_the_middle(layer, 3), x)
    assert_equal(with_gradient(convert(layer, "wrap"), x), expected)
    with pytest.raises(ValueError, match="would keep a seam, since it wraps 17 cells"):
        convert(FirUpsample2D(3, use_conv=True), "wrap")(x)


def test_time_stays_causal():
    model, x, _ = build("Wan VAE")
    found = boundaries(convert(model, PLANE), x)
    assert any(each.mode == {-3: "constant", -2: "wrap", -1: "wrap"} for each in found)
    assert all(each.converted == bool(each.widths.keys() & PLANE) for each in found)
    first, whole = (model.encode(each)[0].mean[:, :, :1] for each in (x[:, :, :1], x))
    torch.testing.assert_close(first, whole)


def test_the_librarys_own_checkpoints_and_files(tmp_path):
    model, x, run = build("VAE decoder")
    expected = with_gradient(lambda x: run(convert(model, "wrap"), x), x)
    model.enable_gradient_checkpointing()
    assert_equal(with_gradient(lambda x: run(model, x), x), expected)
    model.save_pretrained(tmp_path)
    assert '"_class_name": "AutoencoderKL"' in (tmp_path / "config.json").read_text()
