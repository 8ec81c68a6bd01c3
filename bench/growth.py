"""What ten times the size costs in time and memory, beyond the reach of the caches."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import ndpad
from bench import report
from bench.cases import Array
from bench.timing import median_seconds

_SMALL = 12_000_000  # Cells of float32.


def _ones(cells: int, *last: int) -> Array:
    values = np.resize(np.arange(1009, dtype=np.float32), cells)
    return values[: cells - cells % int(np.prod(last))].reshape(-1, *last)


def _pad(*last: int, widths: Any = 2, **options: Any) -> Callable[[int], Any]:
    return lambda cells: partial(ndpad.pad, _ones(cells, *last), widths, **options)


def _wide(mode: str) -> Callable[[int], Any]:
    return lambda cells: partial(ndpad.pad, _ones(50, 5), ((0, cells // 5), (0, 0)), mode)


def _gradient(mode: str) -> Callable[[int], Any]:
    return lambda cells: partial(ndpad.pad_adjoint, _ones(cells, 500), 2, mode)


_CALLS: dict[str, Callable[[int], Any]] = {
    "one row, `reflect`": _pad(mode="reflect"),
    "small planes, `edge`": _pad(14, 14, widths={1: 1, 2: 1}, mode="edge"),
    "a change of order": _pad(1000, mode="wrap", order="F"),
    "a wide border, `symmetric`": _wide("symmetric"),
    "a wide border, `antisymmetric`": _wide("antisymmetric"),
    "`interior`": _pad(300, interior=(1, 0)),
    "`linear_ramp`": _pad(300, mode="linear_ramp"),
    "`mean`": _pad(300, mode="mean"),
    "one row, `median`": _pad(mode="median"),
    "a crop, `maximum`": _pad(300, widths=(-1, 2), mode="maximum"),
    "`pad_adjoint`, `reflect`": _gradient("reflect"),
    "`pad_adjoint`, `mean`": _gradient("mean"),
    "`stack` of more items": lambda cells: partial(
        ndpad.stack, list(_ones(cells, 999)), shape=1024
    ),
}


def _resident_kib(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _cost(call: Callable[[], Any]) -> tuple[float, float]:
    """Seconds, and the peak of added memory in MiB."""
    ndpad.empty_cache()
    Path("/proc/self/clear_refs").write_text("5")  # Linux then starts its peak anew.
    before = _resident_kib("VmRSS")
    call()
    return min(median_seconds(call) for _ in "12"), (_resident_kib("VmHWM") - before) / 1024


def table() -> str:
    limit = ndpad.info()["cache_limit"]
    ndpad.set_cache_limit(0)  # The larger result would not fit, so both get fresh pages.
    rows = []
    for name, make in _CALLS.items():
        (time, memory), (more_time, more_memory) = _cost(make(_SMALL)), _cost(make(10 * _SMALL))
        rows.append([name, f"{more_time / time:.1f}", f"{more_memory / memory:.1f}"])
    ndpad.set_cache_limit(limit)
    return report.table(["call", "time", "memory"], rows)
