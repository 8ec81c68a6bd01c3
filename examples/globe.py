"""Pads a global weather field across the poles and the date line, and draws it."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

import ndpad

WIDTH = 30


def temperature() -> NDArray[np.float64]:
    """A made-up field on cells of one degree: warm tropics, a wave, and a storm by the pole."""
    lat, lon = np.radians(np.meshgrid(89.5 - np.arange(180), np.arange(360), indexing="ij"))
    x, y, z = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    storm = np.exp(-25 * ((x - 0.15) ** 2 + (y - 0.25) ** 2 + (z - 0.95) ** 2))
    field: NDArray[np.float64] = 27 - 40 * z**2 + 6 * np.cos(lat) * np.sin(5 * lon) + 45 * storm
    field += 12 * x
    return field


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    field = temperature()
    pictures = {
        "zeros: a seam all round": ndpad.pad(field, WIDTH),
        "pole: the sphere goes on": ndpad.pad(field, WIDTH, "pole", lon_axis=1),
    }
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    for axes, (title, padded) in zip(figure.subplots(1, 2), pictures.items(), strict=True):
        axes.imshow(padded, cmap="RdYlBu_r")
        axes.add_patch(Rectangle((WIDTH - 0.5, WIDTH - 0.5), 360, 180, fill=False, linestyle=":"))
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
