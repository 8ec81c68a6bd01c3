"""Upscales a photograph by tiles, with seams and without, and draws both."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from skimage import data, filters, transform

import ndpad

SCALE, TILE, HALO = 3, 48, 12


def upscale(images: NDArray[Any]) -> NDArray[Any]:
    """Stands in for a network: it sharpens and enlarges a batch, and sees zeros beyond its edge."""
    blurred = filters.gaussian(images, (0, 2, 2, 0), mode="constant")
    sharp = images + 0.8 * (images - blurred)
    large = [transform.rescale(each, SCALE, order=1, channel_axis=-1) for each in sharp]
    return np.stack(large).clip(0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    photo = data.astronaut()[30:200, 140:330].astype(np.float32) / 255

    results = {
        "plain tiles": ndpad.map_tiles(upscale, photo, TILE, axes=(0, 1)),
        f"halo={HALO}": ndpad.map_tiles(upscale, photo, TILE, axes=(0, 1), halo=HALO, batch_size=4),
    }

    # What the function gives for the whole photograph at once, with the same mirrored surroundings.
    whole = upscale(ndpad.pad(photo, {0: HALO, 1: HALO}, "reflect")[None])[0]
    whole = ndpad.unpad(whole, {0: SCALE * HALO, 1: SCALE * HALO})
    np.testing.assert_allclose(results[f"halo={HALO}"], whole, atol=1e-5)

    figure = Figure(figsize=(10, 4.7), layout="constrained")
    for axes, (title, result) in zip(figure.subplots(1, 2), results.items(), strict=True):
        axes.imshow(result)
        axes.set_title(f"{title}: largest error {255 * abs(result - whole).max():.0f} of 255")
        axes.set_axis_off()
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
