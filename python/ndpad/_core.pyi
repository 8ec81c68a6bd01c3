from typing import Any


class FillError(ValueError):
    pass

def pad(array: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object, as_numpy: bool) -> Any: ...

def list_sides(array: object, pad_width: object, mode: object, options: dict[str, Any], out: object, order: object, as_numpy: bool) -> list[tuple[Any, Any]]: ...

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
