"""As planted.py, for mypy with the frameworks' own annotations."""

from collections.abc import Hashable
from typing import Any, assert_type

import dask.array as da
import jax
import mlx.core as mx
import torch
import xarray as xr
import zarr

import ndpad
import ndpad.jax
import ndpad.mlx
import ndpad.torch


def tensors(x: torch.Tensor, model: torch.nn.Conv2d) -> None:
    assert_type(ndpad.pad(x, 1, "reflect"), torch.Tensor)
    assert_type(ndpad.pad(x, 1, out=x), torch.Tensor)
    assert_type(ndpad.pad_to(x, x.shape, return_widths=True)[0], torch.Tensor)
    assert_type(ndpad.unpad(x, ndpad.widths_for(x.shape, (8, 8))), torch.Tensor)
    assert_type(ndpad.fill_halo(x, 1), torch.Tensor)
    assert_type(ndpad.pad_vjp(x, x, 1), torch.Tensor)
    assert_type(ndpad.windows(x, x, x.shape, return_mask=True), tuple[torch.Tensor, torch.Tensor])
    assert_type(ndpad.add_windows(x, x, [x, 1], weights=x), torch.Tensor)
    assert_type(ndpad.torch.unfold(x, model.kernel_size, padding_mode="circular"), torch.Tensor)
    assert_type(ndpad.stack([x]), torch.Tensor)
    assert_type(ndpad.stack([x], dtype=torch.half), torch.Tensor)
    assert_type(ndpad.concatenate([x]), torch.Tensor)
    assert_type(ndpad.torch.pad(x, (1, 1), "circular"), torch.Tensor)
    assert_type(ndpad.torch.convert(model, "wrap"), torch.nn.Conv2d)
    ndpad.torch.convert(model, {-1: ("wrap", "zeros")})
    ndpad.torch.convert(model, "warp")  # type: ignore
    ndpad.pad(x, 1, value=1)  # type: ignore
    ndpad.torch.ReflectionPad2d(pading=1)  # type: ignore


def values(x: jax.Array, y: mx.array, lazy: da.Array) -> None:
    assert_type(ndpad.pad(x, 1), jax.Array)
    assert_type(ndpad.pad_adjoint(x, 1), jax.Array)
    assert_type(ndpad.jax.pad(x, 1, "edge"), jax.Array)
    assert_type(ndpad.pad_to(y, (8, 8)), mx.array)
    assert_type(ndpad.stack([y]), mx.array)
    assert_type(ndpad.mlx.pad(y, 1, "mean", stat_length=2), mx.array)
    assert_type(ndpad.shift(x, x), jax.Array)
    assert_type(ndpad.windows(y, y, 4), mx.array)
    assert_type(ndpad.pad(lazy, 1), da.Array)
    assert_type(ndpad.concatenate([lazy]), da.Array)


def labelled(x: xr.DataArray, data: xr.Dataset, store: zarr.Array[Any]) -> None:
    assert_type(ndpad.pad(x, {"lat": 1}, "pole", lon_axis="lon"), xr.DataArray)
    assert_type(ndpad.pad(data, {"x": 1}, {"x": "wrap"}), xr.Dataset)
    assert_type(ndpad.unpad(data, {"x": 1}), xr.Dataset)
    padded, widths = ndpad.pad_to(x, multiple=8, axis=("y", "x"), return_widths=True)
    assert_type(padded, xr.DataArray)
    assert_type(widths, dict[Hashable, tuple[int, int]])
    assert_type(ndpad.widths_for(data.sizes, {"x": 8}), dict[Hashable, tuple[int, int]])
    assert_type(ndpad.pad(store, 1, out=store), zarr.Array[Any])
    ndpad.pad(x, {"x": 1}, {"x": "warp"})  # type: ignore
