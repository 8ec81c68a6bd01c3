from collections.abc import Sequence
from typing import Any


class FillError(ValueError):
    pass

def pad(array: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object, as_numpy: bool) -> Any: ...

def list_sides(array: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object, as_numpy: bool) -> list[tuple[Any, Any]]: ...

def gradient(primal: object, grad: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object) -> Any: ...

def read_padding(operation: str, dtype: tuple[str, int], rank: int, pad_width: object, mode: object, options: dict[str, Any], is_symbol: object, to_bytes: object) -> tuple[tuple[Any, ...], str]: ...

def result_layout(operation: str, dtype: tuple[str, int], input: tuple[Sequence[int], Sequence[int]], padding: tuple[Sequence[int], str], result: str | tuple[Sequence[int], Sequence[int]], primal: tuple[Sequence[int], Sequence[int]] | None = None) -> tuple[list[int], list[int]]: ...

def result_axes(input: tuple[Sequence[int], Sequence[int]], element_size: int, order: object | None) -> list[int]: ...

class Plan:
    def __init__(self, operation: str, dtype: tuple[str, int], input: tuple[Sequence[int], Sequence[int]], padding: tuple[Sequence[int], str], result: str | tuple[Sequence[int], Sequence[int]], primal: tuple[Sequence[int], Sequence[int]] | None = None, cuda: bool = False) -> None: ...

    @property
    def shape(self, /) -> tuple[int, ...]: ...

    @property
    def strides(self, /) -> tuple[int, ...]: ...

    @property
    def scratch_bytes(self) -> int: ...

    def run(self, input: int, output: int, primal: int = 0, threads: int = 0, openmp: int = 0) -> None: ...

    def launch(self, input: int, output: int, primal: int, scratch: int, device: int, stream: int) -> None: ...

def border_runs(mode: str, size: int, position: int, count: int) -> list[tuple[bool, int, int, int]]:
    """
    Return (is_repeat, source, step, count) for each Run of src/plan/runs.hpp.
    """

def axis_terms(size: int, widths: Sequence[int], rules: str) -> list[tuple[list[int], list[int]]]:
    """
    Return the fields of each Term of src/plan/terms.hpp, and those of its Weight.
    """

def read_torch_pad(shape: Sequence[int], pad: Sequence[int], mode: str, has_value: bool) -> tuple[list[tuple[int, int]], list[int], str]: ...

def explain(shape: str, pad: str, mode: str, framework: str, version: str, /) -> dict[str, Any]: ...

def solve(shape: str, target: str | None, multiple: str | None, same: str | None, stride: str, dilation: str, align: str, mode: str, framework: str, version: str, /) -> dict[str, Any]: ...

def xla_handler(cuda: bool) -> object: ...

def cuda_built() -> bool: ...

def version() -> str: ...

def simd() -> str: ...

def available_simd() -> list[str]: ...

def num_threads() -> int: ...

def cache_limit() -> int: ...

def cached_bytes() -> int: ...

def set_num_threads(count: int) -> None:
    """Set the most threads that one call uses, from 1 to 1024."""

def set_simd(name: str) -> None:
    """Use one of the instruction sets in ``info()['available_simd']``."""

def set_cache_limit(nbytes: int) -> None:
    """Cap the freed results that are kept for reuse. 0 turns the cache off."""

def empty_cache() -> None:
    """Give the freed results that are kept for reuse back to the system."""
