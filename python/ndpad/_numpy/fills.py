"""Conversion of the fill and end values that are not plain numbers for an array of numbers."""

import reprlib
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from ndpad import _core
from ndpad._calls.types import Array


def as_number(value: Any, dtype: np.dtype[Any]) -> Any:
    """Unwrap a 0-d array or tensor, or convert a fraction, a decimal or a huge integer."""
    _refuse_masked(value)
    if isinstance(value, np.ndarray):
        value = value[()]
    if isinstance(value, np.generic) and _is_numpy_number(value.dtype):
        return value
    if hasattr(value, "item") and not isinstance(value, np.datetime64 | np.timedelta64):
        value = value.item()
    if isinstance(value, float | complex):
        return value
    if not isinstance(value, Rational | Decimal):
        raise TypeError(f"pad: the fill value {reprlib.repr(value)} for {dtype} is not a number")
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
    elif _is_numpy_number(dtype):
        nothing = np.empty(0, dtype.newbyteorder("="))
        options = {"constant_values": value}
        cell[...] = _core.pad(nothing, (1, 0), "constant", options, None, "C", False)[0]
    else:
        try:
            with np.errstate(all="ignore"):
                # Raw bytes take NumPy's 0, but not Python's.
                is_zero = dtype.kind == "V" and isinstance(value, int) and value == 0
                cell[...] = np.int64(0) if is_zero else value
                holds = _holds(cell, np.asarray(value))
        except (TypeError, ValueError, OverflowError) as error:
            raise _refusal(value, dtype) from error
        if not holds:
            raise _refusal(value, dtype)
    return cell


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
        raise TypeError("pad: the fill value is masked, so the input must be a masked array")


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


def _is_numpy_number(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufc" and dtype.type.__module__ == "numpy"


def _holds(cell: Array, value: Array) -> bool:
    if cell.dtype.names is not None:
        parts = [value[name] for name in value.dtype.names] if value.dtype.names else None
        for i, name in enumerate(cell.dtype.names):
            for item in (parts[i] if parts else value).ravel():
                as_cell(item, cell[name].dtype)
        return True
    if cell.dtype.kind in "SU":
        return bool(cell == value.astype(cell.dtype.kind))
    if value.dtype == cell.dtype or cell.dtype.kind == "T":
        return True
    if cell.dtype.type is np.void:
        return bool(value == 0) if value.dtype.kind in "iu" else value.nbytes <= cell.nbytes
    if cell.dtype.kind in "mM" and value.dtype.kind in "iu":
        return int(cell.astype(np.int64)) == int(value)
    if cell.dtype.kind in "mM":
        exact = value.astype(cell.dtype.kind) if value.dtype.kind in "OSU" else value
        return bool(np.isnat(cell) or cell.astype(exact.dtype) == exact)
    # Small types from other packages. Rounding is fine for those that have fractions.
    kept = cell.astype(np.float64)
    is_near = (
        abs(kept - value) <= np.maximum(abs(value), 1) / 4
    )  # Some saturate in place of overflowing.
    rounds = np.array(0.5).astype(cell.dtype) != 0 and np.isfinite(value) and is_near
    return bool(rounds or np.array_equal(kept, value, equal_nan=True))


def _refusal(value: Any, dtype: np.dtype[Any]) -> ValueError:
    return _core.FillError(f"pad: {dtype} cannot hold the fill value {reprlib.repr(value)}")
