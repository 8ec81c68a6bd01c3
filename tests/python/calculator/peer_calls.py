"""Runs pad calls in the real frameworks.

As a script it maps a JSON list of jobs to their outcomes, so that it works in an environment that
has one framework and no ndpad.
"""

import functools
import importlib
import json
import math
import os
import signal
import sys
import warnings

import numpy as np

CONVERTERS = {
    "torch": ("torch", "from_numpy"),
    "jax": ("jax", "device_put"),
    "mlx": ("mlx.core", "array"),
    "tensorflow": ("tensorflow", "constant"),
}


@functools.cache
def namespace(imports):
    names = {}
    exec(imports, names)
    return names


def evaluate(framework, imports, code, shape):
    x = np.arange(1, math.prod(shape) + 1, dtype=np.float32).reshape(shape)
    if framework in CONVERTERS:
        module, function = CONVERTERS[framework]
        x = getattr(importlib.import_module(module), function)(x)
    with warnings.catch_warnings(action="ignore"):
        return eval(code, namespace(imports), {"x": x})


def outcome(framework, imports, code, shape):
    """The error as text, or the shape and a checksum that depends on each value's place."""
    namespace(imports)  # A missing framework is no outcome.
    try:
        result = evaluate(framework, imports, code, shape)
    except Exception as error:
        while framework == "onnx" and error.__cause__:
            error = error.__cause__
        name = type(error).__name__
        return f"{'cv2.' if name == 'error' else ''}{name}: {error}"
    if result is None:
        return "No result: the call returns None"
    if min(result.shape, default=1) <= 0:
        return [list(result.shape), 0]
    with np.errstate(all="ignore"):
        values = np.asarray(result.value if framework == "onnx" else result, np.float64).ravel()
        return [list(result.shape), float(values @ (np.arange(values.size) ** 2 % 101 + 1))]


def patient_outcome(framework, imports, code, shape):
    """OpenCV 4 may loop for ever on an empty image, so a child with little CPU time runs those."""
    if framework != "opencv" or 0 not in shape:
        return outcome(framework, imports, code, shape)
    namespace(imports)
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        os.write(writer, json.dumps(outcome(framework, imports, code, shape)).encode())
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        written = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGVTALRM:
        return "No result: the call never returns"
    return json.loads(written) if status == 0 else f"Crash: status {status}"


if __name__ == "__main__":
    json.dump([patient_outcome(*job) for job in json.load(sys.stdin)], sys.stdout)
