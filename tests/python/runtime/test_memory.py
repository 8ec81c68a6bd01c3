"""Memory stays flat over streams of new shapes."""

import pytest
from support import run_python

STREAM = """
import resource, sys, numpy as np, torch, ndpad, ndpad.numpy, ndpad.torch
from torch.nn import functional as F
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() >> 20
def peak_over(call, count, length):
    peak = 0
    for i in range(count):
        for _ in range(1 + (i % 3 == 0)):  # Some shapes come twice, so that their plans are kept.
            call(torch.ones(1, length + 16 * i))
        peak = max(peak, resident())
    return peak
def backward(x):
    ndpad.torch.pad(x.requires_grad_(), (512, 512), "reflect").sum().backward()
CALLS = {
    "torch.pad": lambda x: ndpad.torch.pad(x, (512, 512), "reflect"),
    "backward": backward,
    "numpy.pad": lambda x: ndpad.numpy.pad(x.numpy(), ((0, 0), (5, 5)), "mean"),
    "pad_to": lambda x: ndpad.pad_to(x, multiple=(512,)),
    "stack": lambda x: ndpad.stack([x[:, ::2], x[:, ::3]], mode="edge"),
    "concatenate": lambda x: ndpad.concatenate([x[:, ::2], x[:, ::3]], 1, {1: 3}, "wrap"),
    "fill_halo": lambda x: ndpad.fill_halo(x, {1: 2}, "wrap"),
    "pad_adjoint": lambda x: ndpad.pad_adjoint(x, {1: 2}, "wrap"),
}
count, length = map(int, sys.argv[1:])
ndpad.set_cache_limit(64 << 20)
for call in CALLS.values():
    peak_over(call, 2, length)
own = peak_over(lambda x: F.pad(x, (512, 512), "reflect"), count, length)
for name, call in CALLS.items():
    grown = peak_over(call, count, length) - own
    assert grown < 64 + 64, f"{name} grew by {grown} MiB"  # The two caps of docs/performance.md.
    ndpad.empty_cache()
    assert resident() - own < 8, f"{name} kept {resident() - own} MiB"
"""


@pytest.mark.parametrize(
    ("count", "length"), [(500, 500_000), pytest.param(10_000, 1_000_000, marks=pytest.mark.slow)]
)
def test_new_shapes_do_not_grow_the_process(count, length):
    run_python("-c", STREAM, str(count), str(length))


def test_workers_keep_no_shared_memory():
    script = """
import torch, ndpad.torch
def collate(batch):
    return ndpad.torch.pad(torch.ones(1), (0, (9 << 20) + batch[0] % 2))
loader = torch.utils.data.DataLoader(
    range(12), num_workers=2, collate_fn=collate, persistent_workers=True
)
assert sum(each[0] for each in loader) == 12
for worker in loader._iterator._workers:
    spans = [line.split()[0] for line in open(f"/proc/{worker.pid}/maps") if "/torch_" in line]
    sizes = [int(end, 16) - int(start, 16) for start, end in (each.split("-") for each in spans)]
    # The worker's queue holds on to the last batch that it sent.
    assert sum(size > 32 << 20 for size in sizes) <= 1, sizes
"""
    run_python("-c", script)


def test_a_result_that_cannot_fit_is_a_memory_error():
    script = """
import jax.numpy as jnp, mlx.core as mx, pytest, torch, ndpad
for ones in torch.ones, jnp.ones, mx.ones:
    with pytest.raises(MemoryError, match="^pad: .*allocate"):
        ndpad.pad(ones((3, 3)), 2**20, "edge")
"""
    run_python("-c", script)
