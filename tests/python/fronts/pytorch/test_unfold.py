"""ndpad.torch.unfold and fold."""

import itertools
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.export import Dim
from torch.testing import assert_close

import ndpad
from ndpad.torch import fold, unfold

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
seeds = st.integers(0, 2**32).map(np.random.default_rng)
fewer = settings(max_examples=settings().max_examples // 3)


def random_call(rng, count):
    ranges = {"kernel_size": (1, 4), "dilation": (1, 4), "padding": (0, 5), "stride": (1, 5)}
    sizes = {name: rng.integers(*each, count) for name, each in ranges.items()}
    span = (sizes["kernel_size"] - 1) * sizes["dilation"] + 1
    extent = np.maximum(span - 2 * sizes["padding"], 1) + rng.integers(0, 20 // count, count)
    shape = (*rng.integers(1, 4, rng.integers(1, 3)), *extent)
    order = rng.permutation(len(shape))
    array = rng.integers(0, 9, np.take(shape, order)).transpose(np.argsort(order))
    return torch.from_numpy(array), {name: tuple(each.tolist()) for name, each in sizes.items()}


@fewer
@given(seeds, st.sampled_from([torch.float32, torch.float16, torch.complex128]))
def test_two_axes_agree_with_pytorch(rng, dtype):
    array, sizes = random_call(rng, 2)
    array = array.to(dtype).requires_grad_()
    results = []
    for unfolded, folded in ((unfold, fold), (F.unfold, F.fold)):
        blocks = unfolded(array, **sizes)
        sums = folded(blocks, array.shape[-2:], **sizes)
        results.append((blocks, sums, *torch.autograd.grad(sums, array, array)))
    assert_close(*results, rtol=0, atol=0)
    assert all(each.is_contiguous() for each in results[0][:2])


@fewer
@given(seeds, st.sampled_from(["zeros", "reflect", "replicate", "circular", "symmetric"]))
def test_any_axes_and_mode_are_slices_of_the_padded_input(rng, mode):
    count = int(rng.integers(1, 4))
    array, sizes = random_call(rng, count)
    outer = array.ndim - count

    def plain(array):
        padded = ndpad.pad(array, dict(enumerate(sizes["padding"], outer)), mode)
        cells = []
        for index in itertools.product(*map(range, sizes["kernel_size"])):
            rows = zip(index, sizes["kernel_size"], sizes["dilation"], sizes["stride"], strict=True)
            where = [slice(i * d, (i + 1 - k) * d or None, s) for i, k, d, s in rows]
            cells.append(padded[(..., *where)].flatten(outer))
        return torch.stack(cells, outer).flatten(outer - 1, outer)

    blocks = unfold(array, **sizes, padding_mode=mode)
    assert torch.equal(blocks, plain(array))
    expected = torch.autograd.functional.vjp(plain, array.double(), blocks.double())[1]
    sums = fold(blocks, array.shape[outer:], **sizes, padding_mode=mode)
    assert_close(sums, expected.long())


def test_plain_numbers_mean_two_axes_unless_there_must_be_more():
    assert unfold(torch.ones(2, 4, 5), 2).shape == (8, 12)
    assert unfold(torch.ones(2, 4, 5), (2,)).shape == (2, 8, 4)
    assert unfold(torch.ones(1, 2, 3, 4, 5), 2).shape == (1, 16, 24)
    assert unfold(torch.ones(0, 2, 4, 5), 2).shape == (0, 8, 12)
    assert fold(torch.ones(0, 8, 9), 4, 2).shape == (0, 2, 4, 4)


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.bfloat16, torch.float8_e5m2])
def test_other_dtypes(dtype):
    blocks = unfold(torch.tensor([[1, 1, 0]]).to(dtype), (2,), padding=1)
    sums = fold(blocks, (3,), 2, padding=1)
    assert (blocks.dtype, sums.dtype) == (dtype, dtype)
    assert blocks.float().tolist() == [[0, 1, 1, 0], [1, 1, 0, 0]]
    assert sums.float().tolist() == [[1, 1, 0] if dtype == torch.bool else [2, 2, 0]]


class Blocks(torch.nn.Module):
    def __init__(self, unfolded=unfold, folded=fold):
        super().__init__()
        self.unfold, self.fold = (partial(each, padding=1, stride=2) for each in (unfolded, folded))

    def forward(self, x):
        return self.fold(self.unfold(x, 3).sin(), x.shape[2:], 3)


def compiled(model, _):
    torch.compiler.reset()
    return torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=True)


def exported(model, example):
    sizes = [dict.fromkeys(range(4), Dim.AUTO)]
    return torch.export.export(model, (example,), dynamic_shapes=sizes).module()


def mapped(model, _):
    return lambda x: torch.vmap(model)(x[:, None])[:, 0]


@pytest.mark.parametrize("trace", [compiled, exported, mapped])
def test_one_program_serves_every_shape(trace):
    batches = [torch.rand(shape, requires_grad=True) for shape in ((4, 5, 7, 8), (6, 4, 10, 13))]
    program = trace(Blocks(), batches[0])
    with torch._dynamo.config.patch(error_on_recompile=True):
        for x in batches:
            results = [each(x) for each in (program, Blocks(F.unfold, F.fold))]
            assert_close(*results)
            assert_close(*(torch.autograd.grad(each.square().sum(), x) for each in results))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: unfold(x, 5), ValueError, "spans 5 cells, which do not fit an axis of size 4"),
        (lambda x: unfold(x, 0), ValueError, "kernel_size is 0, but it must be at least 1"),
        (lambda x: unfold(x, 2, padding=(0, -1)), ValueError, r"padding is \(0, -1\)"),
        (lambda x: unfold(x, 2.0), TypeError, "kernel_size must hold integers"),
        (lambda x: unfold(x, (2, 2), stride=(1,)), ValueError, "one value for each axis"),
        (lambda x: unfold(x, (2,)), ValueError, "input has shape"),
        (lambda x: unfold(x.numpy(), 2), TypeError, "must be a Tensor, not ndarray"),
        (lambda x: unfold(x, 2, padding_mode="mean"), ValueError, "computes its cells"),
        (lambda x: fold(x, 4, 2), ValueError, r"must be \(N, C \* 4, blocks\)"),
        (lambda x: fold(x[0], 4, 2), ValueError, r"has 4 blocks, but .* a grid of \(3, 3\)"),
    ],
)
def test_mistakes_name_their_cause(call, error, message):
    with pytest.raises(error, match=f"^(un)?fold: .*{message}"):
        call(torch.ones(1, 2, 4, 4))
