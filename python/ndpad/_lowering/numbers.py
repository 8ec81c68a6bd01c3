"""Arithmetic that rounds as the kernels do, in types that every runtime has operators for."""

from typing import Any

import numpy as np

from ndpad._calls.symbolic import Size
from ndpad._lowering.host import Host, counting

HALVES = ("float16", "bfloat16")


def is_whole(name: str) -> bool:
    return name == "bool" or "int" in name


def carrier(name: str) -> str:
    """The type to compute in. Casts between integers wrap around, so they lose no bit."""
    if is_whole(name):
        return "int64" if name.endswith("64") else "int32"
    return "float32" if name in HALVES else name


def part_type(name: str) -> str:
    return {"complex64": "float32", "complex128": "float64"}.get(name, name)


def wide_float(host: Host, name: str) -> str:
    return "float64" if host.has_float64 or part_type(name) == "float64" else "float32"


def scalar(host: Host, like: Any, value: float) -> Any:
    """Exporters would pass a Python number through 32 bits."""
    return host.constant(like, np.array(value, host.dtype(like)[0]).tobytes())


def as_array(host: Host, like: Any, size: Size) -> Any:
    return host.cast(counting(host, like, 0, 1) + size, host.dtype(like)[0])


def hidden_zeros(host: Host, like: Any) -> Any:
    """Zeros that no compiler can know to be zeros. Subtracting them changes no value.

    It does keep a compiler from dividing by way of a constant's reciprocal, from fusing a product
    with a sum, and from dropping a sum with 0.0. Each of those changes a last bit or a zero's sign.
    """
    return host.cast(like * like < like - 1, host.dtype(like)[0])


def to_parts(host: Host, array: Any, work: str) -> list[Any]:
    """The real and any imaginary part, since MLX has no complex128."""
    is_complex = host.dtype(array)[0].startswith("complex")
    return [host.cast(part, work) for part in (host.parts(array) if is_complex else [array])]


def crossed(parts: list[Any]) -> list[Any]:
    """Times 1 + 0j, by which a part that is not finite makes the other NaN."""
    return parts if len(parts) == 1 else [parts[0] - parts[1] * 0, parts[1] + parts[0] * 0]


def divided(parts: list[Any], count: Any) -> list[Any]:
    """NumPy divides a complex number by multiplying with the reciprocal."""
    if len(parts) == 1:
        return [parts[0] / count]
    return [part * (1 / count) for part in crossed(parts)]


def from_parts(host: Host, parts: list[Any], name: str) -> Any:
    """Convert as ``cast`` of src/rules/numbers.hpp does. An integer's part is already whole."""
    if len(parts) == 2:
        return host.complex(*(host.cast(part, part_type(name)) for part in parts))
    (value,) = parts
    if name in ("int64", "uint64"):
        largest = int(np.iinfo(name).max)
        is_over = value >= scalar(host, value, largest)
        bits = host.cast(host.cast(host.where(is_over, 0, value), name), "int64")
        top = scalar(host, bits, largest if name == "int64" else -1)
        return host.cast(host.where(is_over, top, bits), name)
    if name in HALVES and host.dtype(value)[0] == "float64":
        # Frameworks round by way of float32, which beside a tie can give the farther neighbour.
        first = host.cast(host.cast(value, name), "float64")
        second = host.cast(host.cast(value + (value - first), name), "float64")
        value = host.where(abs(second - value) < abs(first - value), second, first)
    return host.cast(value, name)
