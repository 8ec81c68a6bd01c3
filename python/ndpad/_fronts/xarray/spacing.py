"""Continues the values of a coordinate that is evenly spaced."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ndpad._calls.errors import refusal
from ndpad._calls.types import Array

# Floats are even if they are within some roundings of a line, and this part of a step besides,
# which allows for values that were summed up or printed to six places.
_ROUNDINGS, _PART_OF_STEP = 4, 1e-5


class Extent(NamedTuple):
    """What a pad does to the length of an axis."""

    before: int
    after: int
    gap: int

    def length(self, size: int) -> int:
        return self.before + size + self.gap * max(size - 1, 0) + self.after

    def places(self, size: int) -> Array:
        """Return where the result's cells are, in its own steps from the input's first."""
        return np.arange(self.length(size)) - self.before


def continued(values: Any, extent: Extent) -> Any:
    """Return None unless the values are evenly spaced. They are NumPy's, or an index of pandas."""
    if len(values) < 2 or pd.isna(values).any():
        return None
    places, parts = extent.places(len(values)), extent.gap + 1
    if getattr(values.dtype, "tz", None) is not None:
        return _in_time_zone(pd.DatetimeIndex(values), extent)
    if isinstance(values.dtype, pd.PeriodDtype):
        if (ordinals := _whole(values.asi8, places, parts)) is None:
            return None
        return pd.PeriodIndex.from_ordinals(ordinals, freq=values.freq)
    kind = values.dtype.kind if isinstance(values.dtype, np.dtype) else "?"
    if kind in "iu":
        if (whole := _whole(values, places, parts)) is not None or parts == 1:
            return whole
        return _floats(values.astype(float), places, parts, is_exact=True)
    if kind == "f":
        # Whole numbers that are this small were never rounded.
        are_small = np.abs(values) < 2.0 ** np.finfo(values.dtype).nmant
        return _floats(values, places, parts, bool((are_small & (values == values.round())).all()))
    if kind in "mM":
        values = values.astype(values.dtype.newbyteorder("="))
        if kind == "M" and (months := _months(values, places, parts)) is not None:
            return months
        counts = _whole(values.view(np.int64), places, parts, values.dtype)
        return None if counts is None else counts.view(values.dtype)
    is_dated = kind == "O" and all(hasattr(each, "timetuple") for each in values)
    return _dates(values, places, parts) if is_dated else None


def _whole(values: Array, places: Array, parts: int, times: Any = None) -> Array | None:
    """Integers that leave their dtype become int64. ``times`` is the dtype that they count."""
    first = int(values[0])
    step, rest = divmod(int(values[1]) - first, parts)
    if rest or not step or (np.diff(values) != np.diff(values[:2])).any():
        return None
    if int(values[-1]) - first != step * parts * (len(values) - 1):
        return None  # The steps were equal only because they wrapped around.
    ends = [first + step * int(place) for place in (*places[:1], *places[-1:])]
    for dtype in (values.dtype, np.dtype(np.int64)):
        limits = np.iinfo(dtype)
        # As a time, the lowest integer is NaT.
        if all(limits.min + (times is not None) <= end <= limits.max for end in ends):
            wrapped = places.astype(np.uint64) * np.uint64(step % 2**64) + np.uint64(first % 2**64)
            return wrapped.astype(dtype)
    raise out_of_range(values.dtype if times is None else times)


def _floats(values: Array, places: Array, parts: int, is_exact: bool) -> Array | None:
    wide = values.astype(np.promote_types(values.dtype, np.float64))
    with np.errstate(all="ignore"):
        step = (wide[-1] - wide[0]) / (len(wide) - 1)
        # Files often hold float32 values in a wider type.
        was_narrow = values.itemsize > 4 and (wide.astype(np.float32) == wide).all()
        rounding = np.finfo(np.float32 if was_narrow else values.dtype).eps * np.abs(wide).max()
        allowed = min(_ROUNDINGS * rounding + _PART_OF_STEP * abs(step), abs(step) / 4)
        error = np.abs(wide[0] + step * np.arange(len(wide)) - wide).max()
        if step == 0 or not error <= (0 if is_exact else allowed):
            return None
        # Each new value starts from the nearest old one, and the old ones keep their bits.
        nearest = np.clip(places // parts, 0, len(wide) - 1)
        steps = (places - nearest * parts) / parts
        found = np.where(steps == 0, wide[nearest], wide[nearest] + steps * step)
        result: Array = found.astype(values.dtype)
    if not np.isfinite(result).all():
        raise out_of_range(values.dtype)
    return result


def _months(times: Array, places: Array, parts: int) -> Array | None:
    """For times on the last day of their months, or on one day that all months have."""
    days, day = times.astype("M8[D]"), np.timedelta64(1, "D")
    clocks = times - days
    are_last = (days + day == (days + day).astype("M8[M]")).all()
    months = (days + day if are_last else days).astype("M8[M]")
    offsets = days - months
    if (clocks != clocks[0]).any() or (offsets != offsets[0]).any() or offsets[0] >= 28 * day:
        return None
    if (counts := _whole(months.view(np.int64), places, parts)) is None:
        return None
    days = counts.view("M8[M]") + offsets[0]
    units_in_day = day.astype(clocks.dtype).astype(np.int64)
    if (np.abs(days.view(np.int64)) >= np.iinfo(np.int64).max // units_in_day).any():
        raise out_of_range(times.dtype)
    result: Array = days + clocks[0]
    return result


def _in_time_zone(times: pd.DatetimeIndex, extent: Extent) -> Any:
    """Days follow the clock on the wall, also when that is put forward or back."""
    is_daily = len(set(times.time)) == 1
    zone = times.tz if is_daily else "UTC"
    plain = continued(times.tz_convert(zone).tz_localize(None).to_numpy(), extent)
    if plain is None:
        return None
    is_summer = np.ones(len(plain), bool)
    zoned = pd.DatetimeIndex(plain).tz_localize(zone, is_summer, nonexistent="shift_forward")
    return zoned.tz_convert(times.tz)


def _dates(dates: Array, places: Array, parts: int) -> Array | None:
    """For the dates of Python, and those of cftime in any calendar."""
    first = dates[0]
    if first.day <= 28 and all(
        each.day == first.day and each.replace(year=first.year, month=first.month) == first
        for each in dates
    ):
        months = np.array([12 * each.year + each.month - 1 for each in dates])
        if (counts := _whole(months, places, parts)) is not None:
            pairs = (divmod(count, 12) for count in counts.tolist())
            return np.array([first.replace(year=y, month=m + 1) for y, m in pairs], object)
    steps = np.diff(dates)
    step = steps[0] / parts
    if not step or (steps != steps[0]).any() or first + step - first != step:
        return None
    return np.array([first + place * step for place in places.tolist()], object)


def out_of_range(dtype: Any) -> ValueError:
    problem = f"the coordinate would continue beyond the range of {dtype}"
    return refusal(ValueError, f"{problem}; convert it to a type that reaches further, or drop it")
