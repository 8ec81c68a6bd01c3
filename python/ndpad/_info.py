"""What this build is, and how it is set."""

from typing import TypedDict

from ndpad import _core
from ndpad._caches import cached_bytes


class Gpu(TypedDict):
    name: str
    obstacle: str


class Info(TypedDict):
    version: str
    simd: str
    available_simd: list[str]
    threads: int
    cuda_built: bool
    cuda_obstacle: str
    gpus: list[Gpu]
    cache_limit: int
    cached_bytes: int


def info() -> Info:
    """Return the version, the instruction set, the thread count, the GPUs and the cache's state.

    ``cuda_obstacle`` says why the CUDA kernels can run on no GPU, and each of ``gpus`` has its own
    ``obstacle``. They are empty if there is none.
    """
    obstacle, gpus = _core.cuda_survey()
    return {
        "version": _core.version(),
        "simd": _core.simd(),
        "available_simd": _core.available_simd(),
        "threads": _core.num_threads(),
        "cuda_built": _core.cuda_built(),
        "cuda_obstacle": obstacle,
        "gpus": [{"name": name, "obstacle": own} for name, own in gpus],
        "cache_limit": _core.cache_limit(),
        "cached_bytes": cached_bytes(),
    }
