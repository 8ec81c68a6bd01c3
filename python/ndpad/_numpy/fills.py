"""Conversion of the fill and end values that are not plain numbers for an array of numbers."""

import math
import reprlib
import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Number, Rational
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.types import Array
from ndpad._numpy.times import as_time


def as_number(value: Any, dtype: np.dtype[Any]) -> Any:
    """Unwrap a 0-d array or tensor, or convert a fraction, a decimal or a huge integer."""
    value = _unwrapped(value)
    if isinstance(value, np.generic) and is_numpy_number(value.dtype):
        return value
    if hasattr(value, "item") and not isinstance(value, np.datetime64 | np.timedelta64):
        value = value.item()
    if isinstance(value, float | complex):
        return value
    if not isinstance(value, Rational | Decimal) or isinstance(value, np.timedelta64):
        raise refusal(
            TypeError, f"the fill value {reprlib.repr(value)} for {dtype} is not a number"
        )
    if isinstance(value, Decimal) and not (value and value.is_finite()):
        return float(value)
    # Spelling out such an exponent could take minutes.
    if isinstance(value, Decimal) and abs(value.adjusted()) > 5000:
        raise _refusal(value, dtype)
    exact = Fraction(value)
    if exact.denominator == 1 and -(2**63) <= exact < 2**64:
        return int(exact)
    if dtype.kind in "biu" or np.isinf(rounded := _as_long_double(exact, dtype)):
        raise _refusal(value, dtype)
    return rounded


def as_cell(value: Any, dtype: np.dtype[Any]) -> Array:
    """Return a 0-d array of ``dtype`` that holds the value, or refuse if it would change."""
    _refuse_masked(value)
    cell = np.zeros((), dtype)
    if dtype.kind == "O":
        cell[()] = value
    elif is_numpy_number(dtype):
        nothing = np.empty(0, dtype.newbyteorder("="))
        options = {"constant_values": value}
        cell[...] = _core.pad(nothing, (1, 0), "constant", options, None, "C", False)[0]
    else:
        try:
            with np.errstate(all="ignore"):
                holds = _store(_unwrapped(value), cell)
        except (TypeError, ValueError, OverflowError) as error:
            raise _refusal(value, dtype) from error
        if not holds:
            raise _refusal(value, dtype)
    return cell


def as_text(value: Any, dtype: np.dtype[Any]) -> str | bytes:
    """NumPy would take the ``str()`` of anything, which for a member of an enum is its name."""
    value = _unwrapped(value)
    if isinstance(value, bytes):
        if dtype.kind != "S" and not value.isascii():
            raise _refusal(value, dtype)
        return bytes(value) if dtype.kind == "S" else value.decode()
    if isinstance(value, str):
        return str.__str__(value)
    if not isinstance(value, Number | np.generic):
        raise _refusal(value, dtype)
    return str(value)


def ramp_dtype(dtype: np.dtype[Any], end_values: Any) -> np.dtype[Any]:
    """Return the type in which NumPy computes a ramp, which depends on the form of the values."""
    ends = np.asarray(0 if isinstance(end_values, dict) else end_values)
    if ends.dtype.kind == "O":
        ends = np.zeros(ends.shape)
    first = numpy_items(ends)[:1]
    if first and dtype.type.__module__ == "ml_dtypes":
        # Before NumPy 2.6, linspace promotes these differently from result_type.
        promoted: np.dtype[Any] = np.linspace(first[0], np.zeros(1, dtype), 0).dtype
        return promoted
    return np.result_type(dtype, *first, 0.0)


def numpy_items(values: Array) -> list[Any]:
    """Return the items as ``numpy.pad`` types them.

    One value or one pair stays NumPy scalars. Values by axis become Python's, which promote and
    overflow by other rules.
    """
    by_axis = values.size > 2 or values.shape == (2, 1)
    return values.ravel().tolist() if by_axis else list(values.ravel())


def _refuse_masked(value: object) -> None:
    if isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise refusal(TypeError, "the fill value is masked, so the input must be a masked array")


def _unwrapped(value: Any) -> Any:
    """The element of a 0-d array, unless its type adds a meaning such as units."""
    _refuse_masked(value)
    if not isinstance(value, np.ndarray):
        return value
    if type(value).__array_function__ is not np.ndarray.__array_function__:
        raise refusal(TypeError, f"the fill value {reprlib.repr(value)} must be a plain array")
    return value[()]


def _as_long_double(exact: Fraction, dtype: np.dtype[Any]) -> np.longdouble:
    """For a narrower dtype this rounds to odd, which leaves the last rounding as the only one."""
    bits = np.finfo(np.longdouble).nmant + 1
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length() - bits
    exponent += abs(exact) >= Fraction(2) ** (exponent + bits)
    scaled = abs(exact) / Fraction(2) ** exponent
    is_narrower = dtype.kind == "V" or np.finfo(dtype).nmant + 1 < bits
    mantissa = int(scaled) | (scaled.denominator != 1) if is_narrower else round(scaled)
    with np.errstate(all="ignore"):
        result: np.longdouble = np.ldexp(
            np.longdouble(-mantissa if exact < 0 else mantissa), exponent
        )
    return result


def is_numpy_number(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufc" and dtype.type.__module__ == "numpy"


def _store(value: Any, cell: Array) -> bool:
    """Write the value to a cell that the core has no arithmetic for. Say if it is unchanged."""
    dtype = cell.dtype
    if dtype.names is not None:
        return _store_record(value, cell, dtype.names)
    if dtype.kind in "mM":
        cell[...] = as_time(value, dtype)
        return True
    if dtype.kind == "T" and value is getattr(dtype, "na_object", ""):
        cell[...] = value
        return True
    if dtype.kind in "SUT":
        is_nan = dtype.kind == "T" and isinstance(value, float)  # It may be the missing value.
        cell[...] = text = value if is_nan else as_text(value, dtype)
        return dtype.kind == "T" or bool(cell == np.asarray(text).astype(dtype.kind))
    if dtype.type is np.void:
        if isinstance(value, int | np.integer):
            return bool(value == 0)
        cell[...] = value
        return np.asarray(value).nbytes <= cell.nbytes
    return _store_small_number(value, cell)


def _store_record(value: Any, cell: Array, names: tuple[str, ...]) -> bool:
    """A record gives its fields in their order. Anything else is for every field."""
    is_record = isinstance(value, np.void) and value.dtype.names is not None
    if is_record and value.dtype == cell.dtype:
        cell[...] = value
        return True
    for name, part in zip(names, value if is_record else [value] * len(names), strict=True):
        field = cell[name]
        parts = np.broadcast_to(part, field.shape) if isinstance(part, np.ndarray) else None
        for index in np.ndindex(field.shape):
            field[(*index, ...)] = as_cell(part if parts is None else parts[index], field.dtype)
    return True


def _store_small_number(value: Any, cell: Array) -> bool:
    """For the types of other packages. Rounding is fine for those that have fractions."""
    if isinstance(value, np.generic) and value.dtype == cell.dtype:
        cell[...] = value
        return True
    number = as_number(value, np.dtype(float))
    if number.imag != 0:
        return False
    cell[...] = exact = float(number.real)
    kept = float(cell.astype(np.float64))
    if kept == exact or (np.isnan(kept) and np.isnan(exact)):
        return True
    rounds = np.array(0.5).astype(cell.dtype) != 0 and np.isfinite(kept) and np.isfinite(exact)
    return bool(rounds) and abs(kept - exact) <= _half_step(kept, cell.dtype)


def _half_step(value: float, dtype: np.dtype[Any]) -> float:
    """The most that rounding moves. Some types saturate in place of overflowing."""
    limits = sys.modules["ml_dtypes"].finfo(dtype)
    binade = 2.0 ** (math.frexp(max(abs(value), float(limits.smallest_normal)))[1] - 1)
    return binade * float(limits.eps) / 2


def _refusal(value: Any, dtype: np.dtype[Any]) -> ValueError:
    return refusal(_core.FillError, f"{dtype} cannot hold the fill value {reprlib.repr(value)}")
