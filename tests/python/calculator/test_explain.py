"""The calculator's answers, its reading of typed input, its solver and its command."""

import doctest
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

import ndpad
from ndpad.__main__ import main

OLD_RANK = (
    "NotImplementedError: Only 2D, 3D, 4D, 5D padding with non-constant padding are supported "
    "for now"
)
TOO_LONG = (
    "RuntimeError: Padding length should be less than or equal to two times the input dimension "
    "but got padding length 10 and input of dimension 4"
)
TOO_WIDE = (
    "RuntimeError: Argument #4: Padding size should be less than the corresponding input "
    "dimension, but got: padding (3, 3) at dimension 3 of input [1, 1, 3, 3]"
)
WRAPS = "RuntimeError: Padding value causes wrapping around more than once."
FAILS = "RuntimeError: "

# A call, then its shape or the start of its error in 2.8.0 and, where that differs, in 2.14.1.
PUBLISHED = [
    ((3, 3, 4, 2), (1, 1), "constant", (3, 3, 4, 4)),
    ((3, 3, 4, 2), (1, 1, 2, 2), "constant", (3, 3, 8, 4)),
    ((3, 3, 4, 2), (0, 1, 2, 1, 3, 3), "constant", (3, 9, 7, 3)),
    ((1, 1, 3, 3), (2, 2, 2, 2), "reflect", (1, 1, 7, 7)),
    ((1, 1, 3, 3), "nn.ReflectionPad2d(2)", "constant", (1, 1, 7, 7)),
    ((1, 1, 3, 3), (3, 3, 3, 3), "reflect", TOO_WIDE),
    ((1, 1, 3, 3), (3, 3, 3, 3), "circular", (1, 1, 9, 9)),
    ((1, 1, 3, 3), (4, 4, 4, 4), "reflect", FAILS),
    ((1, 1, 3, 3), (4, 4, 4, 4), "circular", WRAPS),
    ((1, 2, 4), (10, 10), "replicate", (1, 2, 24)),
    ((1, 3, 8, 8), (-1, -1), "constant", (1, 3, 8, 6)),
    ((1, 2, 4), (-1, -1), "reflect", (1, 2, 2)),
    ((1, 2, 4), (-1, -1), "replicate", (1, 2, 2)),
    ((1, 2, 4), (-1, -1), "circular", (1, 2, 2)),
    ((1, 3, 8, 8), (-8, 0, 1, 1), "constant", FAILS, (1, 3, 10, 0)),
    ((1, 1, 4, 4), (-2, -2, 0, 0), "replicate", (1, 1, 4, 0), FAILS),
    ((0, 3), (1, 1), "constant", (0, 5)),
    ((1, 0, 3), (1, 1), "reflect", FAILS),
    ((1, 3, 8, 8), (-9, 10), "constant", FAILS),
    ((1, 3, 8, 8), (-8, 9), "constant", (1, 3, 8, 9)),
    ((1, 2, 4), (-3, 4), "circular", (1, 2, 5)),
    ((1, 1, 4), (-3, 4), "circular", FAILS),
    ((1, 2, 4), (-5, 3), "reflect", (1, 2, 2)),
    ((3, 3, 4, 2), (1, 1, 1), "constant", "RuntimeError: Padding length must be divisible by 2"),
    ((3, 3, 4, 2), (1,) * 10, "constant", TOO_LONG),
    (
        (3, 3, 4, 2),
        (1, 1),
        "reflect",
        OLD_RANK,
        "NotImplementedError: Padding size 2 is not supported for 4D input tensor.\n",
    ),
]


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: str(row[:3]))
def test_published_examples(row):
    for version, expected in ("2.8.0", row[3]), ("2.14.1", row[-1]):
        answer = ndpad.explain(*row[:3], version=version)
        if isinstance(expected, str):
            assert answer.shape is None
            assert answer.error.startswith(expected)
            assert answer.fix
        else:
            assert (answer.shape, answer.error) == (expected, None)


@pytest.mark.parametrize("function", [ndpad.explain, ndpad.solve])
def test_docstrings(function):
    test = doctest.DocTestParser().get_doctest(function.__doc__, {}, "example", None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0


def test_axes_name_the_values_that_change_them():
    axes = ndpad.explain((5, 3, 4, 2), (0, 1, 2, -1, 3, 4)).axes
    assert [(a.name, a.before_name, a.after_name, a.before_position, a.output) for a in axes] == [
        (None, None, None, None, 5),
        ("D", "front", "back", 4, 10),
        ("H", "top", "bottom", 2, 5),
        ("W", "left", "right", 0, 3),
    ]
    assert axes[2].formula == "H_out = H_in + top + bottom = 4 + 2 - 1 = 5"


@pytest.mark.parametrize(
    ("typed", "used", "noted"),
    [
        ("2.14", "2.14.1", False),
        (" V2.8.0+cu128", "2.8.0", False),
        ("latest", "2.16.0", False),
        ("2.14.0", "2.14.1", True),
        ("2.10", "2.8.0", True),
        ("2.1", "2.8.0", True),
        ("2.12.0.dev20260101", "2.14.1", True),
        ("3", "2.16.0", True),
    ],
)
def test_versions(typed, used, noted):
    answer = ndpad.explain((4,), (1, 1), version=typed)
    assert answer.version == used
    assert any("nearest" in note for note in answer.notes) == noted


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (((1, 2, 4), (-3, 4), "circular"), "undefined"),
        (((1, 2, 4), (-1, 2), "circular"), "crop comes first"),
        (((1, 2, 4), (-2, 3), "reflect"), "crop comes last"),
        (((4,), (-1, 0)), "removes elements"),
        (((1, 3, 8, 8), (-8, 0, 1, 1)), "differ"),
        (((1, 4), "ZeroPad1d(1)", "reflect"), "sets the mode"),
    ],
)
def test_notes(call, words):
    answer = ndpad.explain(*call)
    assert any(words in note for note in answer.notes)
    assert answer.undefined == (words == "undefined")


@pytest.mark.parametrize(
    ("call", "fixed"),
    [
        (((3, 3, 4, 2), (1, 1), "reflect"), 'F.pad(x, (1, 1, 0, 0), mode="reflect")'),
        (((4,), (1, 2), "circular"), 'F.pad(x[None], (1, 2), mode="circular")[0]'),
        (((1, 4), (2, 2), "edge"), 'F.pad(x, (2, 2), mode="replicate")'),
        (((1, 3), (3, 0), "reflect"), 'ndpad.pad(x, ((0, 0), (3, 0)), mode="reflect")'),
        (((1, 3), (1, 1, 1)), None),
    ],
)
def test_fixes(call, fixed):
    assert ndpad.explain(*call).fixed_code == fixed


@pytest.mark.parametrize(("framework", "pad"), [("opencv", (2, 2, 3, 3)), ("scipy", "(2,2),(3,3)")])
def test_reflect_is_a_false_friend(framework, pad):
    calls = ndpad.explain((4, 5), pad, "reflect", framework=framework).translations
    assert calls["numpy"].code == 'np.pad(x, ((2, 2), (3, 3)), mode="symmetric")'
    assert calls["torch"].code is None
    assert "no mode like" in calls["torch"].note


def test_sizes_are_exact_to_64_bits():
    assert ndpad.explain((2**63 - 3,), (1, 1)).shape == (2**63 - 1,)
    assert "Storage size" in ndpad.explain((4, 3), (2**62, 0)).error
    assert "64-bit" in ndpad.explain((3,), 2**62, framework="numpy").error
    assert ndpad.explain((3,), 2**31, framework="mlx").shape is None


EXTREMES = st.sampled_from([0, 1, 2, 3, 2**31, 2**62, 2**63 - 1])


@given(
    st.lists(st.tuples(EXTREMES, *[EXTREMES | EXTREMES.map(lambda n: -n - 1)] * 2), max_size=3),
    st.sampled_from(["constant", "reflect", "replicate", "circular"]),
)
def test_no_sum_wraps_around(axes, mode):
    pad = [width for _, *widths in reversed(axes) for width in widths]
    answer = ndpad.explain([1, *(size for size, *_ in axes)], pad, mode)
    assert answer.shape in (None, (1, *map(sum, axes)))


@pytest.mark.parametrize(
    "shape",
    [
        "1, 3, 8, 8", "(1,3,8,8)", "[1 3 8 8]", "torch.Size([1, 3, 8, 8])", "1x3x8x8",
        "1 \N{MULTIPLICATION SIGN} 3 X 8 x8", "{1 3 8 8}", "1,3,8,8,", "(1, 3, 8, 8),",
        "'1,3,8,8'", " shape=(1,\r\n3,\t8,\N{NO-BREAK SPACE}8)\n", np.array([1, 3, 8, 8]),
        [np.int8(1), 3, 8, 8],
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    ("pad", "mode"),
    [
        ("{-1 +1 2 2}", "REFLECT"),
        ("\N{MINUS SIGN}1, 1, 2, 2,", ' "Reflect" '),
        ("((-1,1,2,2))", "'reflect'"),
    ],
)
def test_typed_input(shape, pad, mode):
    assert ndpad.explain(shape, pad, mode) == ndpad.explain((1, 3, 8, 8), (-1, 1, 2, 2), "reflect")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"shape": "1, 3, 8px, 8"}, "'8px' in the shape"),
        ({"shape": "1,,3"}, "','"),
        ({"shape": "1,000"}, "'000'"),
        ({"shape": "1x3x"}, "after 'x'"),
        ({"shape": "1;3"}, "'1;3'"),
        ({"shape": "-1,3"}, "'-1'"),
        ({"shape": "(1,3]"}, "']'"),
        ({"shape": "(1,3"}, "expected ')'"),
        ({"shape": ""}, "empty"),
        ({"shape": "1," * 65}, "65 axes"),
        ({"shape": "(" * 5000}, "fewer brackets"),
        ({"shape": "1" * 20000}, "long"),
        ({"shape": "\x1b[2J"}, "'?'"),
        ({"shape": "\N{EURO SIGN}" * 50}, "\N{EURO SIGN}...'"),
        ({"shape": "\udcff"}, r"'\udcff'"),
        ({"shape": [2**63]}, "'9223372036854775808'"),
        ({"pad": "1.5, 2"}, "'1.5' in the pad"),
        ({"pad": "(1, 2), 3"}, "alike"),
        ({"pad": "MirrorPad2d(1)"}, "'MirrorPad2d'"),
        ({"pad": "ZeroPad2d(1, 2)"}, "'2'"),
        ({"pad": "ConstantPad1d(width, 1)"}, "'width'"),
        ({"pad": "ZeroPad1d(1)", "framework": "jax"}, "PyTorch layer"),
        ({"pad": {0: 1}}, "dict"),
        ({"mode": 'a"); b("'}, "as a mode"),
        ({"framework": "caffe"}, "'caffe'"),
        ({"version": "2.x"}, "'2.x'"),
    ],
)
def test_unreadable_input_is_named(arguments, named):
    with pytest.raises(ValueError, match=re.escape(named)):
        ndpad.explain(**{"shape": (4, 4), "pad": (1, 1), **arguments})


@pytest.mark.parametrize("arguments", [{"pad": (1.0, 1)}, {"shape": [True]}, {"version": 2.10}])
def test_wrong_types(arguments):
    with pytest.raises(TypeError, match="explain: "):
        ndpad.explain(**{"shape": (4, 4), "pad": (1, 1), **arguments})


@pytest.mark.parametrize(
    ("shape", "goal", "pad"),
    [
        ((3,), {"target": 6, "align": "center"}, (1, 2)),
        ((5, 3), {"target": (-1, 6), "align": "end"}, (3, 0)),
        ((5, 3), {"target": (2, 3)}, (0, 0, 0, -3)),
        ((1, 3, 32, 254), {"multiple": 32}, (0, 2)),
        ((1, 3, 32, 254), {"multiple": 32, "mode": "reflect"}, (0, 2, 0, 0)),
        ((224,), {"same": 7, "stride": 2}, (2, 3)),
        ((9, 9), {"same": (3, 2), "dilation": 2, "framework": "numpy"}, ((2, 2), (1, 1))),
        ((30, 45, 3), {"multiple": "8x8", "framework": "opencv"}, (0, 2, 0, 3)),
        ((30, 45), {"multiple": "8x8", "framework": "onnx"}, (0, 0, 2, 3)),
    ],
)
def test_solutions(shape, goal, pad):
    answer = ndpad.solve(shape, **goal)
    assert (answer.pad, answer.error) == (pad, None)


def test_one_value_as_a_goal_names_its_axis():
    answer = ndpad.solve((30, 45, 3), multiple=8, framework="opencv")
    assert answer.notes == ("One value pads only axis 1; give 8, 8 for axes 0 and 1.",)
    assert "((0, 0), (0, 3), (0, 0))" in answer.translations["ndpad"].code


@given(st.integers(1, 40), st.integers(1, 9), st.integers(1, 5), st.integers(1, 3))
def test_solutions_are_the_least(size, kernel, stride, dilation):
    def least(reached):
        return next(padded for padded in range(size, 100) if reached(padded))

    windows = -(-size // stride)
    same = ndpad.solve([size], same=kernel, stride=stride, dilation=dilation)
    assert same.shape == (
        least(lambda n: len(range(0, n - dilation * (kernel - 1), stride)) == windows),
    )
    assert same.pad[1] - same.pad[0] in (0, 1)
    assert ndpad.solve([size], multiple=kernel).shape == (least(lambda n: n % kernel == 0),)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({}, "exactly one"),
        ({"target": 4, "multiple": 4}, "exactly one"),
        ({"multiple": 0}, "at least 1"),
        ({"multiple": 2**62}, "overflows"),
        ({"target": (1, 2, 3)}, "more axes"),
        ({"same": 3, "stride": (1, 2)}, "one for each axis"),
        ({"multiple": 2, "stride": 2}, "only with a kernel"),
        ({"multiple": 2, "align": "left"}, "'left'"),
    ],
)
def test_impossible_goals(goal, words):
    with pytest.raises(ValueError, match=words):
        ndpad.solve((1, 2**62 + 1), **goal)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("explain 1,3,8,8 --pad -1,-1", 0, "(1, 3, 8, 6)"),
        ("explain --pad 3,3 --mode reflect 1x3", 1, "Argument #4"),
        ("explain 1,3,8,8 --pad -8,0,1,1 --version 2.8", 1, "By version"),
        ("solve 224 --same 7 --stride 2", 0, "(3, 3)"),
        ("explain 1,3,8 --pad 1,one", 2, "'one'"),
    ],
)
def test_command(line, status, words, capsys):
    assert main(line.split()) == status
    printed = capsys.readouterr()
    assert words in (printed.err if status == 2 else printed.out)


def test_json(capsys):
    assert main(["explain", str(2**53 + 1), "--pad", "1,1", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["shape"], answer["error"]) == ([2**53 + 3], None)
    assert answer["axes"][0]["before_name"] == "left"


def test_help_and_version(capsys):
    for line in "--version", "explain --help", "solve --help":
        with pytest.raises(SystemExit, match="0"):
            main(line.split())
    printed = capsys.readouterr().out
    assert printed.startswith(f"ndpad {ndpad.__version__}\n")
    examples = re.findall(r"^  ndpad (.*)", printed, re.MULTILINE)
    assert {main(shlex.split(example)) for example in examples} == {0, 1}


def test_the_manual_shows_what_the_command_prints():
    manual = (ROOT / "docs/calculator.md").read_text()
    line, output = re.search(r"```console\n\$ (.*?)\n(.*?)```", manual, re.DOTALL).groups()
    command = [sys.executable, "-m", *shlex.split(line)]
    done = subprocess.run(command, cwd=ROOT / "python", capture_output=True, text=True, check=True)
    assert done.stdout == output
