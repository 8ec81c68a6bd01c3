"""Generated calls for the calculator, and what the real frameworks do with them."""

import json
import os
import subprocess

import peer_calls
import pytest
from support import ROOT

SCALE = float(os.environ.get("NDPAD_TEST_SCALE", "1"))
COPYING = ["constant", "edge", "reflect", "symmetric", "wrap"]
COMPUTING = ["linear_ramp", "maximum", "minimum", "mean", "median"]
MODES = {
    "torch": ["constant", "reflect", "replicate", "circular"],
    "numpy": [*COPYING, *COMPUTING, "empty"],
    "jax": [*COPYING, *COMPUTING, "empty"],
    "mlx": COPYING[:4],
    "tensorflow": ["constant", "reflect", "symmetric"],
    "onnx": ["constant", "reflect", "edge", "wrap"],
    "opencv": ["constant", "replicate", "reflect", "reflect_101", "wrap", "default"],
    "scipy": ["constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap", "grid-mirror"],
    "ndpad": [*COPYING, *COPYING, *COMPUTING, "circular", "replicate"],
}


def random_call(random, framework, rank=None):
    """A shape, a pad and a mode. Most are well formed, and many are near a limit."""
    if rank is None:
        rank = random.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 7, 9])
    sizes = [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6] if rank <= 6 else [1, 2]
    sizes = sizes[random.random() < 0.6 :]
    shape = [random.choice(sizes) for _ in range(rank)]
    high = random.choice([1, 2, 3, 7]) if rank <= 4 or framework == "torch" else 1
    crops = random.random() < (0.7 if framework in ("torch", "onnx", "ndpad", "scipy") else 0.1)

    def widths(count):
        low = -high if crops else 0
        return [random.randint(low, high) * (random.random() < 0.8) for _ in range(count)]

    mode = random.choice(MODES[framework]) if random.random() < 0.98 else "bad"
    odd = random.random() < 0.15 and framework != "scipy"
    if framework == "torch":
        pairs = random.randint(0, rank + 1) if odd else rank - random.randint(1, 2)
        count = 2 * (pairs if odd else min(max(pairs, 1), 3)) + (random.random() < 0.02)
        return shape, widths(count), mode
    if odd:
        columns = random.randint(1, 3)
        rows = [widths(columns) for _ in range(random.randint(1, min(rank + 1, 6)))]
        forms = [widths(1)[0], widths(random.randint(1, 5)), rows]
        if framework in ("numpy", "ndpad"):
            forms.append({random.randint(-rank - 1, rank): widths(2) for _ in range(2)})
        return shape, random.choice(forms), mode
    if framework in ("onnx", "opencv"):
        return shape, widths(4 if framework == "opencv" else max(2 * rank, 1)), mode
    return shape, [widths(2) for _ in range(max(rank, 1))], mode


def outcomes_in(environment, jobs):
    """Runs jobs in one of the environments that `make peer-environments` creates."""
    python = ROOT / "build/peers" / environment / "bin/python"
    done = subprocess.run(
        [python, peer_calls.__file__], input=json.dumps(jobs), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def recorded(name):
    lines = (ROOT / "tests/python/calculator/recorded" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def record(name, rows):
    """Replaces a recorded sample, if NDPAD_RECORD is set."""
    if os.environ.get("NDPAD_RECORD"):
        lines = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        (ROOT / "tests/python/calculator/recorded" / f"{name}.jsonl").write_text(lines)


def seen_shape(explanation):
    """The input's shape, as OpenCV reshapes it."""
    return [axis.input for axis in explanation.axes]


def check_values(explanation, outcome):
    """A framework's result equals that of the translation to ndpad."""
    own = explanation.translations["ndpad"]
    expected = peer_calls.outcome("ndpad", own.imports, own.code, seen_shape(explanation))
    assert not isinstance(outcome, str), (explanation, outcome)
    assert outcome[0] == expected[0], explanation
    if explanation.mode != "empty":
        tolerance = 1e-5 if explanation.mode in COMPUTING else 0
        assert outcome[1] == pytest.approx(expected[1], rel=tolerance, abs=0), explanation


def check_verdict(explanation, outcome):
    """The shape and values are the framework's, or the error's type and words are."""
    if isinstance(outcome, str):
        assert explanation.error is not None, (explanation, outcome)
        kind, words = explanation.error.split(": ", 1)
        assert outcome.startswith(f"{kind}: "), (explanation, outcome)
        assert words in outcome, (explanation, outcome)
        assert explanation.fix
        return
    assert explanation.shape == tuple(outcome[0]), (explanation, outcome)
    if not explanation.undefined:
        assert explanation.translations[explanation.framework].code, explanation
        check_values(explanation, outcome)
