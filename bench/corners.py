"""A hunt for slow corners: random cases of every kind, through each interface."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import torch

import ndpad
import ndpad.torch
from bench import native, report
from bench.cases import COPYING, Array, Case
from bench.measure import Floor, check
from bench.peers import PEERS
from bench.timing import median_seconds
from bench.torch_form import torch_form

_LARGE = 1 << 20
_NOISE = 1.1
_TCL_TYPES = ("int32", "int64", "float32", "float64")

_seconds = partial(median_seconds, budget=0.008, pause=0.004)


class Timing(NamedTuple):
    interface: str
    ours: float
    peer: float  # Infinite where no peer can do the case.
    peer_name: str


class Corner(NamedTuple):
    case: Case
    floor: float
    timings: list[Timing]


def sections(cases: Sequence[Case], floor: Floor, library: Path, log: Path) -> list[str]:
    corners = []
    with log.open("w") as lines:
        for case in cases:
            corner = _measure(case, floor, library)
            # A case that seems behind gets a second try, as a busy moment is the likelier cause.
            if any(each.ours > each.peer * _NOISE for each in corner.timings):
                corner = _best(corner, _measure(case, floor, library))
            corners.append(corner)
            print(json.dumps([vars(case), corner.floor, corner.timings]), file=lines, flush=True)
    return [_summary(corners), *_worst(corners)]


def _best(first: Corner, second: Corner) -> Corner:
    timings = [
        one._replace(ours=min(one.ours, other.ours), peer=min(one.peer, other.peer))
        for one, other in zip(first.timings, second.timings, strict=True)
    ]
    return Corner(first.case, min(first.floor, second.floor), timings)


def _measure(case: Case, floor: Floor, library: Path) -> Corner:
    array = case.make_input()
    time.sleep(0.02)
    timings = [*_forward(case, array, library), *_backward(case, array), *_in_torch(case, array)]
    is_large = case.output_bytes >= _LARGE
    return Corner(
        case, floor(case.read_bytes, case.output_bytes) if is_large else math.nan, timings
    )


def _forward(case: Case, array: Array, library: Path) -> Iterator[Timing]:
    widths, mode, options = case.arguments
    ours = partial(ndpad.pad, array, widths, mode, **options)
    # Before any peer has run, whose threads would go on spinning.
    time_in_cpp, time_in_numpy = native.in_cpp(library, case, array), _seconds(ours)
    peers = {name: call for name, peer in PEERS.items() if (call := peer(case, array))}
    check(case, "ndpad", ours(), peers["NumPy"]())
    times = {name: _seconds(call) for name, call in peers.items()}
    name = min(times, key=times.__getitem__)
    yield Timing("C++", time_in_cpp, times[name], name)
    yield Timing("ndpad.pad", time_in_numpy, times[name], name)
    if not case.crops:
        drop_in = partial(ndpad.numpy.pad, array, widths, mode, **options)
        yield Timing("ndpad.numpy.pad", _seconds(drop_in), times["NumPy"], "NumPy")
    if case.layout == "C" and case.dtype in _TCL_TYPES and case.mode in COPYING:
        pairs = " ".join(f"{{{before} {after}}}" for before, after in widths)
        (seconds,) = native.in_tcl(library, case, "0", "ndpad::pad", pairs, "-mode", mode)
        yield Timing("Tcl", seconds, times[name], name)


def _backward(case: Case, array: Array) -> Iterator[Timing]:
    if array.dtype.kind != "f":
        return
    widths, mode, options = case.arguments
    grad = ndpad.pad(array, widths, mode, **options)
    call = partial(ndpad.pad_vjp, array, grad, widths, mode, **options)
    yield Timing("ndpad.pad_vjp", _seconds(call), math.inf, "")


def _in_torch(case: Case, array: Array) -> Iterator[Timing]:
    form = torch_form(case, array)
    if form is None:
        return
    call, tensor = form
    pads: list[Callable[..., Any]] = [ndpad.torch.pad, torch.nn.functional.pad]
    calls = [partial(pad, tensor, call.keywords["pad"], call.keywords["mode"]) for pad in pads]
    yield Timing("ndpad.torch.pad", _seconds(calls[0]), _seconds(calls[1]), "PyTorch")
    if array.dtype.kind == "f":
        tensor.requires_grad_()
        results = [each() for each in calls]
        grad = torch.ones_like(results[0])
        ours, peer = (
            _seconds(partial(torch.autograd.grad, result, tensor, grad, retain_graph=True))
            for result in results
        )
        yield Timing("PyTorch's backward", ours, peer, "PyTorch")


def _summary(corners: list[Corner]) -> str:
    rows = []
    pairs = [(corner, timing) for corner in corners for timing in corner.timings]
    for interface in dict.fromkeys(timing.interface for _, timing in pairs):
        own = [pair for pair in pairs if pair[1].interface == interface]
        gains = [timing.peer / timing.ours for _, timing in own if timing.peer < math.inf]
        costs = [
            timing.ours / corner.floor
            for corner, timing in own
            if corner.floor > 0 and corner.case.mode in COPYING
        ]
        behind = sum(gain * _NOISE < 1 for gain in gains)
        cells = [f"{geometric_mean(gains):.2f}", f"{min(gains):.2f}", str(behind)] if gains else []
        over = [f"{geometric_mean(costs):.2f}", f"{np.max(costs):.2f}"] if costs else ["", ""]
        rows.append([interface, str(len(own)), *(cells or [""] * 3), *over])
    header = ["interface", "cases", "speed-up", "lowest", "behind", "over floor", "highest"]
    return report.table(header, rows)


def _worst(corners: list[Corner]) -> Iterator[str]:
    pairs = [(corner, timing) for corner in corners for timing in corner.timings]
    ratios: dict[str, Callable[[Corner, Timing], float]] = {
        "the fastest peer": lambda _, timing: timing.ours / timing.peer,
        "the floor": lambda corner, timing: timing.ours / corner.floor if corner.floor > 0 else 0,
    }
    for title, ratio in ratios.items():
        rows = [
            [f"{ratio(corner, timing):.2f}", timing.interface, timing.peer_name, str(corner.case)]
            for corner, timing in sorted(pairs, key=lambda pair: -ratio(*pair))[:25]
        ]
        yield f"## The highest times over {title}"
        yield report.table(["ratio", "interface", "peer", "case"], rows)
