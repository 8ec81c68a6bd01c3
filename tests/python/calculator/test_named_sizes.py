"""Shapes with named and unknown sizes, checked by putting numbers in their places."""

import itertools
import json
import re
from random import Random

import peer_calls
import pytest
from calculator_support import MODES, SCALE, check_values, random_call

import ndpad
from ndpad.__main__ import main


def holds(conditions, sizes):
    return all(eval(condition, {}, sizes) for condition in conditions)


def works(verdict):
    return verdict.error is None and not verdict.undefined


def with_numbers(shape, sizes):
    return tuple(eval(size, {}, sizes) if isinstance(size, str) else size for size in shape)


@pytest.mark.parametrize(
    ("shape", "call", "output", "conditions"),
    [
        ("B,3,H,W", "F.pad(x, (1, 1, 2, 2), 'reflect')", "B|3|H + 4|W + 2", ("H > 2", "W > 1")),
        ("B,C,W", "F.pad(x, (3, 0), 'replicate')", "B|C|W + 3", ("C > 0", "W > 0")),
        ("B,C,W", "F.pad(x, (3, 0), 'circular')", "B|C|W + 3", ("W > 2",)),
        ("B,T", "F.pad(x, (-2, -1))", "B|T - 3", ("T > 2",)),
        ("B,T", "F.pad(x, (2, -2))", "B|T", ("T > 1",)),
        ("N,N", "tf.pad(x, [[1, 1], [0, 4]], 'SYMMETRIC')", "N + 2|N + 4", ("N > 3",)),
        ("H,W", "np.pad(x, 1000)", "H + 2000|W + 2000", ()),
        ("1,W", "F.pad(x, (50000, 7), 'reflect')", "1|W + 50007", ("W > 50000",)),
        (
            "H,W,C",
            "cv2.copyMakeBorder(x, 1, 1, 0, 0, cv2.BORDER_WRAP)",
            "H + 2|W|C",
            ("H > 0", "W > 0", "C > 0", "C <= 128"),
        ),
    ],
)
def test_answers(shape, call, output, conditions):
    answer = ndpad.explain(shape, call)
    assert ("|".join(map(str, answer.shape)), answer.conditions) == (output, conditions)


def test_versions_have_their_own_conditions():
    answer = ndpad.explain("1, H, W", (-1, -1, -2, 0), "replicate")
    assert answer.conditions == ("H > 2", "W > 2")
    assert answer.versions[0].conditions == ("H > 1", "W > 1", "H > 2 or W > 2")
    assert "if H > 1 and W > 1 and (H > 2 or W > 2)" in str(answer)


@pytest.mark.parametrize(
    "shape",
    [
        "(B,3,H,W)", "[B 3 H W]", "Bx3xHxW", "B x 3 x H x W", "['B', 3, 'H', 'W']", " B,3,\r\nH,W,",
        "B\N{MULTIPLICATION SIGN}3\N{MULTIPLICATION SIGN}H\N{MULTIPLICATION SIGN}W",
        "torch.Size([B, 3, H, W])", ("B", 3, "H", "W"),
    ],
)  # fmt: skip
def test_typed_names(shape):
    assert ndpad.explain(shape, (1, 1)) == ndpad.explain("B, 3, H, W", (1, 1))


@pytest.mark.parametrize("names", ["max_len", "Nx", "nx1 nx2", "X Y Z", "x y", "B X Y"])
def test_an_x_in_a_name_is_no_separator(names):
    assert ndpad.explain(names, ()).input_shape == tuple(names.split())


@pytest.mark.parametrize(
    "shape", ["?,3,?", "?x3x?", "TensorShape([None, 3, None])", "none 3 NONE", (None, 3, "?")]
)
def test_unknown_sizes(shape):
    answer = ndpad.explain(shape, (2, 1), "reflect")
    assert answer.input_shape == (None, 3, None)
    assert answer.shape == (None, 3, "x.shape[2] + 3")
    assert answer.conditions == ("x.shape[2] > 2",)


@pytest.mark.parametrize(
    ("shape", "pad", "named"),
    [
        ("B, H + 4", (1, 1), "'+'"),
        ("B, H +4", (1, 1), "'+4'"),
        ("B, 2*C", (1, 1), "'*'"),
        ("B, 3H", (1, 1), "'3H'"),
        ("B, len(x)", (1, 1), "'len'"),
        ("B, <b>", (1, 1), "'<b>'"),
        ("-1, 3", (1, 1), "? for an unknown size"),
        ("W", (2**40, 0), "too large"),
        ("?," * 13, (1, 1), "too many"),
    ],
)
def test_what_cannot_be_answered(shape, pad, named):
    with pytest.raises(ValueError, match=re.escape(named)):
        ndpad.explain(shape, pad)


def test_a_call_that_fails_for_all_sizes():
    answer = ndpad.explain("B, 3, 2, W", (1, 1, 2, 2), "reflect")
    assert (answer.shape, answer.conditions) == (None, ())
    assert answer.error == ndpad.explain((2, 3, 2, 6), (1, 1, 2, 2), "reflect").error
    assert "B = 2, W = 6" in answer.notes[0]
    answer = ndpad.explain("B, 3, H, W", (1, 1), "reflect")
    assert answer.fixed_code == 'F.pad(x, (1, 1, 0, 0), mode="reflect")'
    assert answer.fix.endswith("what was meant, if H > 0 and W > 1:")


def test_a_call_that_only_an_empty_batch_passes_is_an_error():
    answer = ndpad.explain("B, 2", (0, 2, 0, 2), "reflect", framework="onnx")
    assert (answer.shape, answer.conditions) == (None, ("B == 0",))
    assert "only if B == 0" in str(answer)


@pytest.mark.parametrize("pad", [(-19, 6), (12, -20), (-16, 9)])
def test_wide_crops_in_circular_mode_at_every_size(pad):
    answer = ndpad.explain("B, W", pad, "circular")
    for batch, width in itertools.product(range(3), range(45)):
        plain = ndpad.explain((batch, width), pad, "circular")
        assert holds(answer.conditions, {"B": batch, "W": width}) == works(plain)


def named_trials(framework, count):
    """Generated calls with some sizes named, and numbers for those around each limit."""
    random = Random(f"named {framework}")
    for _ in range(count):
        rank = random.choice([1, 2, 2, 3, 3, 3, 4, 5, 7])
        shape, pad, mode = random_call(random, framework, rank)
        scale = random.choice([1, 1, 2, 3])
        pad = re.sub(r"\d+\b(?!:)", lambda n, scale=scale: str(int(n[0]) * scale), str(pad))
        for axis in random.sample(range(rank), random.randint(1, min(rank, 4))):
            shape[axis] = random.choice("ABCD")
        yield random, shape, pad, mode


def substitutions(random, shape, count):
    names = sorted({size for size in shape if isinstance(size, str)})
    ranges = [range(2), range(5), range(12), range(45), range(127, 130), range(511, 514)]
    for _ in range(count):
        yield {name: random.choice(random.choices(ranges, [4, 4, 6, 6, 1, 1])[0]) for name in names}


@pytest.mark.parametrize("framework", MODES)
def test_conditions_are_exact(framework):
    count = int(SCALE * (60 if framework == "torch" else 15))
    for random, shape, pad, mode in named_trials(framework, count):
        answer = ndpad.explain(shape, pad, mode, framework=framework)
        for sizes in substitutions(random, shape, 30):
            plain = ndpad.explain(with_numbers(shape, sizes), pad, mode, framework=framework)
            for general, known in zip(answer.versions, plain.versions, strict=True):
                said = holds(general.conditions, sizes) if general.conditions else works(general)
                assert said == works(known), (str(answer), sizes)
                if said and general.shape:
                    expected = with_numbers(general.shape, sizes)
                    drops_channel = framework == "opencv" and expected[2:] == (1,)
                    assert known.shape == expected[: 2 if drops_channel else None]


@pytest.mark.parametrize("mode", MODES["torch"])
def test_conditions_agree_with_pytorch(mode):
    for pad in (2, 3), (-2, 3), (1, -3), (-1, -1):
        answer = ndpad.explain("B, C, W", pad, mode)
        for shape in itertools.product(range(2), range(3), range(7)):
            sizes = dict(zip("BCW", shape, strict=True))
            outcome = peer_calls.outcome(
                "torch", "import torch.nn.functional as F", answer.code, shape
            )
            if holds(answer.conditions, sizes):
                assert tuple(outcome[0]) == with_numbers(answer.shape, sizes)
            else:
                assert isinstance(outcome, str) or ndpad.explain(shape, pad, mode).undefined


@pytest.mark.parametrize("source", ["torch", "ndpad", "onnx", "opencv"])
def test_translations_are_equal_under_their_conditions(source):
    checked = 0
    for random, shape, pad, mode in named_trials(source, int(max(SCALE, 1) * 25)):
        answer = ndpad.explain(shape, pad, mode, framework=source)
        if not works(answer) or len(shape) > 4 or (source == "opencv" and len(shape) != 2):
            continue
        for sizes in substitutions(random, shape, 8):
            if max(sizes.values()) > 12 or not holds(answer.conditions, sizes):
                continue
            plain = ndpad.explain(with_numbers(shape, sizes), pad, mode, framework=source)
            for target in "torch", "numpy", "opencv", "scipy":
                other = answer.translations[target]
                if other.code and holds(other.conditions, sizes):
                    checked += 1
                    job = target, other.imports, other.code, plain.input_shape
                    check_values(plain, peer_calls.outcome(*job))
    assert checked > 0


def test_a_translation_meets_a_limit_after_its_crop():
    other = ndpad.explain("2, 2, C", (-10, 0)).translations["opencv"]
    assert other.conditions == ("C > 11", "C <= 138")


@pytest.mark.parametrize(
    ("shape", "goal", "pad"),
    [
        ("B, C, 30, 45", {"multiple": (32, 32)}, (0, 19, 0, 2)),
        ("B, T, 5", {"target": (-1, 8)}, (0, 3)),
        ("?, 3, H, W", {"same": (3, 5)}, (2, 2, 1, 1)),
        ("30, 45, C", {"multiple": (8, 8), "framework": "opencv"}, (0, 2, 0, 3)),
    ],
)
def test_solving_around_named_sizes(shape, goal, pad):
    assert ndpad.solve(shape, **goal).pad == pad


@pytest.mark.parametrize(
    "goal", [{"multiple": (8, 8)}, {"target": (8, 8)}, {"same": (3, 3), "stride": 2}]
)
def test_a_pad_that_depends_on_a_named_size(goal):
    with pytest.raises(ValueError, match="axis 1; give a number for 'H'"):
        ndpad.solve("B, H, 5", **goal)


def test_command(capsys):
    assert main(["explain", "B,?,W", "--pad", "1,1", "--mode", "circular", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["shape"], answer["conditions"]) == (["B", None, "W + 2"], ["W > 0"])
    assert answer["axes"][2]["formula"] == "W_out = W_in + left + right = W + 1 + 1 = W + 2"
