"""Reuses the storages of large CPU results, whose fresh pages cost several times the padding.

They are PyTorch's own, so results can still be resized, shared and saved.
"""

import sys
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import get_worker_info

from ndpad import _core
from ndpad._caches import storages, trim
from ndpad._fronts.torch.private import count_users

# glibc keeps smaller blocks for reuse itself.
SMALLEST_RECYCLED = 32 << 20


def _holders(entry: tuple[Any, int, int]) -> tuple[int | None, int]:
    """Those in C++, and those in Python."""
    return count_users(entry[0]), sys.getrefcount(entry[0])


_ONLY_OURS = _holders((torch.UntypedStorage(1, device="cpu"), 0, 0))


def can_recycle() -> bool:
    """A DataLoader's worker moves its results to shared memory, which must not be held on to."""
    return _ONLY_OURS[0] is not None and get_worker_info() is None


def _is_as_made(entry: tuple[Any, int, int]) -> bool:
    storage, size, address = entry
    is_private = storage.resizable() and not storage.is_shared()
    return bool(is_private and (storage.nbytes(), storage.data_ptr()) == (size, address))


def _take(size: int) -> Any:
    for _ in range(len(storages)):
        try:
            entry = storages.popleft()
        except IndexError:  # Other threads have the rest.
            break
        is_free = _holders(entry) == _ONLY_OURS
        if entry[0].is_shared() or (is_free and not _is_as_made(entry)):
            continue
        if is_free and entry[1] == size:
            return entry[0]
        storages.append(entry)
    return None


def recycled_result(like: Tensor, shape: Any, strides: Any, size: int) -> Tensor:
    storage = _take(size)
    if storage is None:
        result = like.new_empty_strided(shape, strides)
        storage = result.untyped_storage()
    else:
        result = like.new_empty(0)
        result.data = like.new_empty(0).set_(storage, 0, shape, strides)  # Leaves its version at 0.
    if size <= _core.cache_limit():
        storages.append((storage, size, result.data_ptr()))
        trim()
    return result
