"""Reuses the storages of large CPU results, whose fresh pages cost several times the padding.

They are PyTorch's own, so results can still be resized, shared and saved.
"""

import sys
from typing import Any

import torch
from torch import Tensor

from ndpad import _core
from ndpad._caches import storages, trim

# glibc keeps smaller blocks for reuse itself.
SMALLEST_KEPT = 32 << 20


def _holders(entry: tuple[Any, int, int]) -> tuple[int, int]:
    """Tensors, views and saved values hold a storage in C++, and users can hold it in Python."""
    return torch._C._storage_Use_Count(entry[0]._cdata), sys.getrefcount(entry[0])


_ONLY_OURS = _holders((torch.UntypedStorage(1, device="cpu"), 0, 0))


def _take(size: int) -> Any:
    for _ in range(len(storages)):
        try:
            entry = storages.popleft()
        except IndexError:  # Other threads have the rest.
            break
        if entry[1] != size or _holders(entry) != _ONLY_OURS:
            storages.append(entry)
            continue
        storage, _, address = entry
        is_private = storage.resizable() and not storage.is_shared()
        if is_private and (storage.nbytes(), storage.data_ptr()) == (size, address):
            return storage
    return None


def new_result(like: Tensor, shape: Any, strides: Any, size: int) -> Tensor:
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
