"""Streams of calls that never repeat a shape, as in a data pipeline."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import mlx.core as mx
import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, get_worker_info

import ndpad
import ndpad.mlx
import ndpad.numpy
import ndpad.torch
from bench.comparison import Comparison

Shape = tuple[int, ...]
Call = Callable[[Any], Any]

_ROUNDS = 5
_BYTES_PER_ROUND = 400 << 20
_ITEMS_PER_BATCH = 8
_TORCH_MODES = {"edge": "replicate", "wrap": "circular"}


class Stream(NamedTuple):
    name: str
    sizes: Sequence[int | tuple[int, int]]  # A pair is the range of a size that varies.
    dtype: str
    widths: Sequence[tuple[int, int]]  # Of the last axes.
    mode: Any  # As NumPy names it.


_STREAMS = [
    Stream("tokens", [(8, 33), (32, 512)], "int64", [(0, 24)], "constant"),
    Stream("one sentence", [(8, 4096)], "int64", [(3, 0)], "constant"),
    Stream("embeddings", [(20, 1200), 256], "float32", [(2, 2), (0, 0)], "constant"),
    Stream("small crops", [3, (32, 112), (32, 112)], "float32", [(4, 4), (4, 4)], "reflect"),
    Stream("masks", [1, (64, 320), (64, 320)], "uint8", [(0, 9), (0, 5)], "constant"),
    Stream("spectrograms", [80, (300, 3000)], "float32", [(0, 100)], "constant"),
    Stream("features", [2, 64, (100, 2000)], "float32", [(7, 7)], "edge"),
    Stream("clips", [1, (80_000, 480_000)], "float32", [(512, 512)], "reflect"),
    Stream("volumes", [1, (16, 64), (32, 96), (32, 96)], "float32", [(1, 1)] * 3, "wrap"),
    Stream("photographs", [3, (400, 800), (400, 800)], "float32", [(8, 8), (8, 8)], "reflect"),
    Stream("frames", [3, (480, 1080), (640, 1920)], "uint8", [(0, 16), (0, 24)], "constant"),
]


class Route(NamedTuple):
    convert: Callable[[np.ndarray], Any]
    peer: Call
    ours: Call
    items: int = 1  # The arrays that a call takes. It gets them as a list if there are several.
    in_worker: bool = False


def _routes(stream: Stream) -> Iterator[tuple[str, Route]]:
    mode, torch_mode = stream.mode, _TORCH_MODES.get(stream.mode, stream.mode)
    widths = [(0, 0)] * (len(stream.sizes) - len(stream.widths)) + list(stream.widths)
    flat = tuple(width for pair in stream.widths[::-1] for width in pair)
    multiple = tuple(32 if any(pair) else 1 for pair in stream.widths)

    def of_torch(pad: Any) -> Call:
        return lambda tensor: pad(tensor, flat, torch_mode)

    def with_gradient(pad: Any) -> Call:
        def both_ways(tensor: torch.Tensor) -> torch.Tensor:
            padded = pad(tensor, flat, torch_mode)
            return torch.autograd.grad(padded, tensor, padded)[0]

        return both_ways

    def of_mlx(pad: Any) -> Call:
        return lambda array: _evaluated(pad(array, widths, mode))

    def to_multiple_by_hand(tensor: torch.Tensor) -> torch.Tensor:
        pairs = zip(tensor.shape[::-1], multiple[::-1], strict=False)
        return functional.pad(tensor, [each for size, of in pairs for each in (0, -size % of)])

    forwards = Route(torch.from_numpy, of_torch(functional.pad), of_torch(ndpad.torch.pad))
    yield "`ndpad.torch.pad`, against `F.pad`", forwards
    yield "The same in a DataLoader's worker", forwards._replace(in_worker=True)
    if stream.dtype == "float32":
        calls = with_gradient(functional.pad), with_gradient(ndpad.torch.pad)
        yield "The same and its gradient", Route(_as_leaf, *calls)
    calls = (lambda a: np.pad(a, widths, mode)), (lambda a: ndpad.numpy.pad(a, widths, mode))
    yield "`ndpad.numpy.pad`, against `np.pad`", Route(np.asarray, *calls)
    if mode in ("constant", "edge"):
        route = Route(lambda a: _evaluated(mx.array(a)), of_mlx(mx.pad), of_mlx(ndpad.mlx.pad))
        yield "`ndpad.mlx.pad`, against `mx.pad`", route
    calls = to_multiple_by_hand, lambda tensor: ndpad.pad_to(tensor, multiple=multiple)
    yield "`pad_to` a multiple, against `F.pad`", Route(torch.from_numpy, *calls)
    route = Route(torch.from_numpy, stack_by_hand, ndpad.stack, _ITEMS_PER_BATCH)
    yield "`stack`, against a loop of copies", route


def stack_by_hand(items: Sequence[torch.Tensor]) -> torch.Tensor:
    sizes = map(max, zip(*(item.shape for item in items), strict=True))
    batch = items[0].new_zeros((len(items), *sizes))
    for slot, item in zip(batch, items, strict=True):
        slot[tuple(map(slice, item.shape))].copy_(item)
    return batch


def _as_leaf(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).requires_grad_()


def _evaluated(array: mx.array) -> mx.array:
    mx.eval(array)
    return array


def groups(seed: int, only: str) -> dict[str, list[Comparison]]:
    rng = np.random.default_rng(seed)
    found: dict[str, list[Comparison]] = {}
    for stream in _STREAMS:
        for title, route in _routes(stream):
            if only in f"{stream.name} {title}":
                compare = _compare_in_worker if route.in_worker else _compare
                found.setdefault(title, []).append(compare(stream, route, rng))
    return found


def _compare_in_worker(stream: Stream, route: Route, rng: np.random.Generator) -> Comparison:
    def collate(_: Any) -> Comparison:
        assert get_worker_info() is not None
        return _compare(stream, route, rng)

    rows: list[Comparison] = list(DataLoader([0], num_workers=1, collate_fn=collate))
    return rows[0]


def _compare(stream: Stream, route: Route, rng: np.random.Generator) -> Comparison:
    """The mean time of a call, in each side's best round. No round has a shape of another."""
    ranges = [(size, size + 1) if isinstance(size, int) else size for size in stream.sizes]
    cells = rng.integers(100, size=math.prod(high for _, high in ranges)).astype(stream.dtype)
    count = min(
        400 * route.items, max(4 * route.items, 2 * _BYTES_PER_ROUND // (cells.nbytes * _ROUNDS))
    )
    drawn = rng.integers(*zip(*ranges, strict=True), size=(4 * count * _ROUNDS, len(ranges)))
    shapes: list[Shape] = list(dict.fromkeys(map(tuple, drawn.tolist())))[: count * _ROUNDS]
    times = []
    for start in range(_ROUNDS):
        inputs = [route.convert(cells[: math.prod(s)].reshape(s)) for s in shapes[start::_ROUNDS]]
        if route.items > 1:
            inputs = [inputs[i : i + route.items] for i in range(0, len(inputs), route.items)]
        times.append([_mean_seconds(call, inputs) for call in (route.peer, route.ours)])
    expected, actual = (np.asarray(call(inputs[0])) for call in (route.peer, route.ours))
    np.testing.assert_array_equal(actual, expected, stream.name, strict=True)
    return Comparison(stream.name, *map(min, zip(*times, strict=True)))


def _mean_seconds(call: Call, inputs: Sequence[Any]) -> float:
    time.sleep(0.03)  # Lets the threads of whatever ran before stop spinning.
    start = time.perf_counter()
    for each in inputs:
        call(each)
    return (time.perf_counter() - start) / len(inputs)
