"""Gives each image of a batch its own random crop, with no padded copy, and draws the batch."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from skimage import data

import ndpad

SIZE, MARGIN = 128, 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    photo = data.astronaut()[::4, ::4]  # By NASA, in the public domain. It ships with scikit-image.
    batch = np.stack([photo] * 6)  # Items, rows, columns and channels.
    starts = np.random.default_rng(0).integers(-MARGIN, MARGIN + 1, (len(batch), 2))
    rows = {
        "reflect": ndpad.windows(batch, starts, SIZE, "reflect", batch_axis=0, channel_axis=-1),
        "fill": ndpad.windows(
            batch, starts, SIZE, batch_axis=0, fill=(124, 116, 104), channel_axis=-1
        ),
    }
    figure = Figure(figsize=(8, 3), layout="constrained")
    for line, (mode, crops) in zip(figure.subplots(2, len(batch)), rows.items(), strict=True):
        line[0].set_ylabel(mode)
        for axes, start, crop in zip(line, starts.tolist(), crops, strict=True):
            axes.imshow(crop)
            axes.set(xticks=[], yticks=[], xlabel=str(start))
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
