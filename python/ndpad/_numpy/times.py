"""Dates and durations as fills. NumPy's own conversion rounds, wraps and drops without a word."""

import datetime
import re
from typing import Any

import numpy as np

from ndpad._calls.types import Array

_ZONE = re.compile(r"\d[T ]\d.*[Z+-]")


def as_time(value: Any, dtype: np.dtype[Any]) -> Array:
    """Return a 0-d array of ``dtype`` with just this time, or raise TypeError or ValueError."""
    if value is None:
        return np.array("NaT", dtype)
    exact = np.asarray(_in_its_own_unit(value, dtype))
    if exact.dtype.kind in "mMf" and np.isnan(exact):
        return np.array("NaT", dtype)
    if exact.dtype.kind in "biuf":  # A count of the dtype's units.
        if (count := int(exact)) != exact:
            raise ValueError("it is not a whole number")
        return np.array(count, np.int64).astype(dtype)
    cell = exact.astype(dtype, casting="same_kind")
    if exact.dtype.kind != dtype.kind or cell.astype(exact.dtype) != exact:
        raise ValueError("it has a finer unit, or is out of range")
    return cell


def _in_its_own_unit(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return _parsed(value, dtype)
    if isinstance(value, int | float | np.generic):
        return value
    if not isinstance(value, datetime.date | datetime.timedelta):
        raise TypeError("it is not a date or a duration")
    if getattr(value, "tzinfo", None) is not None:
        raise ValueError("NumPy's times have no time zone")
    if hasattr(value, "to_numpy"):  # Those of pandas, which have nanoseconds and NaT.
        return value.to_numpy()
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        raise ValueError("NumPy cannot read its nanoseconds")
    if isinstance(value, datetime.date):
        return np.datetime64(value)
    seconds = value.days * 86400 + value.seconds
    if value.microseconds == 0:
        return np.timedelta64(seconds, "s")
    return np.timedelta64(seconds * 10**6 + value.microseconds, "us")


def _parsed(text: str, dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "m":
        return np.nan if text.lower() in ("", "nat") else int(text)
    if _ZONE.search(text):
        raise ValueError("NumPy's times have no time zone")
    if text.lower() in ("", "nat"):
        return np.nan
    # Nine digits after the point make NumPy count nanoseconds, which wrap beyond the year 2262.
    exact = np.datetime64(text)
    if "." in text and exact.astype("M8[ms]") != np.array(text).astype("M8[ms]"):
        raise ValueError("it is out of range")
    return exact
