"""Remembers how arguments were parsed, because a call in a loop repeats them."""

import marshal
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")


class Recall(Generic[_Result]):
    """Keys ``given`` by its serialised form, which takes dicts and tells 0 from 0.0 and -0.0."""

    def __init__(self) -> None:
        self._known: dict[object, _Result] = {}

    def get(self, fixed: object, given: Any) -> _Result | None:
        try:
            return self._known.get((fixed, marshal.dumps(given, 2)))
        except (TypeError, ValueError):  # A symbolic size, or an argument that is not plain data.
            return None

    def put(self, fixed: object, given: Any, result: _Result) -> None:
        if _is_plain(given):
            if len(self._known) >= 4096:
                self._known.clear()
            self._known[fixed, marshal.dumps(given, 2)] = result


def _is_plain(value: Any) -> bool:
    """Arrays are left out: they would be serialised as their bytes alone."""
    if type(value) is dict:
        return _is_plain(tuple(value.items()))
    if type(value) in (tuple, list):
        return all(map(_is_plain, value))
    return value is None or type(value) in (int, float, complex, bool, str)
