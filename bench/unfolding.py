"""``unfold``, ``fold`` and ``RandomCrop``, and ``windows`` through PyTorch and jitted JAX."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch
from torch.nn import functional
from torchvision.transforms import v2  # type: ignore[import-untyped]

import ndpad
import ndpad.torch
from bench.comparison import Comparison, compare
from bench.timing import median_seconds


class Blocks(NamedTuple):
    use: str
    shape: tuple[int, ...]
    kernel_size: int
    padding: int = 0
    stride: int = 1
    dilation: int = 1

    @property
    def name(self) -> str:
        sizes = f"kernel {self.kernel_size}, padding {self.padding}, stride {self.stride}"
        return f"{self.use} {self.shape}, {sizes}, dilation {self.dilation}"


_BLOCKS = [
    Blocks("stem", (8, 3, 224, 224), 7, 3, 2),
    Blocks("early layer", (8, 64, 56, 56), 3, 1),
    Blocks("middle layer", (8, 256, 14, 14), 3, 1),
    Blocks("late layer", (8, 512, 7, 7), 3, 1),
    Blocks("dilated layer", (2, 128, 64, 64), 3, 2, 1, 2),
    Blocks("outlook attention", (8, 192, 28, 28), 3, 1, 2),
    Blocks("patch embedding", (8, 3, 224, 224), 16, 0, 16),
    Blocks("patch merging", (4, 96, 56, 56), 2, 0, 2),
    Blocks("denoising", (1, 1, 512, 512), 8, 0, 4),
]
# A name, the batch, the crop, the padding and the mode.
_CROPS = [
    ("CIFAR", (512, 3, 32, 32), torch.float32, 32, 4, "reflect"),
    ("CIFAR bytes", (512, 3, 32, 32), torch.uint8, 32, 4, "constant"),
    ("frames", (256, 9, 84, 84), torch.uint8, 84, 4, "edge"),
    ("photos", (32, 3, 256, 256), torch.float32, 224, 0, "constant"),
]


def groups(seed: int, only: str) -> dict[str, list[Comparison]]:
    torch.manual_seed(seed)
    found: dict[str, list[Comparison]] = {}
    for source, cases in (("layers", _BLOCKS), ("sweep", _sweep(seed, 16))):
        for case in (each for each in cases if only in each.name):
            for title, peer, ours in _block_calls(case):
                found.setdefault(f"{title}, {source}", []).append(compare(case.name, peer, ours))
    for name, shape, dtype, size, padding, mode in _CROPS:
        if only in name:
            images = torch.empty(shape, dtype=dtype).random_(100)
            for title, row in _crops(f"{name} {shape}", images, size, padding, mode):
                found.setdefault(title, []).append(row)
    return found


def _sweep(seed: int, count: int) -> list[Blocks]:
    """Their blocks have 200 KB to 60 MB."""
    rng = np.random.default_rng(seed)
    found: list[Blocks] = []
    while len(found) < count:
        kernel = int(rng.choice([2, 3, 3, 3, 4, 5, 7, 8]))
        stride, dilation = int(rng.choice([1, 1, 2, kernel])), int(rng.choice([1, 1, 1, 2]))
        side = int(np.exp(rng.uniform(np.log(16), np.log(300))))
        shape = (int(rng.choice([1, 4, 16])), int(rng.choice([1, 3, 16, 64, 256])), side, side)
        if 2e5 < 4 * math.prod(shape) * (kernel / stride) ** 2 < 6e7:
            padding = int(rng.choice([0, kernel // 2]))
            found.append(Blocks("random", shape, kernel, padding, stride, dilation))
    return found


def _block_calls(case: Blocks) -> Iterator[tuple[str, Callable[[], Any], Callable[[], Any]]]:
    sizes = dict(zip(case._fields[2:], case[2:], strict=True))
    images = torch.empty(case.shape).random_(100)
    blocks = functional.unfold(images, case.kernel_size, case.dilation, case.padding, case.stride)
    for name, input, grad, extent in (
        ("unfold", images, blocks, ()),
        ("fold", blocks, images, (case.shape[2:],)),
    ):
        peer, ours = (partial(getattr(each, name), **sizes) for each in (functional, ndpad.torch))
        yield f"`{name}`", partial(peer, input, *extent), partial(ours, input, *extent)
        leaf = input.detach().requires_grad_()
        peer, ours = (partial(_backward, each(leaf, *extent), leaf, grad) for each in (peer, ours))
        yield f"`{name}` backward", peer, ours


def _backward(result: torch.Tensor, leaf: torch.Tensor, grad: torch.Tensor) -> torch.Tensor:
    return torch.autograd.grad(result, leaf, grad, retain_graph=True)[0]


def _crops(
    name: str, images: torch.Tensor, size: int, padding: int, mode: Any
) -> Iterator[tuple[str, Comparison]]:
    theirs, ours = (x.RandomCrop(size, padding, padding_mode=mode) for x in (v2, ndpad.torch))
    calls = (lambda: torch.stack([theirs(each) for each in images]), lambda: ours(images))
    # The two draw their positions in another order, so only their times can be compared.
    times = map(median_seconds, calls)
    yield "`RandomCrop`, against torchvision's on each item", Comparison(name, *times)

    corners = torch.randint(images.shape[-1] + 2 * padding - size + 1, (len(images), 2))
    starts, items = corners - padding, torch.arange(len(images))
    pad = v2.Pad(padding, padding_mode=mode) if padding else torch.nn.Identity()
    cut = partial(ndpad.windows, size=(size, size), mode=mode, batch_axis=0)

    def indexed() -> Any:
        return pad(images).unfold(2, size, 1).unfold(3, size, 1)[items, :, *corners.T]

    title = "`windows` on tensors, against a pad and an indexed view"
    yield title, compare(name, indexed, partial(cut, images, starts))

    def sliced(image: Any, start: Any) -> Any:
        padded = jnp.pad(image, ((0, 0), (padding, padding), (padding, padding)), mode)
        return jax.lax.dynamic_slice(
            padded, (start[0] * 0, *(start + padding)), (len(image), size, size)
        )

    arrays = jnp.asarray(images.numpy()), jnp.asarray(starts.int().numpy())
    jitted = (partial(_finished, jax.jit(each), arrays) for each in (jax.vmap(sliced), cut))
    yield "`windows` under `jax.jit`, against `vmap(dynamic_slice)`", compare(name, *jitted)


def _finished(function: Any, arrays: Any) -> Any:
    return function(*arrays).block_until_ready()
