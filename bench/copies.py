"""The copy kernels where they are furthest from a plain copy, and a pad whose result is read."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import ndpad
from bench.cases import Case
from bench.comparison import Comparison, against_floor
from bench.measure import Floor, check
from bench.peers import PEERS
from bench.timing import median_seconds


def over_floor(cases: Sequence[Case], floor: Floor) -> list[Comparison]:
    """Each result is in C order, whatever its input's."""
    rows = []
    for case in cases:
        array = case.make_input()
        widths, mode, _ = case.arguments
        call = partial(ndpad.pad, array, widths, mode, order="C")
        numpy = PEERS["NumPy"](case, array)
        assert numpy is not None
        check(case, "ndpad", call(), numpy())
        name = f"{case.name} {case.dtype} {case.shape} {case.layout} {mode}"
        rows.append(against_floor(name, floor, case.read_bytes, case.output_bytes, call))
    return rows


def with_a_reader(cases: Sequence[Case]) -> list[Comparison]:
    """Against the fastest peer, where the next step reads all of each one's result."""

    def seconds(pad: Callable[[], Any]) -> float:
        return median_seconds(lambda: np.asarray(pad()).ravel("K").view(np.uint8).max())

    rows = []
    for case in cases:
        array = case.make_input()
        peers = [call for peer in PEERS.values() if (call := peer(case, array))]
        ours = partial(ndpad.pad, array, *case.arguments[:2])
        rows.append(Comparison(case.name, min(map(seconds, peers)), seconds(ours)))
    return rows


def streamed_stores(library: str) -> list[Comparison]:
    """Against cached stores, with a reader. The kernels should stream where that gains."""
    function = ctypes.CDLL(library).pad_and_read
    function.argtypes = [ctypes.c_int64, ctypes.c_int64, ctypes.c_bool]
    function.restype = ctypes.c_double
    rows = []
    for mebibytes in (8, 16, 24, 32, 48, 64, 128):
        for width in (1, 28):
            planes = (mebibytes << 20) // (4 * (56 + 2 * width) ** 2)
            times = [min(function(planes, width, streams) for _ in "12") for streams in (0, 1)]
            rows.append(Comparison(f"{mebibytes} MiB, width {width}", *times))
    return rows
