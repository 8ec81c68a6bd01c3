"""A quick use of each front. ``make test`` runs this on Python 3.11 too."""

import dask.array as da
import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import ndpad
import ndpad.jax
import ndpad.mlx
import ndpad.torch

pytestmark = pytest.mark.filterwarnings("error:ndpad takes a slower route")

ROW = np.array([1, 2, 6], np.float32)
REFLECTED, GRADIENT = [6, 2, 1, 2, 6, 2], [1, 3, 2]


@pytest.mark.parametrize("convert", [np.array, torch.tensor, jnp.array, mx.array, da.from_array])
def test_the_public_functions(convert):
    row = convert(ROW)
    for result, expected in [
        (ndpad.pad(row, (2, 1), "reflect"), REFLECTED),
        (ndpad.pad(row, (1, -1), "mean"), [3, 1, 2]),
        (ndpad.pad_to(row, np.int64(4), constant_values=7), [1, 2, 6, 7]),
        (ndpad.unpad(row, 1), [2]),
        (ndpad.stack([row, row[:1]]), [[1, 2, 6], [1, 0, 0]]),
        (ndpad.concatenate([row, row[:1]], 0, (1, 0), "edge"), [1, 1, 2, 6, 1]),
    ]:
        assert type(result) is type(row)
        assert_array_equal(np.asarray(result), expected)


def test_numpy():
    assert ndpad.numpy.pad(ROW, (2, 1), "reflect").tolist() == REFLECTED


def test_torch():
    row = torch.tensor(ROW[None], requires_grad=True)
    padded = ndpad.torch.pad(row, (2, 1), "reflect")
    padded.sum().backward()
    assert (padded.tolist(), row.grad.tolist()) == ([REFLECTED], [GRADIENT])


def test_torch_compile():
    pad = torch.compile(
        lambda x: ndpad.pad(x + 0, (2, 1), "reflect"), backend="eager", fullgraph=True
    )
    assert pad(torch.tensor(ROW)).tolist() == REFLECTED


def test_jax():
    pad = jax.jit(lambda x: ndpad.jax.pad(x, (2, 1), "reflect"))
    assert "@ndpad" in pad.lower(ROW).as_text()
    assert jax.vmap(pad)(ROW[None]).tolist() == [REFLECTED]
    assert jax.grad(lambda x: pad(x).sum())(ROW).tolist() == GRADIENT
    assert jnp.pad(ROW, (2, 1), "reflect").tolist() == REFLECTED


def test_mlx():
    def pad(x):
        return ndpad.mlx.pad(x, (2, 1), "reflect")

    assert mx.vmap(pad)(mx.array(ROW[None])).tolist() == [REFLECTED]
    assert mx.grad(lambda x: pad(x).sum())(mx.array(ROW)).tolist() == GRADIENT
