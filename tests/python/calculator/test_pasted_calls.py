"""Whole calls pasted where the pad goes."""

import re
from random import Random

import peer_calls
import pytest
from calculator_support import MODES, check_values, check_verdict, random_call

import ndpad
from ndpad.__main__ import main

SHAPE = (3, 4, 5)


@pytest.mark.parametrize(
    "text",
    [
        'x = F.pad(x, (1, 1, 2, 2), mode="reflect")',
        "torch.nn.functional.pad(x,[1,1,2,2],'reflect')",
        "return nn.functional.pad(input=x, mode='reflect', pad=(1, 1, 2, 2), value=None);",
        ">>> y: Tensor = F.pad(x,  # it's (H, W)\r\n...     (1, 1,  # left\r\n...      2, 2),\r\n"
        '...     "reflect", 0)\r\n>>> y.shape\r\ntorch.Size([3, 8, 7])',
        "In [3]: F.pad(x, (1, 1, 2, 2),\n   ...:       'reflect')",
        "```python\nout = self.conv(F.pad(\n\tx,\n\t(1, 1, 2, 2),\n\t'reflect',\n))\n```",
        "# F.pad(x, (9, 9))\ny = \\\n  F.pad (x, (1,) * 2 + 2*(2,), 'reflect').contiguous()",
        "F.pad(x, (1, +1, 2, 2), mode=\u201creflect\u201d)",
        "p2d = (1, 1,\n  2, 2)  # last two\nmode = 'reflect'\nout = F.pad(t4d, p2d, mode=mode)",
        "p = 2; F.pad(x, (1, 1, p, p), 'reflect')",
        "def pad(x):\n    return f.pad(x, tuple([1, 1, 2, 2]), 'reflect')",
        "self.pad = torch.nn.ReflectionPad2d(padding=(1, 1, 2, 2))  # a layer",
        ">>> pad = nn.ReflectionPad2d((1, 1, 2, 2))\n>>> pad(x)",
        "nn.ReflectionPad2d([1, 1, 2, 2])(x)",
        "(0): reflectionpad2d({1 1 2 2})",
        "-    x = F.pad(x, (1, 1,\n-                  2, 2), 'reflect')",
        "  98     x = F.pad(x, (1, 1,\n  99         2, 2), 'reflect')",
        "Cell In[3], line 2\n      1 p = 2\n----> 2 F.pad(x, (1, 1,\n      3   p, 2), 'reflect')",
        "7 | F.pad(x, (\n8 |     1, 1,\n9 |     2, 2), 'reflect')",
        "> F.pad(x, (1, 1,\n>   2, 2), 'reflect')",
        "F.pad(x, (\n1 ,\n1,\n2 , 2\n), 'reflect')",
        "import os, torch.nn.functional as tnf\ntnf.pad(x, (1, 1, 2, 2), 'reflect')",
        "from torch.nn.functional import (\n  relu,\n  pad,\n)\npad(x, (1, 1, 2, 2), 'reflect')",
        "from torch import nn\nnn.functional.pad(x, (1, 1, 2, 2), 'reflect')",
    ],
)
def test_ways_to_write_one_call(text):
    expected = ndpad.explain(SHAPE, (1, 1, 2, 2), "reflect")
    assert ndpad.explain(SHAPE, text) == expected
    assert ndpad.explain(SHAPE, text, "Reflect", framework="PyTorch") == expected


ROWS = ((0, 0), (1, 2), (3, 0))


@pytest.mark.parametrize(
    ("text", "framework", "pad", "mode"),
    [
        ("numpy.pad(a, 2)", "numpy", 2, "constant"),
        ("np.pad(array=a, pad_width={-1: (1, 2)}, mode='wrap')", "numpy", {-1: (1, 2)}, "wrap"),
        (
            "np.pad(a, [(1, 1)] * 3, 'reflect', reflect_type='even')",
            "numpy",
            [(1, 1)] * 3,
            "reflect",
        ),
        ("np.lib.pad(a, 2)", "numpy", 2, "constant"),
        ("import jax.numpy as np\nnp.pad(a, 2)", "jax", 2, "constant"),
        ("jax.numpy.pad(a, jnp.array([1, 2]), 'edge')", "jax", (1, 2), "edge"),
        (f"mx.pad(a, {ROWS}, stream=mx.cpu)", "mlx", ROWS, "constant"),
        (
            f"tf.pad(t, tf.constant({ROWS}, dtype=tf.int32), 'REFLECT')",
            "tensorflow",
            ROWS,
            "reflect",
        ),
        (
            f"p = tf.constant(\n{ROWS},\n)\ntf.pad(t, paddings=p, name='a')",
            "tensorflow",
            ROWS,
            "constant",
        ),
        (
            "cv2.copyMakeBorder(img, 1, 2, 3, 4, cv2.BORDER_REFLECT_101)",
            "opencv",
            (1, 2, 3, 4),
            "reflect_101",
        ),
        (
            "cv.copyMakeBorder(img, left=3, right=4, top=1, bottom=2, borderType=3)",
            "opencv",
            (1, 2, 3, 4),
            "wrap",
        ),
        ("ndpad.pad(x, (-1, 2), 'replicate', order='C')", "ndpad", (-1, 2), "replicate"),
    ],
)
def test_each_framework(text, framework, pad, mode):
    assert ndpad.explain(SHAPE, text) == ndpad.explain(SHAPE, pad, mode, framework=framework)


@pytest.mark.parametrize(
    "first",
    ["self.conv(x, (3, 3), mode='a)')", "batch['x, y'][:, ::2]", "F.pad(x, (7, 7))", "a == b"],
)
def test_the_shape_is_that_of_the_first_argument(first):
    answer = ndpad.explain(SHAPE, f"F.pad({first}, (1, 2))")
    assert (answer.shape, answer.mode) == ((3, 4, 8), "constant")
    assert first in answer.notes[0]


@pytest.mark.parametrize("source", MODES)
def test_the_calculators_own_code_reads_back(source):
    random = Random(source)
    for _ in range(60):
        answer = ndpad.explain(*random_call(random, source), framework=source)
        shape = [axis.input for axis in answer.axes]
        for framework, other in answer.translations.items():
            if not other.code:
                continue
            again = ndpad.explain(shape, other.code)
            assert again == ndpad.explain(shape, f"{other.imports}\n{other.code}")
            assert again.framework == framework
            if not re.search(r":[^ ]|None|Pad\(op", other.code):
                assert (again.code, again.error) == (other.code, None)
                assert again.shape == tuple(axis.output for axis in answer.axes)


def test_a_fix_with_a_new_axis_reads_back():
    fixed = ndpad.explain((4,), (1, 2), "circular").fixed_code
    answer = ndpad.explain((4,), fixed)
    assert (answer.input_shape, answer.shape) == ((1, 4), (1, 7))
    assert "new first axis" in answer.notes[0]


def test_translations_of_named_sizes_read_back():
    answer = ndpad.explain("H, W, 3", ((2, 1), (0, 3), (0, 0)), framework="numpy")
    for other in answer.translations.values():
        assert ndpad.explain("H, W, 3", other.code).shape == ("H + 3", "W + 3", 3)


@pytest.mark.parametrize(
    "text",
    [
        "F.pad(x, (1, 2), value=-2.5e-1)",
        "F.pad(x, (1, 2), 'constant', 3)",
        "F.pad(x, (1, 2), 'reflect', 3)",
        "F.pad(x, (1, 2), 'replicate', 0.0)",
        "F.pad(x, (1, 2, 3))",
        "np.pad(x, 1, constant_values=(7, 7))",
        "np.pad(x, 1, 'edge', constant_values=0)",
        "np.pad(x, 1, 'mean', end_values=1)",
        "jnp.pad(x, 1, 'wrap', stat_length=2)",
        "mx.pad(x, 1, 'constant', 4)",
        "mx.pad(x, 1, 'edge', 4)",
        "ndpad.pad(x, 1, 'replicate', reflect_type='odd')",
        "cv2.copyMakeBorder(x, 1, 2, 3, 4, cv2.BORDER_CONSTANT, value=(114, 114, 114))",
        "cv2.copyMakeBorder(x, 1, 2, 3, 4, cv2.BORDER_REFLECT, None, [1, 2, 3])",
        "cv2.copyMakeBorder(x, 1, 2, 3, 4, cv2.BORDER_WRAP | cv2.BORDER_ISOLATED)",
        *(f"cv2.copyMakeBorder(x, 3, 2, 3, 4, {number})" for number in range(5)),
    ],
)
def test_the_answer_is_what_running_the_call_gives(text):
    answer = ndpad.explain((4, 5, 3), text)
    imports = ndpad.explain((1, 1), ()).translations[answer.framework].imports
    check_verdict(answer, peer_calls.outcome(answer.framework, imports, text, (4, 5, 3)))
    if answer.fixed_code and not answer.fixed_code.startswith("ndpad"):
        job = answer.framework, imports, answer.fixed_code, (4, 5, 3)
        check_values(answer, peer_calls.outcome(*job))


@pytest.mark.parametrize(
    ("value", "fill"),
    [("float('-inf')", 'float("-inf")'), ("-np.inf", 'float("-inf")'), ("self.pad_id",) * 2],
)
def test_fills_are_translated(value, fill):
    code = ndpad.explain((4,), f"F.pad(x, (1, 1), value={value})").translations["numpy"].code
    assert code.endswith(f"constant_values={fill})")


@pytest.mark.parametrize(
    "text",
    [
        "np.pad(x, 1, 'reflect', reflect_type='odd')",
        "np.pad(x, 1, constant_values=(4, 6))",
        "np.pad(x, 1, 'mean', stat_length=2)",
        "ndpad.pad(x, 1, 'dirichlet', boundary_values=3)",
        "F.pad(x, (1,) * 6, value=x.min())",
        "F.pad(x, (1,) * 6, value=float('1\"); exit(\"'))",
        "cv2.copyMakeBorder(x, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=255)",
    ],
)
def test_values_that_no_translation_would_keep(text):
    answer = ndpad.explain((2, 2, 3), text)
    assert (answer.shape[:2], answer.translations, answer.layer) == ((4, 4), {}, None)
    assert "no translations" in answer.notes[0]
    assert "exit" not in answer.code


def test_a_colour_in_the_place_of_opencvs_output():
    answer = ndpad.explain(SHAPE, "cv2.copyMakeBorder(x, 1, 1, 1, 1, 0, (255, 255, 255))")
    assert answer.notes == (
        "'(255, 255, 255)' is dst, the array to write to. A fill needs value=.",
    )


def test_what_the_call_leaves_open_may_be_given():
    for text in "F.pad(x, (1, 1), mode=self.padding_mode)", "F.pad(x, (1, 1))":
        answer = ndpad.explain(SHAPE, text, "circular")
        assert (answer.mode, len(answer.notes)) == ("circular", 1)
    assert ndpad.explain(SHAPE, "pad(x, 1)", framework="jax").shape == (5, 6, 7)


@pytest.mark.parametrize(
    ("text", "given", "words"),
    [
        (
            "F.pad(x, (0, pad_w))",
            {},
            "'pad_w' in the pad; expected a whole number. The text is never run",
        ),
        ("F.pad(x, self.padding)", {}, "'self.padding'"),
        ("F.pad(x, (k // 2, 0))", {}, "'k'"),
        ("F.pad(x, (3 -1, 0))", {}, "'-'"),
        ("F.pad(x, (2 * 3, 0))", {}, "'*'"),
        ("F.pad(x, [[1] * 900] * 900)", {}, "short list"),
        ("p = [1, 1]\np.append(2)\nF.pad(x, p)", {}, "'p'"),
        ("f(\n  p=(1, 1),\n)\nF.pad(x, p)", {}, "'p'"),
        ("cv2.copyMakeBorder(x, top, 1, 1, 1, 0)", {}, "'top'"),
        ("cv2.copyMakeBorder(x, 1, 1, 1, 1)", {}, "no borderType"),
        ("F.pad(x, (1, 1), mode=how)", {}, "'how' as a mode"),
        ("F.pad(x, (1, 1), 'reflect')", {"mode": "constant"}, "'constant' was given too"),
        ("np.pad(x, 1)", {"framework": "torch"}, "call of NumPy, but the framework torch"),
        ("ndpad.pad(x, 1, {0: 'edge'})", {"mode": "edge"}, "one mode for all axes"),
        ("pad(x, 1)", {}, "give the framework"),
        ("jax.lax.pad(x, 0.0, [(1, 1, 0)])", {}, "no rules for 'jax.lax.pad'"),
        ("TF.pad(image, 2)", {}, "no rules for 'TF.pad'"),
        (
            "from torchvision.transforms import functional as F\nF.pad(image, (1, 2))",
            {},
            "no rules for 'torchvision.transforms.functional.pad'",
        ),
        (" F.pad(x, (1, 1,\n-    2, 2))\n+    3, 3))", {}, "a diff with old and new lines"),
        ("ndpad.pad(x, 1, 'pole', negate=True, lon_axis=2)", {}, "keyword 'negate'"),
        ("ndpad.pad(x, 1, interior=1)", {}, "keyword 'interior'"),
        ("ndimage.affine_transform(x, turn, (0, 0, 0), (3, 4, 5), order=0)", {}, "np.eye(3)"),
        ("F.pad(x, (1, 1), **options)", {}, "'**options'"),
        ("F.pad(x, (1, 1), pad=(2, 2))", {}, "'pad' twice"),
        ("F.pad(x, 1, 1, 2, 2)", {}, "only 4 by position"),
        ("F.pad(x)", {}, "no widths"),
        ("F.pad(x,, (1, 1))", {}, "empty argument"),
        ("F.pad(x, (1, 1)", {}, "expected ')'"),
        ("F.pad(x, (1, 1])", {}, "']'"),
        ("F.pad(x, (1, 1)) + np.pad(x, 1)", {}, "two pad calls"),
    ],
)
def test_what_cannot_be_read_is_named(text, given, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        ndpad.explain(SHAPE, text, **given)


def test_the_text_is_never_run(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert ndpad.explain((4,), f"{touch}\nF.pad({touch}, (1, 1), value={touch})").shape == (6,)
    assert not list(tmp_path.iterdir())


def test_command(capsys):
    assert main(["explain", "4,5", "--pad", ">>> np.pad(x, 1, 'wrap')"]) == 0
    assert capsys.readouterr().out.startswith("NumPy")
    assert main(["explain", "4,5", "--pad", "np.pad(x, 1)", "--framework", "jax"]) == 2
    assert "jax was given too" in capsys.readouterr().err
