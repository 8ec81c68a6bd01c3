"""How the kernels reach the memory of a framework other than NumPy."""

import warnings
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from ndpad import _core
from ndpad._calls.padding import DType

# The address, the dtype, the shape with its strides in bytes, and the GPU if it is on one.
Description: TypeAlias = tuple[int, DType, tuple[Sequence[int], Sequence[int]], int | None]

_told: set[str] = set()


class Access(Protocol):
    """What ``_core.Memory`` calls. The last two are needed only for a GPU and for small floats."""

    def describe(self, array: Any) -> Description | None: ...

    def allocate(self, like: Any, shape: Any, strides: Any, repeats: bool) -> tuple[Any, int]:
        """Return a new array and its address."""

    def stream(self, gpu: int) -> int: ...

    def fill_bytes(self, like: Any, value: Any) -> bytes: ...


def kernels_run_on(gpu: int) -> bool:
    """If a build that has kernels cannot use this GPU, say why, once."""
    obstacle = _core.cuda_obstacle(gpu)
    if obstacle and _core.cuda_built() and obstacle not in _told:
        _told.add(obstacle)
        message = f"ndpad pads with the framework's own operations, which is slower: {obstacle}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return not obstacle
