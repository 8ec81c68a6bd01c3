"""How the kernels reach the memory of a framework other than NumPy: see foreign_memory.hpp."""

import warnings
from collections.abc import Sequence
from typing import TypeAlias

from ndpad import _core
from ndpad._calls.padding import DType

# The address, the dtype, the shape with its strides in bytes, and the GPU if it is on one.
Description: TypeAlias = tuple[int, DType, tuple[Sequence[int], Sequence[int]], int | None]

_told: set[str] = set()


def kernels_run_on(gpu: int) -> bool:
    """If a build that has kernels cannot use this GPU, say why, once."""
    obstacle = _core.cuda_obstacle(gpu)
    if obstacle and _core.cuda_built() and obstacle not in _told:
        _told.add(obstacle)
        message = f"ndpad pads with the framework's own operations, which is slower: {obstacle}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return not obstacle
