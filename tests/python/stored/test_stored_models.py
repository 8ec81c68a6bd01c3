"""Layers and converted models that were pickled in format 1."""

import copy
import pickle
from pathlib import Path

import pytest
import torch
from torch.jit._script import script  # PyTorch 2.16 has no public name for it.

import ndpad.torch

STORED = Path(__file__).parent / "v1"


def load(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(("file", "count"), [("layers", 18), ("models", 16), ("traced", 1)])
def test_values_are_the_same(file, count):
    stored = load(file)
    assert len(stored) == count
    for name, (module, input, output) in stored.items():
        for each in module, copy.deepcopy(module), pickle.loads(pickle.dumps(module)):
            assert torch.equal(each(input), output), name


def test_layers_keep_their_classes():
    for name, (layer, _, _) in load("layers").items():
        assert type(layer) is getattr(ndpad.torch, name.split()[0])


@pytest.mark.parametrize("file", ["layers", "models"])
def test_they_can_be_scripted(file):
    for name, (module, input, output) in load(file).items():
        assert torch.equal(script(module)(input), output), name


@pytest.mark.parametrize(
    ("name", "padding_mode"),
    [
        ("own mode 1d", "reflect"),
        ("wrap 3d", "circular"),
        ("by axis 2d", "constant symmetric wrap wrap"),
        ("maximum", "maximum"),
        ("zeros", "zeros"),
        ("widened", "replicate"),
    ],
)
def test_the_mode_moves_to_padding_mode(name, padding_mode):
    conv, input, _ = load("models")[name]
    assert conv.padding_mode == padding_mode
    assert not hasattr(conv, "padding_rules")
    conv.padding_mode = "circular"
    plain = type(conv)(1, 1, 3, padding=conv.padding, padding_mode="circular")
    plain.load_state_dict(conv.state_dict())
    assert torch.equal(conv(input), plain(input))
