"""Runs pad calls in the real frameworks.

As a script it maps a JSON list of jobs to their outcomes, so that it works in an environment that
has one framework and no ndpad.
"""

import functools
import importlib
import json
import math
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
    if min(result.shape, default=1) <= 0:
        return [list(result.shape), 0]
    with np.errstate(all="ignore"):
        values = np.asarray(result.value if framework == "onnx" else result, np.float64).ravel()
        return [list(result.shape), float(values @ (np.arange(values.size) ** 2 % 101 + 1))]


if __name__ == "__main__":
    json.dump([outcome(*job) for job in json.load(sys.stdin)], sys.stdout)
