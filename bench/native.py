"""Times a case in C++ and in Tcl. Both are found by the floor's library."""

import ctypes
import os
import subprocess
from pathlib import Path

from bench.cases import Array, Case

_KINDS = "biufBcV"  # In the order of ndpad::Kind.


def in_cpp(library: Path, case: Case, array: Array) -> float:
    function = ctypes.CDLL(library).pad_seconds
    function.restype = ctypes.c_double
    widths, mode, options = case.arguments
    rows = zip(array.shape, array.strides, widths, strict=True)
    numbers = [number for size, stride, pair in rows for number in (size, stride, *pair)]
    seconds: float = function(
        ctypes.c_void_p(array.ctypes.data),
        _KINDS.index(array.dtype.kind),
        array.itemsize,
        (ctypes.c_int64 * len(numbers))(*numbers),
        array.ndim,
        mode.encode(),
        bool(options),
    )
    return seconds


def in_tcl(library: Path, case: Case, *command: str) -> list[float]:
    """Return what native.tcl prints, for a command that takes the tensor first."""
    environment = {**os.environ, "TCLLIBPATH": str(library.resolve().parents[1] / "tcl")}
    script, shape = Path(__file__).with_suffix(".tcl"), " ".join(map(str, case.shape))
    words = ["tclsh", str(script), shape, case.dtype, *command]
    return [float(word) for word in subprocess.check_output(words, env=environment).split()]
