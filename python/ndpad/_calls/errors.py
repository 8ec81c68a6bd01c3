"""Errors whose message reads "operation: problem", and that keep both parts, as the core's do."""

from collections.abc import Callable
from typing import Any, TypeVar

# The checks that all functions share name this one, and the others then put in their own name.
SHARED = "pad"

REFUSALS = (TypeError, ValueError, MemoryError, RuntimeError)

_Error = TypeVar("_Error", bound=Exception)
_Result = TypeVar("_Result")


def refusal(kind: type[_Error], problem: str, operation: str = SHARED) -> _Error:
    error = kind(f"{operation}: {problem}")
    vars(error).update(operation=operation, problem=problem)
    return error


def rename(error: Exception, operation: str, where: str = "", old: str = SHARED) -> None:
    """Put the name of the function that was called on an error of the shared rules."""
    parts = vars(error)
    if parts.get("operation") == old:
        parts.update(operation=operation, problem=where + parts["problem"])
        error.args = (f"{operation}: {parts['problem']}",)


def in_name_of(operation: str, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Call the function, and ``rename`` its errors."""
    try:
        return function(*arguments)
    except REFUSALS as error:
        rename(error, operation)
        raise
