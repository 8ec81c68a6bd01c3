"""Draws each mode on a short signal."""

import argparse
from pathlib import Path

import numpy as np
from demo import CALLS
from matplotlib.figure import Figure

import ndpad

SIGNAL = np.array([90, 130, 210, 170, 120, 60, 45], float)
WIDTH = 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    calls = CALLS | {"odd symmetric": {"mode": "symmetric", "reflect_type": "odd"}}
    colours = ["#9db9d6"] * WIDTH + ["#1d4e80"] * len(SIGNAL) + ["#9db9d6"] * WIDTH
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    grid = figure.subplots(3, 4, sharey=True)
    for axes, (name, options) in zip(grid.flat, calls.items(), strict=True):
        axes.bar(range(len(colours)), ndpad.pad(SIGNAL, WIDTH, **options), color=colours)
        axes.set_title(name)
        axes.set_axis_off()
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
