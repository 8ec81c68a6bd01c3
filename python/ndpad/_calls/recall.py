"""Remembers work by ``_core.call_key`` of its arguments, which is None for all but plain data."""

from typing import TypeVar

_Result = TypeVar("_Result")


class Recall(dict[bytes | None, _Result]):
    def keep(self, key: bytes | None, result: _Result) -> _Result:
        if key is not None:
            if len(self) >= 1024:
                self.clear()
            self[key] = result
        return result
