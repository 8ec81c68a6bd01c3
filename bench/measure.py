"""Checks and times one case, in every library."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ndpad
from bench.cases import COPYING, Array, Case
from bench.peers import PEERS
from bench.result import Result
from bench.timing import cold_seconds, median_seconds

_BUDGET = 0.03  # Seconds for one median.

Floor = Callable[[int, int], float]  # From the bytes read and the bytes written to seconds.


def load_floor(path: str) -> Floor:
    function = ctypes.CDLL(path).copy_floor
    function.argtypes = [ctypes.c_int64, ctypes.c_int64, ctypes.c_int]
    function.restype = ctypes.c_double
    return lambda read, written: float(function(read, written, ndpad.info()["threads"]))


def measure(case: Case, floor: Floor, *, in_detail: bool) -> Result:
    array = case.make_input()
    widths, mode, options = case.arguments
    expected = np.pad(array, widths, mode, **options)
    ours = {
        "ndpad": partial(ndpad.pad, array, widths, mode, **options),
        "drop-in": partial(ndpad.numpy.pad, array, widths, mode, **options),
    }
    if in_detail:
        ours["out="] = partial(ours["ndpad"], out=ours["ndpad"]())
    peers = {name: call for name, peer in PEERS.items() if (call := peer(case, array))}
    for name, call in (ours | peers).items():
        # Peers other than NumPy round the computing modes in ways of their own.
        if name in ours or case.mode in COPYING:
            check(case, name, call(), expected)

    # The better of two rounds, so that a busy moment on the machine hurts no one library.
    # A peer that is far behind gets one, but for NumPy, whose time has ratios of its own.
    times = {name: median_seconds(call, _BUDGET) for name, call in (ours | peers).items()}
    close = 2 * min(times[name] for name in peers)
    for name, call in (ours | peers).items():
        if name in ours or name == "NumPy" or times[name] < close:
            times[name] = min(times[name], median_seconds(call, _BUDGET))
    our_times = {name: times[name] for name in ours}
    threads = ndpad.info()["threads"]
    if in_detail:
        ndpad.set_num_threads(1)
        our_times["1 thread"] = median_seconds(ours["ndpad"])
        ndpad.set_num_threads(threads)
        our_times["cold"] = _cold(case, array, ndpad.pad)
        our_times["NumPy cold"] = _cold(case, array, np.pad)
    fastest_copy = min(floor(case.read_bytes, case.output_bytes) for _ in range(2))
    return Result(case, {name: times[name] for name in peers}, our_times, fastest_copy)


def _cold(case: Case, array: Array, pad: Callable[..., Any]) -> float:
    widths, mode, options = case.arguments
    count = min(200, max(4, (256 << 20) // case.output_bytes))
    calls = [partial(pad, array.copy("K"), widths, mode, **options) for _ in range(count)]
    times = []
    for _ in range(3):
        ndpad.empty_cache()
        times.append(cold_seconds(calls))
    return min(times)


def check(case: Case, name: str, result: Any, expected: Array) -> None:
    values = np.asarray(result).reshape(expected.shape)
    if np.array_equal(values, expected):
        return
    rounds_freely = expected.dtype.kind == "f" and case.mode in ("mean", "reflect_odd")
    if not rounds_freely:
        raise AssertionError(f"{name} gives other values than NumPy on {case}")
    tolerance = 1e-2 if case.dtype == "float16" else 1e-4
    error = np.abs(values.astype(float) - expected).max() / np.abs(expected).max()
    if not error <= tolerance:
        raise AssertionError(f"{name} is {error:.1e} from NumPy on {case}")
