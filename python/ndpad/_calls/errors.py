"""Errors whose message reads "operation: problem", and that keep both parts, as the core's do."""

from typing import TypeVar

# The rules that all functions share speak in the name of this one.
SHARED = "pad"

REFUSALS = (TypeError, ValueError, MemoryError, RuntimeError)

_Error = TypeVar("_Error", bound=Exception)


def refusal(kind: type[_Error], problem: str, operation: str = SHARED) -> _Error:
    error = kind(f"{operation}: {problem}")
    vars(error).update(operation=operation, problem=problem)
    return error


def rename(error: Exception, operation: str, where: str = "") -> None:
    """Put the name of the function that was called on an error of the shared rules."""
    parts = vars(error)
    if parts.get("operation") == SHARED:
        parts.update(operation=operation, problem=where + parts["problem"])
        error.args = (f"{operation}: {parts['problem']}",)
