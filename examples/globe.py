"""Pads global weather fields across the poles and the date line, and draws them."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

import ndpad

WIDTH = 30


def temperature(lat: NDArray[np.float64], lon: NDArray[np.float64]) -> NDArray[np.float64]:
    """A made-up field: warm tropics, a wave, and a storm by the pole."""
    x, y, z = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    storm = np.exp(-25 * ((x - 0.15) ** 2 + (y - 0.25) ** 2 + (z - 0.95) ** 2))
    field: NDArray[np.float64] = 27 - 40 * z**2 + 6 * np.cos(lat) * np.sin(5 * lon) + 45 * storm
    field += 12 * x
    return field


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    lat, lon = np.radians(np.meshgrid(89.5 - np.arange(180), np.arange(360), indexing="ij"))
    field = temperature(lat, lon)
    wind = np.sin(lat) * np.cos(lon)  # The eastward part of a wind that blows over both poles.
    pictures = {
        "zeros: a seam all round": ndpad.pad(field, WIDTH),
        "pole: the sphere goes on": ndpad.pad(field, WIDTH, "pole", lon_axis=1),
        "a wind: backwards beyond the poles": ndpad.pad(wind, WIDTH, "pole", lon_axis=1),
        "negate: the wind goes on": ndpad.pad(wind, WIDTH, "pole", lon_axis=1, negate=True),
    }
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    for axes, (title, padded) in zip(figure.subplots(2, 2).flat, pictures.items(), strict=True):
        axes.imshow(padded, cmap="RdYlBu_r")
        axes.add_patch(Rectangle((WIDTH - 0.5, WIDTH - 0.5), 360, 180, fill=False, linestyle=":"))
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
