"""The memory that is kept for reuse: the core's, and the storages of PyTorch's large results."""

from collections import deque
from typing import Any

from ndpad import _core

# (storage, its size and its address when it was made), oldest first. See _fronts/torch/storages.py.
storages: deque[tuple[Any, int, int]] = deque()


def cached_bytes() -> int:
    return _core.cached_bytes() + sum(size for _, size, _ in storages.copy())


def trim() -> None:
    if storages and cached_bytes() > _core.cache_limit():
        _core.empty_cache()  # Otherwise old NumPy results would leave no room for storages.
    while storages and cached_bytes() > _core.cache_limit():
        try:
            storages.popleft()
        except IndexError:  # Another thread took it.
            return


def set_cache_limit(nbytes: int) -> None:
    """Cap the freed results that are kept for reuse at ``nbytes``. 0 turns the cache off."""
    _core.set_cache_limit(nbytes)
    trim()


def empty_cache() -> None:
    """Give the freed results that are kept for reuse back to the system."""
    storages.clear()
    _core.empty_cache()
    _core.trim_heap()
