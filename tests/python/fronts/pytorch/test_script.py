"""torch.jit.script of ndpad's functions, layers and converted convolutions."""

import io
import itertools
import random

import numpy as np
import pytest
import torch
from torch import nn
from torch.jit._script import script  # PyTorch 2.16 has no public name for it.
from torch.jit._serialization import load, save

import ndpad.torch
from ndpad.torch import Pad, pad_sequence

KINDS = ["Constant", "Zero", "Reflection", "Replication", "Circular"]
MODES = ["constant", "reflect", "replicate", "circular", "symmetric"]


def saved_and_loaded(scripted):
    file = io.BytesIO()
    save(scripted, file)
    return load(io.BytesIO(file.getvalue()))


def assert_scripts(module, *tensors, needs_ndpad=False):
    loaded = saved_and_loaded(script(module))
    assert ("ndpad::" in str(loaded.inlined_graph)) == needs_ndpad
    for tensor in tensors:
        tensor.requires_grad_(tensor.is_floating_point())
        results = [each(tensor) for each in (loaded, module)]
        torch.testing.assert_close(*results, equal_nan=True)
        if tensor.requires_grad:
            grad = torch.randn_like(results[0])
            torch.testing.assert_close(*(torch.autograd.grad(y, tensor, grad) for y in results))


def padded(x: torch.Tensor, widths: list[int], mode: str):
    return ndpad.torch.pad(x, widths, mode)


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except (RuntimeError, torch.jit.Error):
        return "refused"
    return result.shape, result.dtype, result.tolist()


@pytest.mark.parametrize("mode", MODES)
def test_pad_on_every_short_line(mode):
    scripted = script(padded)
    for size, *widths in itertools.product(range(4), range(-4, 8), range(-4, 8)):
        call = (torch.arange(1.0, size + 1)[None], widths, mode)
        assert outcome(scripted, *call) == outcome(padded, *call), call


def test_pad_at_any_rank_and_dtype():
    scripted, rng = saved_and_loaded(script(padded)), random.Random(0)
    for _ in range(300):
        shape = [rng.randint(3, 4) for _ in range(rng.randint(1, 5))]
        low, high = rng.choice([(0, 1), (-1, 5)])
        widths = [rng.randint(low, high) for _ in range(2 * rng.randint(0, min(len(shape), 4)))]
        dtype = rng.choice([torch.float32, torch.bfloat16, torch.int16, torch.bool, torch.cfloat])
        tensor = torch.randint(9, shape).to(dtype)
        call = (tensor, widths, rng.choice(MODES))
        assert outcome(scripted, *call) == outcome(padded, *call), call


def test_fills_and_malformed_calls():
    @script
    def filled(x, mode: str):
        return ndpad.torch.pad(x, (1, 0), mode=mode, value=2.5)

    assert filled(torch.ones(1), "constant").tolist() == [2.5, 1]
    with pytest.raises(torch.jit.Error, match="doesn't take in value"):
        filled(torch.ones(2), "reflect")
    with pytest.raises(torch.jit.Error, match="Unrecognised padding mode mirror"):
        filled(torch.ones(2), "mirror")
    for widths in [1], [1, 1, 1, 1]:
        with pytest.raises(torch.jit.Error, match="must be pairs, for at most 1 axes"):
            script(padded)(torch.ones(2), widths, "reflect")


def test_pad_sequence():
    def batch(items: list[torch.Tensor]):
        return pad_sequence(items), pad_sequence(items, True, 7.0, padding_side="left")

    items = [torch.randn(length, 2) for length in (3, 1, 2)]
    torch.testing.assert_close(saved_and_loaded(script(batch))(items), batch(items))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_layers(kind, rank):
    name, value = f"{kind}Pad{rank}d", [2.5] * (kind == "Constant")
    tensors = [torch.randn(*[2] * others, *[4] * rank) for others in (0, 2, 3)]
    beyond_torch = (9, -1, -2, 3, 0, 5)[: 2 * rank]
    assert_scripts(getattr(ndpad.torch, name)(beyond_torch, *value), *tensors)
    assert_scripts(ndpad.torch.convert(nn.Sequential(getattr(nn, name)(2, *value))), *tensors)


@pytest.mark.parametrize(
    ("value", "dtype"), [(2**62 + 1, torch.int64), (3, torch.float32), (True, torch.bool)]
)
def test_a_layer_keeps_its_fill_exact(value, dtype):
    tensor = torch.zeros(2, dtype=dtype)
    assert_scripts(ndpad.torch.ConstantPad1d(1, value), tensor)
    assert_scripts(Pad((1, 1), value=value), tensor, needs_ndpad=value is True)


@pytest.mark.parametrize(
    ("layer", "needs_ndpad"),
    [
        (Pad((1, 2)), False),
        (Pad((1, 2), value=float("nan")), False),
        (Pad((5, -1, 0, 2), "symmetric"), False),
        (Pad((0, 1, 1, 0), "mean", stat_length=2), True),
        (Pad({-1: 2, 0: (1, -1)}, {-1: ("wrap", "constant"), 0: "edge"}, -float("inf")), True),
        (Pad({0: 1, 1: 1}, "pole", lon_axis=1), True),
    ],
)
def test_the_general_layer(layer, needs_ndpad):
    assert_scripts(layer, torch.randn(3, 4), torch.randn(3, 4).double(), needs_ndpad=needs_ndpad)


def test_the_general_layer_refuses_what_a_script_cannot_hold():
    with pytest.raises(TypeError, match="can be scripted only if"):
        script(Pad({0: 1}, "linear_ramp", end_values=np.float32(0.1)))


@pytest.mark.parametrize(
    ("mode", "needs_ndpad"),
    [
        (None, False),
        ("circular", False),
        ("symmetric", False),
        ({-1: ("wrap", "zeros"), -2: ("symmetric", "edge"), -3: "zeros"}, False),
        ("median", True),
        ({-1: "antisymmetric", -2: "zeros", -3: "linear_ramp"}, True),
    ],
)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolutions(mode, needs_ndpad, rank):
    kind = getattr(nn, f"Conv{rank}d")
    model = nn.Sequential(
        kind(2, 2, 3, padding=(5, 0, 1)[:rank], stride=2, groups=2, padding_mode="reflect"),
        kind(2, 1, 2, padding="same", dilation=3, bias=False, padding_mode="replicate"),
    )
    tensors = [torch.randn(*batch, 2, *[3] * rank).double() for batch in ([], [2])]
    assert_scripts(ndpad.torch.convert(model.double(), mode), *tensors, needs_ndpad=needs_ndpad)


def test_each_script_takes_the_mode_of_its_time():
    plain, conv = (nn.Conv1d(1, 1, 3, padding=4, padding_mode="reflect") for _ in range(2))
    script(plain)  # Equal modules share their compiled code, and these two must not.
    ndpad.torch.convert(conv)
    for mode in "reflect", "symmetric", "zeros", "circular":
        conv.padding_mode = mode
        assert_scripts(conv, torch.randn(1, 1, 3))
