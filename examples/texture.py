"""Draws four copies of a network's texture side by side, before and after it is converted."""

import argparse
from pathlib import Path

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from torch import Tensor, nn

import ndpad.torch


class Marble(nn.Module):
    """A generator with random weights. Its layers pad, and so do the calls in its ``forward``."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(width, width, 4, stride=2, padding=1)
        self.stages = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(4))

    def forward(self, noise: Tensor) -> Tensor:
        features = self.up(noise)
        for stage in self.stages:
            features = F.interpolate(features, scale_factor=2, mode="bicubic")
            features = torch.tanh(stage(features / features.std()))
        field = F.avg_pool2d(features, 5, stride=1, padding=2).mean(1)
        return torch.sin(2.5 * field / field.std())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to draw to")
    torch.manual_seed(0)
    model, noise = Marble().requires_grad_(False), torch.randn(1, 16, 3, 3)
    textures = {"as built: seams": model(noise)}
    ndpad.torch.convert(model, mode="wrap")
    textures['convert(model, mode="wrap"): none'] = model(noise)

    figure = Figure(figsize=(7, 3.9), layout="constrained")
    for axes, (title, texture) in zip(figure.subplots(1, 2), textures.items(), strict=True):
        axes.imshow(texture[0].tile(2, 2).numpy(), cmap="bone")
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(parser.parse_args().picture, dpi=100)


if __name__ == "__main__":
    main()
