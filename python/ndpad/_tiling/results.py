"""Takes the finished blocks of ``map_tiles``, in C order, to ``out`` or to a new array."""

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ndpad._calls.errors import refusal
from ndpad._calls.padding import parse
from ndpad._calls.request import Request
from ndpad._calls.stores import is_store
from ndpad._calls.types import Array
from ndpad._chunks.stores import check_out, sources_of
from ndpad._numpy.routes import data_of, kind_of, stand_in
from ndpad._tiling.frameworks import KINDS, Framework, framework_of

# A store rewrites each chunk that a write touches, so blocks are first joined up to this size.
WRITE_BYTES = 32 << 20


def framework_of_out(out: Any, array: Any) -> Framework:
    """Refuse an ``out`` that cannot be written to, or whose cells later tiles would read."""
    if is_store(out):
        check_out(out, stand_in(out), out.shape, sources_of(array))
        return Framework(np)
    framework, memory = framework_of(data_of(out), "out is")
    if not (framework.is_mutable and hasattr(out, "shape")):
        raise refusal(TypeError, f"out is a {kind_of(out)}, which cannot be written to")
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise refusal(ValueError, "out is read-only; it must be writeable")
    for source in sources_of(array):
        if hasattr(source, "__dlpack__"):
            read = _bytes_of(*framework_of(data_of(source), "got"))
            _check_apart(read, _bytes_of(framework, memory))
    return framework


def _bytes_of(framework: Framework, array: Any) -> Array | None:
    """Describe an array's memory, which may be a GPU's and is never read, as bytes of NumPy's."""
    address, strides = framework.address(array) or (0, ())
    layout = {"shape": (*array.shape, array.itemsize), "strides": (*strides, 1)}
    interface = {"data": (address, False), "typestr": "|u1", "version": 3, **layout}
    return np.asarray(SimpleNamespace(__array_interface__=interface)) if address else None


def _check_apart(read: Array | None, written: Array | None) -> None:
    """The checks of a pad from one to the other also find two mappings of one file."""
    if read is not None and written is not None:
        rank = max(read.ndim, written.ndim)
        read, written = (np.array(each, copy=False, ndmin=rank) for each in (read, written))
        widths = [(0, new - old) for old, new in zip(read.shape, written.shape, strict=True)]
        parse(Request("pad", read, None, widths, "constant", {}, written, "K"))


class Writer:
    def __init__(
        self,
        framework: Framework,
        first: Any,
        axes: Sequence[int],
        lengths: Sequence[int],
        out: Any,
        target: Framework | None,
    ) -> None:
        """``first`` is the first block, and ``target`` the framework of ``out`` if there is one."""
        self._source, self._axes, self._lengths = framework, axes, lengths
        self._target = target or framework
        shape = list(first.shape)
        for axis, length in zip(axes, lengths, strict=True):
            shape[axis] = length
        if out is not None:
            self._check(out, tuple(shape), first.dtype)
        # A gradient passes through each write at the cost of the whole result, but joins are cheap.
        is_joined = not self._target.is_mutable or getattr(first, "requires_grad", False)
        self._most_bytes = math.inf if is_joined else WRITE_BYTES if is_store(out) else 0
        self.result = framework.empty(first, shape) if out is None and not is_joined else out
        # Blocks are joined whole along the axes after this one, and along it while there is room.
        self._level, row_bytes = len(axes) - 1, first.nbytes
        while self._level > 0:
            row_bytes *= lengths[self._level] / first.shape[axes[self._level]]
            if row_bytes >= self._most_bytes:
                break
            self._level -= 1
        self._rows: list[list[Any]] = [[] for _ in axes]
        self._row_bytes = 0

    def add(self, cells: Sequence[range], block: Any) -> None:
        cells = list(cells)
        if self._most_bytes:  # The block may be a view of far more, or of memory that is reused.
            block = self._source.copy(block)
            self._source.settle([block])
        for i in range(len(cells) - 1, self._level - 1, -1):
            self._rows[i].append(block)
            self._row_bytes += block.nbytes if i == self._level else 0
            is_full = i == self._level and self._row_bytes >= self._most_bytes
            if cells[i].stop < self._lengths[i] and not is_full:
                return
            row, self._rows[i], axis = self._rows[i], [], self._axes[i]
            block = self._source.functions.concatenate(row, axis) if len(row) > 1 else row[0]
            cells[i] = range(cells[i].stop - block.shape[axis], cells[i].stop)
        self._row_bytes = 0
        if self.result is None:
            self.result = block
            return
        box = [slice(None)] * block.ndim
        for axis, own in zip(self._axes, cells, strict=True):
            box[axis] = slice(own.start, own.stop)
        self.result[tuple(box)] = self._converted(block)

    def _check(self, out: Any, shape: tuple[int, ...], dtype: Any) -> None:
        if tuple(out.shape) != shape:
            raise refusal(ValueError, f"out has shape {tuple(out.shape)}, but it must be {shape}")
        given, wanted = self._source.kind(dtype), self._target.kind(out.dtype)
        if given and wanted:
            holds = KINDS.index(given) <= KINDS.index(wanted)
        else:
            are_numpys = isinstance(dtype, np.dtype) and isinstance(out.dtype, np.dtype)
            holds = are_numpys and np.can_cast(dtype, out.dtype)
        if not holds:
            problem = f"out has dtype {out.dtype}, which cannot hold results of {dtype}"
            raise refusal(TypeError, f"{problem}; convert them in reduce")

    def _converted(self, block: Any) -> Any:
        source, target, dtype = self._source, self._target, self.result.dtype
        if type(source) is not type(target):
            block = target.from_numpy(source.to_numpy(block), self.result)
        if block.dtype == dtype or (kind := target.kind(dtype)) is None:
            return block
        with np.errstate(all="ignore"):
            converted = target.cast(block, dtype)
        old, new = target.to_numpy(block), target.to_numpy(converted)
        if len(lost := old[old != new if kind == "int" else np.isfinite(old) != np.isfinite(new)]):
            raise refusal(ValueError, f"out has dtype {dtype}, which cannot hold {lost[0]}")
        return converted
