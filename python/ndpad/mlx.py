"""A drop-in for ``mlx.core.pad``."""

from contextlib import suppress
from operator import index
from typing import Any, Unpack

import mlx.core as mx
import numpy as np

from ndpad._calls.padding import read_padding, uniform
from ndpad._calls.request import Request
from ndpad._calls.types import KEYWORD_OF_MODE, MlxOptions, NumpyMode, PadWidth
from ndpad._core import Rule
from ndpad._fronts.mlx.front import run
from ndpad._fronts.mlx.memory import describe
from ndpad._fronts.mlx.older import HAS_FAULTY_JVP, where

__all__ = ["pad"]


def pad(
    a: mx.array,
    pad_width: PadWidth,
    mode: NumpyMode = "constant",
    constant_values: Any = 0,
    *,
    stream: Any = None,
    **options: Unpack[MlxOptions],
) -> mx.array:
    """Pad an array, with the arguments, casts and errors of ``mlx.core.pad``.

    It takes NumPy's other modes too.

    Parameters
    ----------
    a
        An array of MLX.
    pad_width
        One width, a ``(before, after)`` pair, or a pair for each axis. None may be negative.
    mode
        ``constant``, ``edge``, ``reflect``, ``symmetric``, ``wrap``, ``linear_ramp``, ``maximum``,
        ``minimum``, ``mean``, ``median`` or ``empty``.
    constant_values
        The border of ``constant``: a number, or an array of one. It is cast to the array's dtype.
    stream
        The stream or device to run on. The default is the current one.
    end_values
        Where ``linear_ramp`` ends, in the forms of ``pad_width``. The default is 0.
    stat_length
        How many cells next to the border a statistic reads. The default is the whole axis.
    reflect_type
        ``"odd"`` makes ``reflect`` and ``symmetric`` give ``2 * edge - value``.

    Examples
    --------
    >>> import mlx.core as mx
    >>> import ndpad.mlx
    >>> ndpad.mlx.pad(mx.array([1, 2, 3]), (2, 1), "wrap")
    array([2, 3, 1, 2, 3, 1], dtype=int32)
    """
    if stream is not None:
        with mx.stream(stream):
            return pad(a, pad_width, mode, constant_values, **options)
    if not isinstance(a, mx.array):
        raise TypeError(f"pad: a is a {type(a).__name__}, but it must be an MLX array")
    if not isinstance(mode, str):
        raise TypeError(f"pad: mode {mode!r} is not a str")
    widths = _read_widths(pad_width, a.ndim)
    if mode not in KEYWORD_OF_MODE:
        raise ValueError(f"Invalid padding mode ({mode}) passed to pad")
    if mode in ("reflect", "symmetric") and a.size == 0:
        for axis, (size, pair) in enumerate(zip(a.shape, widths, strict=True)):
            if size == 0 and any(pair):
                raise ValueError(f"[pad] Cannot pad empty axis {axis} using mode '{mode}'.")
    request = Request("pad", a, None, widths, mode, options, None, "K")  # type: ignore[arg-type]
    padding = read_padding(request, describe(a.dtype))
    if mode != "constant" or (type(constant_values) is int and constant_values == 0):
        return run("pad", a, padding)
    if isinstance(constant_values, mx.array):
        return _fill(run("pad", a, padding), widths, constant_values.astype(a.dtype))
    rule = Rule.constant(describe(a.dtype), _as_bytes(constant_values, a.dtype))
    return run("pad", a, uniform(padding.widths, rule))


def _read_widths(pad_width: Any, rank: int) -> list[tuple[int, int]]:
    pairs = _as_pairs(pad_width)
    if len(pairs) == 1:
        pairs *= rank
    if len(pairs) != rank:
        raise ValueError(f"Invalid number of padding sizes passed to pad with axes of size {rank}")
    for axis, pair in enumerate(pairs):
        if min(pair) < 0:
            side, width = ("low", pair[0]) if pair[0] < 0 else ("high", pair[1])
            raise ValueError(
                f"Invalid {side} padding size ({width}) passed to pad for axis {axis}. "
                "Padding sizes must be non-negative"
            )
    return pairs


def _as_pairs(pad_width: Any) -> list[tuple[int, int]]:
    widths = pad_width.tolist() if hasattr(pad_width, "tolist") else pad_width
    with suppress(TypeError, ValueError):
        if not isinstance(widths, tuple | list):
            return [(index(widths), index(widths))]
        if (
            len(widths) in (1, 2)
            and not isinstance(widths[0], tuple | list)
            and not np.ndim(widths[0])
        ):
            return [(index(widths[0]), index(widths[-1]))]
        return [(index(before), index(after)) for before, after in widths]
    raise TypeError(
        f"pad: pad_width {pad_width!r} must be an integer, a (before, after) pair of them, or a "
        "pair for each axis"
    )


def _as_bytes(value: Any, dtype: Any) -> bytes:
    if not isinstance(value, int | float | complex | np.generic | np.ndarray):
        error = ValueError if isinstance(value, tuple | list) else TypeError
        raise error(f"pad: constant_values {value!r} must be one number or an array of one")
    with mx.stream(mx.cpu):
        if type(value) is int:
            mx.full((), value, dtype)  # Raises mx.pad's error on overflow, where mx.array wraps.
        cell = mx.array(value).astype(dtype) if type(value) is complex else mx.array(value, dtype)
        return bytes(memoryview(_one_value(cell)))


def _one_value(values: mx.array) -> mx.array:
    if values.size != 1:
        raise ValueError(f"pad: constant_values has shape {values.shape}, but must be one value")
    return values.reshape(()) if values.ndim else values


def _fill(padded: mx.array, widths: list[tuple[int, int]], value: mx.array) -> mx.array:
    """The value stays in the graph, so it can be traced and has a gradient."""
    value = _one_value(value)
    if HAS_FAULTY_JVP:
        body = [size - sum(pair) for size, pair in zip(padded.shape, widths, strict=True)]
        return where(pad(mx.ones(body, mx.bool_), widths), padded, value)
    for axis, pair in enumerate(widths):
        for side, width in enumerate(pair):
            if width > 0:
                start = side * (padded.shape[axis] - width)
                padded[(slice(None),) * axis + (slice(start, start + width),)] = value
    return padded
