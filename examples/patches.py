"""Cuts patches around points, most of them near an edge of the image, and draws them."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from skimage import data

import ndpad

SIZE = 91


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    image = data.coins()  # From the Brooklyn Museum, with no known copyright.
    points = np.array([[10, 15], [45, 335], [195, 155], [268, 358], [298, 45]])
    starts = points - SIZE // 2
    patches, inside = ndpad.windows(image, starts, SIZE, "reflect", return_mask=True)

    figure = Figure(figsize=(9, 2.8), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(1, 2))
    whole = left.subplots()
    whole.imshow(image, cmap="gray")
    whole.set_axis_off()
    grid = right.subplots(2, len(points))
    for column, (row, first), patch, mask in zip(grid.T, starts, patches, inside, strict=True):
        whole.add_patch(Rectangle((first, row), SIZE, SIZE, fill=False, color="C1", clip_on=False))
        for axes, cells in zip(column, (patch, 255 * mask), strict=True):
            axes.imshow(cells, cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[])
    grid[0, 0].set_ylabel("patch")
    grid[1, 0].set_ylabel("mask")
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
