"""What this build is, and how it is set."""

from typing import TypedDict

from ndpad import _core
from ndpad._caches import cached_bytes


class Info(TypedDict):
    version: str
    simd: str
    available_simd: list[str]
    threads: int
    cuda_built: bool
    cache_limit: int
    cached_bytes: int


def info() -> Info:
    """Return the version, the instruction set, the thread count and the state of the cache."""
    return {
        "version": _core.version(),
        "simd": _core.simd(),
        "available_simd": _core.available_simd(),
        "threads": _core.num_threads(),
        "cuda_built": _core.cuda_built(),
        "cache_limit": _core.cache_limit(),
        "cached_bytes": cached_bytes(),
    }
