"""What a boundary costs a training step, beside zeros: ``python -m bench.boundaries``."""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

import ndpad.torch

SHAPES = [(8, 32, 64, 64), (32, 64, 32, 32), (2, 16, 256, 256), (16, 128, 16, 16)]


def blocks(channels: int, padding_mode: str) -> nn.Module:
    """Seven convolutions, each with a ReLU."""
    torch.manual_seed(0)
    layers = [nn.Conv2d(channels, channels, 3, 1, 1, padding_mode=padding_mode) for _ in range(7)]
    return nn.Sequential(*(each for layer in layers for each in (layer, nn.ReLU())))


def saved_bytes(model: nn.Module, batch: Tensor) -> int:
    """Of the memory that the backward pass needs, counting what is saved twice once."""
    storages = {}

    def note(tensor: Tensor) -> Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        model(batch)
    return sum(each.nbytes() for each in storages.values())


def seconds(model: nn.Module, batch: Tensor, clock: Callable[[], float]) -> float:
    start = clock()
    model.zero_grad()
    model(batch).square().mean().backward()
    return clock() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--modes", nargs="+", default=["circular", "reflect"])
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    print("| input | mode | zeros, ms | PyTorch's time | converted | PyTorch's bytes | converted |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for shape in SHAPES:
        for mode in arguments.modes:
            models = [blocks(shape[1], each) for each in ("zeros", mode, "zeros")]
            ndpad.torch.convert(models[2], mode)
            batch = torch.rand(shape)
            # In turns, so that all see the same load on the machine. The first two warm up.
            rounds = [
                [seconds(x, batch, clock) for x in models] for _ in range(arguments.steps + 2)
            ]
            zeros, *times = map(statistics.median, zip(*rounds[2:], strict=True))
            least, *sizes = (saved_bytes(model, batch) for model in models)
            ratios = [each / zeros for each in times] + [each / least for each in sizes]
            cells = ["x".join(map(str, shape)), mode, f"{1e3 * zeros:.0f}"]
            print("|", " | ".join(cells + [f"{each:.2f}x" for each in ratios]), "|")


if __name__ == "__main__":
    main()
