"""Pads a photograph in each mode, checks and times it against NumPy, and draws the results."""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from skimage import data

import ndpad

WIDTHS = ((200, 200), (300, 300), (0, 0))
CALLS: dict[str, dict[str, Any]] = {
    "constant": {"mode": "constant", "constant_values": 200},
    "edge": {"mode": "edge"},
    "reflect": {"mode": "reflect"},
    "symmetric": {"mode": "symmetric"},
    "wrap": {"mode": "wrap"},
    "linear_ramp": {"mode": "linear_ramp", "end_values": 255},
    "maximum": {"mode": "maximum"},
    "minimum": {"mode": "minimum"},
    "mean": {"mode": "mean"},
    "median": {"mode": "median"},
    "odd reflect": {"mode": "reflect", "reflect_type": "odd"},
}


def seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=20))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    picture = parser.parse_args().picture

    photo = data.chelsea()  # By Stefan van der Walt, CC0. It ships with scikit-image.
    info = ndpad.info()
    print(f"A {photo.shape} photograph, {info['simd']}, {info['threads']} threads\n")
    print(f"{'mode':14}{'NumPy':>11}{'ndpad':>11}{'speed-up':>10}")
    results, speedups = {"input": photo}, []
    for name, options in CALLS.items():
        ours = partial(ndpad.pad, photo, WIDTHS, **options)
        theirs = partial(np.pad, photo, WIDTHS, **options)
        results[name] = ours()
        np.testing.assert_array_equal(results[name], theirs(), strict=True)
        slow, fast = seconds(theirs), seconds(ours)
        speedups.append(slow / fast)
        print(f"{name:14}{slow * 1e3:8.3f} ms{fast * 1e3:8.3f} ms{slow / fast:9.1f}x")
    print(f"\nAll equal to NumPy's, and {geometric_mean(speedups):.1f}x faster (geometric mean).")

    figure = Figure(figsize=(10, 5.7), layout="constrained")
    for axes, (name, image) in zip(figure.subplots(3, 4).flat, results.items(), strict=True):
        axes.imshow(image)
        axes.set_title(name)
        axes.set_axis_off()
    picture.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(picture, dpi=110)
    print(f"The picture is in {picture}")


if __name__ == "__main__":
    main()
