"""Ragged batches and concatenations against PyTorch's ways. Each batch has new lengths."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

import ndpad
import ndpad.torch
from bench.comparison import Comparison, compare
from bench.streams import stack_by_hand

Batch = list[torch.Tensor]
Case = tuple[str, Callable[[], list[Batch]], Callable[[Batch], Any], Callable[[Batch], Any]]
Shape = Sequence[int | tuple[int, int]]  # A pair is the range of a size that varies.

_TOKENS = [(8, (8, 128)), (32, (16, 512)), (256, (8, 128)), (64, (128, 4096))]
_SEQUENCES: list[tuple[str, int, Shape, torch.dtype]] = [
    ("waveforms", 16, [(16_000, 160_000)], torch.float32),
    ("long waveforms", 32, [(80_000, 480_000)], torch.float32),
    ("mel frames", 32, [(200, 1600), 80], torch.float32),
    ("image strips", 32, [(100, 800), 64, 3], torch.uint8),
    ("video clips", 8, [(4, 16), 3, 112, 112], torch.float32),
]
_IMAGES: list[tuple[str, int, Shape, torch.dtype]] = [
    ("images", 16, [3, (160, 320), (160, 320)], torch.float32),
    ("detection images", 4, [3, (480, 800), (640, 1333)], torch.float32),
    ("photos", 32, [(200, 500), (200, 500), 3], torch.uint8),
    ("glyphs", 256, [1, (16, 32), (16, 32)], torch.float32),
    ("spectrograms", 32, [80, (200, 1600)], torch.float32),
]
_FRAMES = [(512, 1, 32, torch.float32), (256, 4, 64, torch.bfloat16), (96, 4, 128, torch.float32),
           (128, 4, 256, torch.bfloat16)]  # fmt: skip


def groups(seed: int, only: str) -> dict[str, list[Comparison]]:
    rng = np.random.default_rng(seed)
    tokens = [("tokens", count, [lengths], torch.int64) for count, lengths in _TOKENS]
    cases = {
        "`pad_sequence`, tokens": _sequence_cases(rng, tokens),
        "`pad_sequence`, audio and images": _sequence_cases(rng, _SEQUENCES),
        "`stack`, against a loop of copies": _image_cases(rng),
        "`stack` with `dtype`, against `to` and a loop of copies": _cast_cases(rng),
        "`concatenate`, against `torch.cat` and `F.pad`": _frame_cases(),
    }
    return {
        title: [_compare(*case) for case in group if only in case[0]]
        for title, group in cases.items()
    }


def _compare(name: str, source: Any, peer: Any, ours: Any) -> Comparison:
    def on_new_batches(function: Any) -> Callable[[], Any]:
        batches = itertools.cycle(drawn)
        # NumPy, which compares the results, has no bfloat16.
        return lambda: _as_bits(function(next(batches)))

    drawn = source()
    return compare(name, on_new_batches(peer), on_new_batches(ours))


def _as_bits(result: torch.Tensor) -> torch.Tensor:
    return result.view(torch.int16) if result.dtype == torch.bfloat16 else result


def _ragged(rng: np.random.Generator, count: int, shape: Shape, dtype: torch.dtype) -> list[Batch]:
    """Batches drawn from a data set of four batches' items."""
    items = [
        torch.empty(
            [size if isinstance(size, int) else int(rng.integers(*size)) for size in shape],
            dtype=dtype,
        ).random_(100)
        for _ in range(4 * count)
    ]
    return [[items[i] for i in rng.permutation(len(items))[:count]] for _ in range(200)]


def _sequence_cases(rng: np.random.Generator, kinds: Sequence[Any]) -> Iterator[Case]:
    for (name, count, shape, dtype), first in itertools.product(kinds, (True, False)):
        yield (
            f"{count} {name} {_describe(shape)}, {'batch' if first else 'time'} first",
            partial(_ragged, rng, count, shape, dtype),
            partial(pad_sequence, batch_first=first),
            partial(ndpad.torch.pad_sequence, batch_first=first),
        )


def _image_cases(rng: np.random.Generator) -> Iterator[Case]:
    for name, count, shape, dtype in _IMAGES:
        source = partial(_ragged, rng, count, shape, dtype)
        yield f"{count} {name} {_describe(shape)}", source, stack_by_hand, ndpad.stack


def _cast_cases(rng: np.random.Generator) -> Iterator[Case]:
    for name, count, shape, _ in _IMAGES:
        yield (
            f"{count} {name} {_describe(shape)}, uint8 to float32",
            partial(_ragged, rng, count, shape, torch.uint8),
            lambda items: stack_by_hand([each.to(torch.float32) for each in items]),
            partial(ndpad.stack, dtype=torch.float32),
        )


def _frame_cases() -> Iterator[Case]:
    widths = {2: (2, 0), 3: 1, 4: 1}
    modes = ("constant", "replicate")
    for (channels, frames, side, dtype), mode in itertools.product(_FRAMES, modes):
        shapes = [(1, channels, count, side, side) for count in (2, frames)]
        yield (
            f"{channels} x (2 + {frames}) x {side} x {side} {str(dtype)[6:]}, {mode}",
            partial(_frames, shapes, dtype),
            partial(_cat_and_pad, mode),
            partial(ndpad.concatenate, axis=2, pad_width=widths, mode=mode),
        )


def _frames(shapes: Sequence[Any], dtype: torch.dtype) -> list[Batch]:
    return [[torch.empty(shape, dtype=dtype).random_(100) for shape in shapes]]


def _cat_and_pad(mode: str, items: Batch) -> torch.Tensor:
    return functional.pad(torch.cat(items, 2), (1, 1, 1, 1, 2, 0), mode)


def _describe(shape: Shape) -> str:
    sizes = (str(size) if isinstance(size, int) else f"{size[0]}..{size[1]}" for size in shape)
    return f"({', '.join(sizes)})"
