"""Calls for mypy to check. It is never run.

Each line with an ignore is a mistake: if mypy misses it, the ignore is unused, which is an error.
"""

from functools import partial
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import ndpad
import ndpad.jax
import ndpad.mlx
import ndpad.torch
from ndpad.typing import Align, Mode, ModeName, Options

Floats = NDArray[np.float32]
Masked = np.ma.MaskedArray[tuple[int, int], np.dtype[np.float32]]
Widths = tuple[tuple[Any, Any], ...]


def mark(line: NDArray[Any], widths: tuple[int, int], axis: int, options: dict[str, Any]) -> None:
    line[: widths[0]] = options["value"]


def misspelt_keywords(x: Floats, tensor: Any) -> None:
    ndpad.pad(x, 1, constant_value=1)  # type: ignore
    ndpad.pad([1], 1, out=x, lon=1)  # type: ignore
    ndpad.pad(tensor, 1, value=1)  # type: ignore
    ndpad.pad_to(x, (4, 4), allign="end")  # type: ignore
    ndpad.pad_to(x, (4, 4), interior=1)  # type: ignore
    ndpad.widths_for(x.shape, multiples=(4, 4))  # type: ignore
    ndpad.unpad(x, 1, channels_axis=0)  # type: ignore
    ndpad.fill_halo(x, 1, boundary_value=1)  # type: ignore
    ndpad.fill_halo(x, 1, out=x)  # type: ignore
    ndpad.pad_adjoint(x, 1, reflect_typ="odd")  # type: ignore
    ndpad.pad_vjp(x, x, 1, stat_len=1)  # type: ignore
    ndpad.map_tiles(abs, x, (4, 4), overlaps=1)  # type: ignore
    ndpad.stack([x], return_length=True)  # type: ignore
    ndpad.stack([{"ids": x}], max_length=3)  # type: ignore
    ndpad.concatenate([x], padding=1)  # type: ignore
    ndpad.explain((1, 8), (1, 1), modes="edge")  # type: ignore
    ndpad.solve((1, 8), multiples=8)  # type: ignore
    ndpad.numpy.pad(x, 1, constant_value=1)  # type: ignore
    ndpad.numpy.pad(x, 1, fill=1)  # type: ignore
    ndpad.jax.pad(tensor, 1, constant_value=1)  # type: ignore
    ndpad.mlx.pad(tensor, 1, end_value=1)  # type: ignore
    ndpad.torch.pad(tensor, (1, 1), values=1)  # type: ignore
    ndpad.torch.pad_sequence([tensor], batchfirst=True)  # type: ignore
    ndpad.torch.Pad((1, 1), stat_len=1)  # type: ignore
    ndpad.torch.convert(tensor, modes="wrap")  # type: ignore


def misspelt_modes(x: Floats, tensor: Any) -> None:
    ndpad.pad(x, 1, "reflec")  # type: ignore
    ndpad.pad(x, 1, {0: "edge", 1: "warp"})  # type: ignore
    ndpad.pad(x, 1, {0: ("edge", "warp")})  # type: ignore
    ndpad.pad(x, 1, ("edge", "wrap"))  # type: ignore
    ndpad.pad(x, 1, "reflect", reflect_type="od")  # type: ignore
    ndpad.pad(x, 1, order="R")  # type: ignore
    ndpad.pad(x, 1.5)  # type: ignore
    ndpad.pad_to(x, (4, 4), mode="mirror")  # type: ignore
    ndpad.fill_halo(x, 1, "periodic")  # type: ignore
    ndpad.pad_adjoint(x, 1, "reflec")  # type: ignore
    ndpad.pad_vjp(x, x, 1, "max")  # type: ignore
    ndpad.stack([x], mode="reflec")  # type: ignore
    ndpad.stack([{"ids": x}], mode={"ids": {0: "reflec"}})  # type: ignore
    ndpad.concatenate([x], 0, 1, "reflec")  # type: ignore
    ndpad.explain((1, 8), (1, 1), "reflec")  # type: ignore
    ndpad.explain((1, 8), (1, 1), framework="troch")  # type: ignore
    ndpad.solve((1, 8), (1, 9), mode="reflec")  # type: ignore
    ndpad.numpy.pad(x, 1, "replicate")  # type: ignore
    ndpad.jax.pad(tensor, 1, "reflec")  # type: ignore
    ndpad.mlx.pad(tensor, 1, "reflec")  # type: ignore
    ndpad.torch.pad(tensor, (1, 1), "edge")  # type: ignore
    ndpad.torch.Pad((1, 1), "reflec")  # type: ignore
    ndpad.torch.convert(tensor, {-1: "warp"})  # type: ignore


def misspelt_alignments(x: Floats, tensor: Any) -> None:
    ndpad.pad_to(x, (4, 4), align="centre")  # type: ignore
    ndpad.pad_to(x, (4, 4), align=("end", "left"))  # type: ignore
    ndpad.widths_for(x.shape, (4, 4), align={0: "middle"})  # type: ignore
    ndpad.stack([x], align="left")  # type: ignore
    ndpad.stack([{"ids": x}], keep={"ids": "right"})  # type: ignore
    ndpad.solve((1, 8), (1, 9), align="centre")  # type: ignore
    ndpad.torch.pad_sequence([tensor], padding_side="start")  # type: ignore


def results(x: Floats, masked: Masked, file: np.memmap[tuple[int], np.dtype[np.float32]]) -> None:
    assert_type(ndpad.pad(x, 1, "edge"), Floats)
    zeros = ndpad.pad(np.zeros((2, 2), np.float32), 1)
    assert_type(zeros, Floats)
    assert_type(ndpad.pad(masked, 1), Masked)
    assert_type(ndpad.pad(file, 1), Floats)
    assert_type(ndpad.pad(x, 1, out=masked), Masked)
    assert_type(ndpad.pad([1, 2], 1), NDArray[Any])
    assert_type(ndpad.pad(x, 1, mark, value=3), Floats)
    assert_type(ndpad.numpy.pad(x, 1, mark, value=3), Floats)
    assert_type(ndpad.numpy.pad(x, 1, "reflect", reflect_type="odd"), Floats)
    assert_type(ndpad.pad_to(x, (4, 4), align="center", mode="edge"), Floats)
    assert_type(ndpad.pad_to(masked, multiple=(4, 4)), Masked)
    assert_type(ndpad.pad_to(x, (4, 4), return_widths=True), tuple[Floats, Widths])
    assert_type(ndpad.widths_for(x.shape, same=(3, 3), stride=2), Widths)
    assert_type(ndpad.unpad(x, 1), Floats)
    assert_type(ndpad.fill_halo(x, 1, "dirichlet", boundary_values=(0, 1)), Floats)
    assert_type(ndpad.pad_adjoint(x, 1), Floats)
    assert_type(ndpad.pad_vjp(x, x, 1, "median"), Floats)
    assert_type(ndpad.stack([x, x], align="end"), Floats)
    assert_type(ndpad.stack([[1], [2, 3]]), NDArray[Any])
    assert_type(ndpad.stack([x, x], return_mask=True), tuple[Floats, Any])
    batch, _, _ = ndpad.stack([x, x], return_lengths=True, return_mask=True)
    assert_type(batch, Floats)
    assert_type(ndpad.stack([{"ids": x}], constant_values={"ids": 0}), dict[str, Any])
    assert_type(ndpad.concatenate([x, x], 0, 1, "wrap"), Floats)


def results_of_any_dtype(x: NDArray[Any]) -> None:
    ndpad.pad(x, 1).cuda()  # type: ignore
    ndpad.pad_to(x, 1).cuda()  # type: ignore
    ndpad.stack([x]).cuda()  # type: ignore
    ndpad.concatenate([x]).cuda()  # type: ignore


def correct_calls(
    x: Floats, mode: Mode, align: Align, is_asked: bool, loose: dict[str, Any]
) -> None:
    widths, rows = {0: 1, 1: (2, 3)}, [[1, 2], [3, 4]]
    options: Options = {"constant_values": 1}
    names: list[ModeName] = ["edge", "circular"]
    out = x if is_asked else None
    ndpad.pad(x, widths, mode, out=out, **options)
    ndpad.pad(x, rows, names[0], **loose)
    ndpad.pad(x, np.array(rows), {0: ("edge", "mean"), -1: "wrap"}, stat_length={0: (None, 2)})
    ndpad.pad(x, np.int64(1), "reflect", reflect_type={0: ("odd", "even")}, order="F")
    ndpad.pad(x, 1, fill=(1, 2.5, 3), channel_axis=-1, interior={0: 1})
    ndpad.pad(x, 1, "pole", lon_axis=1, channel_axis=0, negate=[0, 1])
    ndpad.pad(3.0, 1, constant_values=np.nan)
    ndpad.pad_to(x, (None, 8), align=align, return_widths=is_asked)
    ndpad.pad_to(x, (8, 8, ...), align=("end", "center"), crop=True)
    ndpad.pad_to(x, 8, axis=(0, 1), mode=mark, value=1)
    ndpad.pad(x, ndpad.widths_for(x.shape, multiple={0: 8}))
    ndpad.fill_halo(x, 1, mark, value=1)
    ndpad.stack((x for _ in range(2)), mode=mode, align=align, return_mask=is_asked, out=x)
    ndpad.stack([(x, 1)], dtype={0: "f4"}, max_shape={0: 8}, keep={0: "end"}, along=0)
    ndpad.stack([{"a": x}], mode={"a": {0: ("edge", "wrap")}}, return_lengths={"a": True})
    ndpad.stack([{"a": x}], mode="reflect", reflect_type={"a": {0: "odd"}}, channel_axis={"a": 0})
    ndpad.stack([x, [1.0]], dtype=np.float16)
    ndpad.stack([[1], [2, 3]], return_lengths=True)
    ndpad.concatenate([x, x], pad_width=1, mode=mark, value=1)
    ndpad.explain("8x8", (1, 1, 1, 1), "BORDER_REFLECT_101", framework="opencv")
    ndpad.torch.Pad({-1: 1}, {-1: "mean"}, stat_length=2)
    partial(ndpad.stack, constant_values={"ids": 0})([{"ids": x}])
