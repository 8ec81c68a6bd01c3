"""The Tcl package against ``F.pad`` from Python, and against the C++ call."""

from functools import partial
from pathlib import Path

import torch

from bench import native
from bench.cases import workloads
from bench.timing import median_seconds


def table(floor_library: Path) -> str:
    """Times include freeing the result."""
    rows = [
        "| case | `F.pad` | C++ | Tcl | speed-up | growth in a million calls |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for case in workloads():
        if case.name not in ("rgb-64", "batch-32", "features-28"):
            continue
        width, array = case.widths[-1][0], case.make_input()
        tensor = torch.from_numpy(array)
        peer = median_seconds(partial(torch.nn.functional.pad, tensor, [width] * 4, "circular"))
        in_cpp = min(native.in_cpp(floor_library, case, array) for _ in "12")
        command = "1000000", "torch::circular_pad2d", f"{width} " * 4
        ours, growth = min(native.in_tcl(floor_library, case, *command) for _ in "12")
        times = " | ".join(f"{each * 1e6:.2f}" for each in (peer, in_cpp, ours))
        rows.append(f"| {case.name} | {times} | {peer / ours:.1f} | {growth:.0f} KiB |")
    return "\n".join(rows)
