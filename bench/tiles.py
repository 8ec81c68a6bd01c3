"""Segments a volume by tiles with ``map_tiles`` and with MONAI, each in a process of its own."""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

CLASSES, TILE, OVERLAP = 40, 64, 0.25
Function = Callable[[Tensor], Tensor]


def scores() -> Function:
    """The cheapest function that has new scores for each tile."""
    slopes, offsets = torch.randn(2, CLASSES, 1, 1, 1)
    return lambda tiles: torch.addcmul(offsets, slopes, tiles)


def network() -> Function:
    """A 3-D U-Net of three levels, with random weights."""

    def stage(layer: Any, inputs: int, outputs: int, *shape: int) -> Any:
        return nn.Sequential(layer(inputs, outputs, *shape), nn.InstanceNorm3d(outputs), nn.PReLU())

    downs = [stage(nn.Conv3d, *each, 3, 2, 1) for each in ((1, 16), (16, 32), (32, 64))]
    ups = [stage(nn.ConvTranspose3d, *each, 3, 2, 1, 1) for each in ((64, 32), (64, 16))]
    last = nn.ConvTranspose3d(32, CLASSES, 2, 2)

    def forward(features: Tensor) -> Tensor:
        levels = [features := down(features) for down in downs]
        for up, skipped in zip(ups, levels[1::-1], strict=True):
            features = torch.cat([up(features), skipped], 1)
        return last(features)

    return forward


FUNCTIONS = {"scores": scores, "network": network}


class Timed:
    def __init__(self, function: Function) -> None:
        self.function, self.seconds = function, 0.0

    def __call__(self, tensor: Tensor) -> Tensor:
        start = time.perf_counter()
        result = self.function(tensor)
        self.seconds += time.perf_counter() - start
        return result


def _monai() -> Callable[..., Tensor]:
    from monai.inferers import sliding_window_inference

    return lambda function, volume, reduce: reduce(
        sliding_window_inference(volume[None], (TILE,) * 3, 1, function, OVERLAP, "gaussian")[0]
    )


def _ndpad() -> Callable[..., Tensor]:
    import ndpad

    centres = np.arange(TILE) - (TILE - 1) / 2
    bell = np.exp(-0.5 * (8 * centres / TILE) ** 2)
    weights = np.maximum(bell[:, None, None] * bell[:, None] * bell, 1e-3)  # As MONAI's are.
    return lambda function, volume, reduce: ndpad.map_tiles(
        function, volume, (TILE,) * 3, overlap=OVERLAP, last="back", blend=weights, reduce=reduce
    )


TOOLS = {"MONAI": _monai, "ndpad": _ndpad}


def _resident_mb(field: str) -> float:
    return (
        int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1.024e-3
    )


def measure(tool: str, name: str, side: int, labels: str) -> list[float]:
    torch.manual_seed(0)
    function, argmax = Timed(FUNCTIONS[name]()), Timed(lambda each: each.argmax(0))
    volume, run = torch.randn(1, side, side, side), TOOLS[tool]()
    with torch.inference_mode():
        run(function.function, volume[:, :TILE, :TILE, :TILE], argmax.function)
        Path("/proc/self/clear_refs").write_text("5")  # Linux then starts its peak anew.
        before, start = _resident_mb("VmRSS"), time.perf_counter()
        result = run(function, volume, argmax)
        seconds, peak = time.perf_counter() - start, _resident_mb("VmHWM") - before
    np.save(labels, result.numpy().astype(np.uint8))
    outside = seconds - function.seconds
    return [seconds, outside, outside - argmax.seconds, peak]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.tiles", description=__doc__)
    parser.add_argument("--side", type=int, default=256, help="of the volume")
    parser.add_argument("--rounds", type=int, default=3, help="of which the best is shown")
    parser.add_argument("--function", choices=FUNCTIONS, action="append", help="the default is all")
    parser.add_argument("--monai-python", default=sys.executable, help="if MONAI needs another")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        print(json.dumps(measure(*json.loads(given.measure))))
        return
    print("| function | tool | all, s | outside the function, s | less the argmax, s | peak, MB |")
    print("|---|---|--:|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        for name in given.function or FUNCTIONS:
            for tool, python in zip(TOOLS, (given.monai_python, sys.executable), strict=True):
                job = json.dumps([tool, name, given.side, f"{folder}/{tool}.npy"])
                command = [python, "-m", "bench.tiles", "--measure", job]
                runs = [json.loads(subprocess.check_output(command)) for _ in range(given.rounds)]
                *times, peak = min(runs, key=lambda run: run[1])
                print(f"| {name} | {tool} |", *(f"{x:.2f} |" for x in times), f"{peak:,.0f} |")
            theirs, ours = (np.load(f"{folder}/{tool}.npy") for tool in TOOLS)
            # Scores that tie to within a rounding may fall either way.
            if (share := np.mean(theirs != ours)) > 1e-4:
                raise SystemExit(f"{share:.2%} of the labels differ from MONAI's")


if __name__ == "__main__":
    main()
