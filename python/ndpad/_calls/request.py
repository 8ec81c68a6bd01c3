"""Checks for the frameworks whose arrays are values, with no memory for a caller to write."""

from typing import Any

from ndpad import _core
from ndpad._fronts import Request


def check_request(request: Request, kind: Any, name: str) -> None:
    operation, array, primal = request.operation, request.array, request.primal
    if request.out is not None:
        raise TypeError(f"{operation}: out is given, but a {name} cannot be written to")
    if primal is not None and not isinstance(primal, kind):
        given = type(primal).__name__
        raise TypeError(f"{operation}: array is a {given}, but it must be a {name} too")
    if primal is not None and primal.dtype != array.dtype:
        message = f"array has dtype {primal.dtype}, but it must be {array.dtype}"
        raise TypeError(f"{operation}: {message}")
    if request.order != "K":  # The framework chooses the order, but a typo is still an error.
        _core.result_layout("pad", ("bool", 1), ((), ()), ((), ""), request.order)
