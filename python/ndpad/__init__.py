"""Fast, complete padding for N-dimensional arrays."""

from ndpad import _core
from ndpad import numpy as numpy
from ndpad import typing as typing
from ndpad._batches import concatenate, stack
from ndpad._caches import empty_cache, set_cache_limit
from ndpad._core import set_num_threads, set_simd
from ndpad._explain import Explanation, explain, solve
from ndpad._gradients import pad_adjoint, pad_vjp
from ndpad._halo import fill_halo
from ndpad._info import Info, info
from ndpad._pad import pad
from ndpad._targets import pad_to, unpad, widths_for
from ndpad._tiles import map_tiles, tile_starts
from ndpad._windows import add_windows, shift, windows

__version__: str = _core.version()

__all__ = [
    "Explanation",
    "Info",
    "add_windows",
    "concatenate",
    "empty_cache",
    "explain",
    "fill_halo",
    "info",
    "map_tiles",
    "pad",
    "pad_adjoint",
    "pad_to",
    "pad_vjp",
    "set_cache_limit",
    "set_num_threads",
    "set_simd",
    "shift",
    "solve",
    "stack",
    "tile_starts",
    "unpad",
    "widths_for",
    "windows",
]
