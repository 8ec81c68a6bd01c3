"""A training step of whole models, and single pads, before and after ``ndpad.torch.enable``."""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

import ndpad.torch
from bench import networks, report

Step = Callable[[], Any]

# Larger than the tests' sizes, so that the operations outweigh Python.
_MODELS: dict[str, Callable[[], networks.Network]] = {
    "ResNet-18": partial(networks.resnet18, 128, 4),
    "tf_efficientnet_b0": partial(networks.efficientnet, 128, 4),
    "AutoencoderKL": partial(networks.autoencoder, 64, 2),
    "Wan VAE": partial(networks.video_autoencoder, 48, 1),
    "U-Net, `zeros`": partial(networks.unet, 128, 4),
    "U-Net, `reflect`": partial(networks.unet, 128, 4, "reflect"),
    "U-Net, `circular`": partial(networks.unet, 128, 4, "circular"),
    "Whisper": partial(networks.whisper, 1000, 4),
    "Swin": partial(networks.swin, 128, 4),
}
_SHAPES = [(1, 2, 4, 4), (2, 16, 32, 32), (8, 64, 56, 56)]


def _before_and_after(measure: Callable[[], Any], after_first: bool = False) -> list[Any]:
    results = {}
    for is_after in (after_first, not after_first):
        (ndpad.torch.enable if is_after else ndpad.torch.disable)()
        results[is_after] = measure()
    ndpad.torch.disable()
    return [results[False], results[True]]


def _times(step: Step, rounds: int, calls: int = 1) -> tuple[float, float, float]:
    """The median seconds before and after, and the median of the rounds' gains."""

    def seconds() -> float:
        # After a switch, glibc gives the first results of a tight loop fresh memory.
        for _ in range(0 if calls == 1 else 10):
            step()
        start = time.perf_counter()
        for _ in range(calls):
            step()
        return (time.perf_counter() - start) / calls

    # In turns, so that both see the same load on the machine. The first two rounds warm up.
    pairs = [_before_and_after(seconds, turn % 2 == 1) for turn in range(rounds + 2)][2:]
    before, after = map(statistics.median, zip(*pairs, strict=True))
    return before, after, statistics.median(first / second for first, second in pairs)


def _training_step(model: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
    torch.manual_seed(0)  # For the layers that drop at random.
    loss = networks.main_output(model(*inputs)).square().mean()
    loss.backward()
    model.zero_grad()
    return loss.detach()


def _saved_bytes(model: nn.Module, inputs: tuple[Tensor, ...]) -> int:
    """Those that the backward pass keeps alive, apart from the weights."""
    storages = {}

    def note(tensor: Tensor) -> None:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with torch.autograd.graph.saved_tensors_hooks(note, id):
        model(*inputs)
    weights = {each.untyped_storage().data_ptr() for each in model.parameters()}
    return sum(each.nbytes() for address, each in storages.items() if address not in weights)


def _profile(step: Step) -> tuple[int, int]:
    """The calls of ``F.pad``, and the peak of the bytes that the step's tensors add."""
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        step()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    changes = [event.nbytes() for event in events if event.name() == "[memory]"]
    return sum(event.name() == "aten::pad" for event in events), max(itertools.accumulate(changes))


def _model_row(name: str, rounds: int) -> list[str]:
    torch.manual_seed(0)
    network = _MODELS[name]()
    step = partial(_training_step, *network)
    torch.testing.assert_close(*_before_and_after(step))
    before, after, gain = _times(step, rounds)
    saved = _before_and_after(partial(_saved_bytes, *network))
    pads, peaks = zip(*_before_and_after(partial(_profile, step)), strict=True)
    sizes = [f"{each / 2**20:.1f}" for each in (*saved, *peaks)]
    return [name, str(pads[0]), f"{before * 1e3:.1f}", f"{after * 1e3:.1f}", f"{gain:.2f}x", *sizes]


def _call_row(mode: str, shape: tuple[int, ...], rounds: int) -> list[str]:
    pad = partial(nn.functional.pad, pad=(1, 1, 1, 1), mode=mode)
    tensor, leaf = torch.rand(shape), torch.rand(shape, requires_grad=True)
    grad, calls = pad(tensor), max(3, 100_000 // (tensor.numel() + 1000))
    steps = (partial(pad, tensor), lambda: torch.autograd.grad(pad(leaf), leaf, grad))
    times = [each for step in steps for each in _times(step, rounds, calls)[:2]]
    return [f"`{mode}`, {'x'.join(map(str, shape))}", *(f"{each * 1e6:.1f}" for each in times)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.models", description=__doc__)
    parser.add_argument("--rounds", type=int, default=40, help="timed steps before, and after")
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    options = parser.parse_args()
    print(
        f"ndpad {ndpad.__version__}, torch {torch.__version__}, {torch.get_num_threads()} threads"
    )

    header = ["model", "pads", "ms before", "after", "gain"]
    header += ["MiB saved before", "after", "peak MiB before", "after"]
    rows = [_model_row(name, options.rounds) for name in _MODELS if options.only in name]
    print("", report.table(header, rows), sep="\n", flush=True)

    header = ["`F.pad` by 1", "µs before", "after", "with backward, before", "after"]
    modes = [mode for mode in ("constant", "reflect", "circular") if options.only in mode]
    rows = [_call_row(mode, shape, options.rounds) for mode in modes for shape in _SHAPES]
    print("", report.table(header, rows), sep="\n")


if __name__ == "__main__":
    main()
