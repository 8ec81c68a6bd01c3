"""The Tcl package against ``F.pad`` from Python, and against the C++ call."""

import ctypes
import os
import subprocess
from functools import partial
from pathlib import Path

import torch

from bench.cases import workloads
from bench.timing import median_seconds


def table(floor_library: Path) -> str:
    """Times include freeing the result. The package is found beside the floor's library."""
    in_cpp = ctypes.CDLL(floor_library).wrap_seconds
    in_cpp.restype = ctypes.c_double
    environment = {**os.environ, "TCLLIBPATH": str(floor_library.resolve().parents[1] / "tcl")}
    rows = [
        "| case | `F.pad` | C++ | Tcl | speed-up | growth in a million calls |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for case in workloads():
        if case.name not in ("rgb-64", "batch-32", "features-28"):
            continue
        width, rank = case.widths[-1][0], len(case.shape)
        words = [" ".join(map(str, each)) for each in (case.shape, [width] * 4)]
        command = ["tclsh", str(Path(__file__).with_suffix(".tcl")), *words]
        tensor = torch.randn(case.shape)
        peer = median_seconds(partial(torch.nn.functional.pad, tensor, [width] * 4, "circular"))
        native = min(in_cpp((ctypes.c_int64 * rank)(*case.shape), rank, width) for _ in "12")
        runs = [subprocess.check_output(command, env=environment).split() for _ in "12"]
        ours, growth = min((float(seconds), int(kib)) for seconds, kib in runs)
        times = " | ".join(f"{each * 1e6:.2f}" for each in (peer, native, ours))
        rows.append(f"| {case.name} | {times} | {peer / ours:.1f} | {growth} KiB |")
    return "\n".join(rows)
