"""Checks and times one case on a device, in every library."""

import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
import torch

import ndpad
from bench.cases import COPYING, Array, Case
from bench.gpu.peers import PEERS, Call
from bench.result import Result


def measure(case: Case, device: str, peer_names: Iterable[str], *, backward: bool) -> Result:
    widths, mode, options = case.arguments
    array = case.make_input()
    tensor = _to_device(array, device)
    function: Any = ndpad.pad
    argument, grad = tensor, None
    if backward:
        # Small whole numbers, so that every library's sums are exact in any order.
        array = np.floor(ndpad.pad(array, widths, "wrap") / 67) - 1
        function = ndpad.pad_adjoint
        argument = grad = _to_device(array, device)
    # The tests compare the CPU's results with NumPy and with a plain scatter.
    expected = function(array, widths, mode, **options)

    ours = {"ndpad": partial(function, argument, widths, mode, **options)}
    ours["out="] = partial(ours["ndpad"], out=ours["ndpad"]())
    for name, call in ours.items():
        _check(case, name, call(), expected)
    peers = {}
    for name in peer_names:
        try:
            if peer := PEERS[name](case, tensor, grad):
                result = peer()
                # Peers round the computing modes in ways of their own, and sum halves in 16 bits.
                if case.mode in COPYING and not (backward and case.dtype == "float16"):
                    _check(case, name, result, expected)
                peers[name] = peer
        # Peers have limits of rank, size and mode on a GPU that only a call shows.
        except (RuntimeError, ValueError, AssertionError) as error:
            print(f"{case.name}: {name} is left out: {str(error)[:200]}", flush=True)

    half = torch.zeros(
        (case.input_bytes + case.output_bytes) // 2, dtype=torch.uint8, device=device
    )
    return Result(
        case,
        {name: _seconds(call) for name, call in peers.items()},
        {name: _seconds(call) for name, call in ours.items()},
        _seconds(partial(torch.empty_like(half).copy_, half)),
    )


def scaled(case: Case, factor: int) -> Case:
    """With a longer first axis, and in a layout that a tensor can have."""
    layout = "C" if case.layout == "reversed" else case.layout
    return replace(case, shape=(case.shape[0] * factor, *case.shape[1:]), layout=layout)


def _to_device(array: Array, device: str) -> Any:
    """With the same strides, gaps included."""
    host = torch.from_numpy(array)
    tensor = torch.empty_strided(host.shape, host.stride(), dtype=host.dtype, device=device)
    return tensor.copy_(host)


def _seconds(call: Call) -> float:
    """Wall time over a queue of up to 30 calls whose results are dropped, at best of three."""

    def queue(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count - 1):
            call()
        if isinstance(result := call(), jax.Array):
            result.block_until_ready()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    queue(2)
    count = max(1, min(30, int(0.1 / queue(1))))
    return min(queue(count) for _ in range(3))


def _check(case: Case, name: str, result: Any, expected: Array) -> None:
    if isinstance(result, torch.Tensor):
        result = result.detach().cpu().numpy()
    values = np.asarray(result.get() if name == "CuPy" else result).reshape(expected.shape)
    if np.array_equal(values, expected):
        return
    tolerance = 1e-2 if case.dtype == "float16" else 1e-4
    error = np.abs(values.astype(float) - expected).max() / np.abs(expected).max()
    if case.mode in COPYING or expected.dtype.kind != "f" or not error <= tolerance:
        raise AssertionError(f"{name} gives other values than ndpad on the CPU, on {case}")
