"""The calculator against the real frameworks: live where CI has them, and recorded where not."""

import collections
import importlib.metadata
import re
from random import Random

import peer_calls
import pytest
from calculator_support import (
    MODES,
    SCALE,
    check_values,
    check_verdict,
    outcomes_in,
    random_call,
    record,
    recorded,
)

import ndpad

OLDER_TORCH = ["2.8.0", "2.14.1"]
TORCH_IMPORTS = "import torch.nn.functional as F"


def torch_calls(count_per_rank):
    random = Random(5)
    return [
        random_call(random, "torch", rank) for rank in range(1, 7) for _ in range(count_per_rank)
    ]


def torch_job(shape, pad, mode):
    return ["torch", TORCH_IMPORTS, f"F.pad(x, {pad}, {mode!r})", shape]


def check_torch(call, version, outcome):
    explanation = ndpad.explain(*call, version=version)
    check_verdict(explanation, outcome)
    if isinstance(outcome, str):
        assert explanation.error == outcome


@pytest.mark.parametrize("count", [700, pytest.param(20_000, marks=pytest.mark.slow)])
def test_installed_torch(count):
    version = importlib.metadata.version("torch")
    for call in torch_calls(count):
        check_torch(call, version, peer_calls.outcome(*torch_job(*call)))


def a_few_of_each_kind(rows, kind, count):
    seen = collections.Counter()
    for row in rows:
        seen[kind(row)] += 1
        if seen[kind(row)] <= count:
            yield row


def wording(outcome):
    return re.sub(r"[-\d, ]+", "", outcome) if isinstance(outcome, str) else min([1, *outcome[0]])


@pytest.mark.slow
@pytest.mark.parametrize("version", OLDER_TORCH)
def test_older_torch(version):
    calls = torch_calls(20_000)
    outcomes = outcomes_in(f"torch-{version}", [torch_job(*call) for call in calls])
    rows = list(zip(calls, outcomes, strict=True))
    for call, outcome in rows:
        check_torch(call, version, outcome)

    def kind(row):
        (_, pad, mode), outcome = row
        return mode, wording(outcome), "Padding size" not in str(outcome) and min(len(pad) // 2, 3)

    rows = [row for row in rows if not ndpad.explain(*row[0], version=version).undefined]
    Random(0).shuffle(rows)
    record(f"torch-{version}", a_few_of_each_kind(rows, kind, 2))


@pytest.mark.parametrize("version", OLDER_TORCH)
def test_recorded_torch(version):
    rows = recorded(f"torch-{version}")
    assert len(rows) > 100
    for call, outcome in rows:
        check_torch(call, version, outcome)


def trials(framework, count):
    """Calls of the framework's own, then as many that translate to it, each with its framework."""
    random = Random(framework)
    found = [(random_call(random, framework), framework) for _ in range(count)]
    while len(found) < 2 * count:
        source = random.choice([name for name in [*MODES, "torch", "ndpad"] if name != framework])
        call = random_call(random, source)
        translation = ndpad.explain(*call, framework=source).translations.get(framework)
        if translation and translation.code:
            found.append((call, source))
    return found


def job(framework, call, source):
    explanation = ndpad.explain(*call, framework=source)
    imports = ndpad.explain((1, 1), ()).translations[framework].imports
    if source == framework:
        return [framework, imports, explanation.code, explanation.input_shape]
    shape = [axis.input for axis in explanation.axes]
    return [framework, imports, explanation.translations[framework].code, shape]


def check(framework, call, source, outcome):
    check = check_verdict if source == framework else check_values
    check(ndpad.explain(*call, framework=source), outcome)


@pytest.mark.parametrize("framework", ["torch", "numpy", "jax", "mlx", "opencv", "scipy", "ndpad"])
def test_verdicts_and_translations(framework):
    # JAX compiles each call.
    for call, source in trials(framework, int(SCALE * (50 if framework == "jax" else 500))):
        check(framework, call, source, peer_calls.outcome(*job(framework, call, source)))


@pytest.mark.slow
@pytest.mark.parametrize("framework", ["tensorflow", "onnx"])
def test_rarely_installed(framework):
    rows = []
    found = trials(framework, 5000)
    jobs = [job(framework, *trial) for trial in found]
    for (call, source), each, outcome in zip(
        found, jobs, outcomes_in("tensorflow", jobs), strict=True
    ):
        check(framework, call, source, outcome)
        if isinstance(outcome, str):  # Without the runtime's file paths.
            outcome = ndpad.explain(*call, framework=source).error
        rows.append([[call[0], str(call[1]), call[2]], source, each[2], outcome])

    def kind(row):
        (_, pad, mode), source, _, outcome = row
        return source == framework, mode, "-" in pad, wording(outcome)

    record(framework, a_few_of_each_kind(rows, kind, 1))


@pytest.mark.parametrize("framework", ["tensorflow", "onnx"])
def test_recorded(framework):
    rows = recorded(framework)
    assert len(rows) > 50
    for call, source, code, outcome in rows:
        assert job(framework, call, source)[2] == code, "the code has changed: record it again"
        check(framework, call, source, outcome)


def opencv_calls(count):
    """A fifth of the images have about as many channels as some version allows."""
    random = Random("opencv 4")
    calls = [random_call(random, "opencv") for _ in range(count)]
    for shape, _, _ in calls:
        if len(shape) == 3 and random.random() < 0.2:
            shape[2] = random.choice([128, 129, 512, 513])
    return calls


def in_opencv_4(call):
    return ndpad.explain(*call, framework="opencv", version="4")


@pytest.mark.slow
def test_opencv_4():
    calls = opencv_calls(5000)
    jobs = [["opencv", "import cv2", in_opencv_4(call).code, call[0]] for call in calls]
    rows = []
    for call, outcome in zip(calls, outcomes_in("opencv-4", jobs), strict=True):
        answer = in_opencv_4(call)
        check_verdict(answer, outcome)
        if not answer.undefined:  # Errors are kept without their file paths.
            rows.append([call, answer.error or outcome])

    def kind(row):
        (shape, _, mode), outcome = row
        return (
            min(len(shape), 4),
            0 in shape,
            max(shape, default=0) > 128,
            mode == "constant",
            wording(outcome),
        )

    record("opencv-4", a_few_of_each_kind(rows, kind, 2))


def test_recorded_opencv_4():
    rows = recorded("opencv-4")
    assert len(rows) > 50
    for call, outcome in rows:
        check_verdict(in_opencv_4(call), outcome)


def test_where_opencvs_versions_differ():
    def shapes(shape):
        answer = ndpad.explain(shape, (1, 1, 0, 0), framework="opencv")
        return [verdict.shape for verdict in answer.versions]

    assert shapes((5,)) == [(7, 1), (3, 5)]
    assert shapes((2, 2, 129)) == [(4, 2, 129), None]
    assert shapes((0, 2)) == [(2, 2), None]


@pytest.mark.parametrize("framework", ["torch", "numpy", "mlx", "opencv"])
def test_fixes_run(framework):
    random = Random(3)
    explanations = [
        ndpad.explain(*random_call(random, framework), framework=framework) for _ in range(400)
    ]
    fixed = [explanation for explanation in explanations if explanation.fixed_code]
    assert len(fixed) > 10
    for explanation in fixed:
        target = "ndpad" if explanation.fixed_code.startswith("ndpad") else framework
        imports = explanation.translations[target].imports
        shape = [axis.input for axis in explanation.axes]
        check_values(
            explanation, peer_calls.outcome(target, imports, explanation.fixed_code, shape)
        )


@pytest.mark.parametrize("family", ["Zero", "Constant", "Reflection", "Replication", "Circular"])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_layers(family, axes):
    fill = ", 3.5" if family == "Constant" else ""
    imports = "from torch import nn"
    for padding in [2, (1, 0, -1, 2, 0, 1)[: 2 * axes], (1, 1)]:
        text = f"nn.{family}Pad{axes}d({padding}{fill})"
        for rank in range(1, 7):
            shape = (2, 1, 2, 3, 3, 4)[-rank:]
            outcome = peer_calls.outcome("torch", imports, f"{text}(x)", shape)
            explanation = ndpad.explain(shape, text)
            check_verdict(explanation, outcome)
            assert ndpad.explain(shape, eval(text, peer_calls.namespace(imports))) == explanation
            if explanation.shape:
                assert (
                    peer_calls.outcome("torch", imports, f"{explanation.layer}(x)", shape)
                    == outcome
                )


def fill_job(framework):
    explanation = ndpad.explain((3, 4, 5), "ConstantPad3d((0, 0, 1, 2, -1, 1), -2.5)")
    translation = explanation.translations[framework]
    return explanation, [framework, translation.imports, translation.code, (3, 4, 5)]


@pytest.mark.parametrize("framework", ["torch", "numpy", "jax", "mlx", "opencv", "scipy"])
def test_a_layers_value_is_translated(framework):
    explanation, call = fill_job(framework)
    assert "-2.5" in call[2]
    check_values(explanation, peer_calls.outcome(*call))


@pytest.mark.slow
@pytest.mark.parametrize("framework", ["tensorflow", "onnx"])
def test_a_layers_value_is_translated_for_the_rarely_installed(framework):
    explanation, call = fill_job(framework)
    check_values(explanation, *outcomes_in("tensorflow", [call]))
