"""A call of a public function as the user wrote it, and the checks that all frameworks share."""

from typing import Any, Literal, NamedTuple, TypeAlias

from ndpad._calls.errors import refusal
from ndpad._core import check_order as check_order

Operation: TypeAlias = Literal["pad", "pad_adjoint", "pad_vjp", "fill_halo"]

INSTEAD_OF_HALO = "use pad(unpad(array, pad_width), pad_width, mode)"


class Request(NamedTuple):
    """A call of one of the public functions, as the user wrote it."""

    operation: Operation
    array: Any  # The gradient, for "pad_adjoint" and "pad_vjp".
    primal: Any  # For "pad_vjp", the array that was padded.
    pad_width: Any
    mode: Any
    options: dict[str, Any]
    out: Any  # For "fill_halo", the array itself.
    order: str


def check_companions(request: Request, kind: type[Any], name: str) -> None:
    """Refuse an ``out`` or a padded array of another framework, dtype or device."""
    array = request.array
    for role, other in (("out", request.out), ("array", request.primal)):
        if other is None:
            continue
        _check_like(request, role, other, kind, name)
        if getattr(other, "device", None) != getattr(array, "device", None):
            message = f"{role} is on {other.device}, but it must be on {array.device}"
            raise refusal(ValueError, message)


def check_immutable(request: Request, kind: type[Any], name: str) -> None:
    """For the frameworks whose arrays are values, with no memory for a caller to write."""
    if request.operation == "fill_halo":
        problem = "arrays of JAX and MLX are values, whose memory others may share unseen"
        raise refusal(TypeError, f"{problem}; {INSTEAD_OF_HALO}")
    if request.out is not None:
        raise refusal(TypeError, f"out is given, but a {name} cannot be written to")
    if request.primal is not None:
        _check_like(request, "array", request.primal, kind, name)
    if request.order != "K":  # The framework chooses the order, but a typo is still an error.
        check_order(request.order)


def _check_like(request: Request, role: str, other: Any, kind: type[Any], name: str) -> None:
    dtype = request.array.dtype
    if not isinstance(other, kind):
        given = type(other).__name__
        raise refusal(TypeError, f"{role} is a {given}, but it must be a {name} too")
    if other.dtype != dtype:
        raise refusal(TypeError, f"{role} has dtype {other.dtype}, but it must be {dtype}")
