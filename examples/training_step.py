"""Times a training step of two small networks before and after ``ndpad.torch.convert``."""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

import ndpad.torch


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        result: Tensor = input + super().forward(input)
        return result


def image_network(width: int = 16) -> nn.Module:
    """A style-transfer network, whose borders are mirrored."""

    def block(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
        return [nn.ReflectionPad2d(kernel // 2), nn.Conv2d(inputs, outputs, kernel)]

    residuals = [
        Residual(*block(width, width, 3), nn.ReLU(), *block(width, width, 3)) for _ in "123"
    ]
    return nn.Sequential(*block(3, width, 7), nn.ReLU(), *residuals, *block(width, 3, 7))


class PeriodicUNet(nn.Module):
    """A U-Net for a field on a periodic grid."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()

        def stage(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="circular"),
                nn.ReLU(),
                nn.Conv2d(outputs, outputs, 3, padding=1, padding_mode="circular"),
                nn.ReLU(),
            )

        self.down = stage(3, width)
        self.bottom = nn.Sequential(nn.AvgPool2d(2), stage(width, 2 * width), nn.Upsample(None, 2))
        self.up = nn.Sequential(stage(3 * width, width), nn.Conv2d(width, 3, 1))

    def forward(self, field: Tensor) -> Tensor:
        skipped = self.down(field)
        result: Tensor = self.up(torch.cat([skipped, self.bottom(skipped)], 1))
        return result


def trainer(model: Any, batch: Tensor) -> Callable[[], float]:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step() -> float:
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(batch), batch)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def seconds(step: Callable[[], float]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--size", type=int, default=64, help="of the square images")
    parser.add_argument("--eager-only", action="store_true")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    batch = torch.rand(8, 3, arguments.size, arguments.size)

    print("| network | how | before, ms | after, ms | gain |\n|---|---|--:|--:|--:|")
    for name, network in (("image network", image_network()), ("U-Net", PeriodicUNet())):
        for how in ["eager"] if arguments.eager_only else ["eager", "compiled"]:
            models = [copy.deepcopy(network), ndpad.torch.convert(copy.deepcopy(network))]
            steps = [
                trainer(torch.compile(each) if how == "compiled" else each, batch)
                for each in models
            ]
            for _ in range(3):
                torch.testing.assert_close(*(step() for step in steps), rtol=1e-4, atol=0)
            # In turns, so that both see the same load on the machine.
            rounds = [[seconds(step) for step in steps] for _ in range(arguments.steps)]
            before, after = (1e3 * statistics.median(each) for each in zip(*rounds, strict=True))
            print(f"| {name} | {how} | {before:.1f} | {after:.1f} | {before / after:.2f}x |")


if __name__ == "__main__":
    main()
