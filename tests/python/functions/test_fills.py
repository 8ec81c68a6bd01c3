"""A fill is stored as it was given, or refused."""

import datetime as dt
import enum

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
from support import assert_same

import ndpad


class Token(str, enum.Enum):  # noqa: UP042
    PAD = "<pad>"


class PreciseTime(dt.datetime):
    nanosecond = 1


class Metres(np.ndarray):
    def __array_function__(self, *_):
        return NotImplemented


def fills(dtype, value):
    """The border by each route."""
    array = np.zeros(1, dtype)
    yield lambda: ndpad.pad(array, (1, 0), constant_values=value)[:1]
    yield lambda: ndpad.pad_to(array, 2, constant_values=value)[1:]
    yield lambda: ndpad.pad(array[None], {1: 1}, fill=[value], channel_axis=0)[0, :1]
    yield lambda: ndpad.pad(np.ma.array(array, mask=True), 1, constant_values=value).data[:1]
    yield lambda: ndpad.concatenate([array, array], 0, 1, constant_values=value)[:1]
    yield lambda: ndpad.fill_halo(np.zeros(3, dtype), 1, constant_values=value)[:1]


@pytest.mark.parametrize(
    ("dtype", "value", "stored"),
    [
        ("M8[ns]", pd.Timestamp(1), 1),
        (">M8[ns]", pd.Timestamp(-1), -1),
        ("M8[s]", pd.Timestamp("3000-01-01"), "3000-01-01"),
        ("m8[ns]", pd.Timedelta(1001), 1001),
        ("m8[ps]", pd.Timedelta(1), 1000),
        ("M8[ns]", pd.NaT, "NaT"),
        ("m8[s]", pd.NaT, "NaT"),
        ("m8[s]", "NaT", "NaT"),
        ("M8[D]", None, "NaT"),
        ("M8[D]", dt.date(1, 2, 3), "0001-02-03"),
        ("M8[ns]", dt.datetime(1970, 1, 1, microsecond=1), 1000),
        ("M8[ns]", "1970-01-01T00:00:00.000000001", 1),
        ("M8[s]", 5, 5),
        ("m8[D]", dt.timedelta(days=999_999_999), 999_999_999),
        ("m8[us]", dt.timedelta(microseconds=-1), -1),
        ("m8[M]", np.timedelta64(2, "Y"), 24),
        ([("at", "M8[ns]", 2), ("since", "M8[ns]")], pd.Timestamp(1), ((1, 1), 1)),
        ("U9", Token.PAD, "<pad>"),
        ("S9", Token.PAD, "<pad>"),
        ("T", Token.PAD, "<pad>"),
        ("T", b"ab", "ab"),
        (ml_dtypes.float4_e2m1fn, 6.9, 6),
        (ml_dtypes.float8_e5m2, 1e-9, 0),
        (ml_dtypes.int4, -8, -8),
    ],
    ids=repr,
)
def test_a_fill_is_kept(dtype, value, stored):
    for fill in fills(dtype, value):
        assert_same(fill(), np.array([stored], dtype))


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("M8[us]", pd.Timestamp(1)),
        ("m8[us]", pd.Timedelta(1)),
        ("M8[ns]", pd.Timestamp("3000-01-01")),
        ("M8[ns]", pd.Timestamp(0, tz="UTC")),
        ("M8[s]", dt.datetime(2000, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=1)))),
        ("M8[s]", "2000-01-01T00:00+01:00"),
        ("M8[s]", dt.datetime(2000, 1, 1, microsecond=1)),
        ("M8[ns]", PreciseTime(2000, 1, 1)),
        ("M8[D]", pd.Period("2020-03", "M")),
        ("M8[ns]", dt.date(3000, 1, 1)),
        ("M8[ns]", "3000-01-01T00:00:00.000000001"),
        ("M8[s]", np.timedelta64(1, "s")),
        ("m8[s]", np.datetime64(1, "s")),
        ("m8[us]", dt.timedelta(days=999_999_999)),
        ("m8[ms]", np.timedelta64(-(2**60), "s")),
        ("m8[s]", np.float64("inf")),
        ("m8[s]", 1.5),
        ("i8", np.timedelta64(1, "s")),
        ("f8", np.array(2.0).view(Metres)),
        ("T", None),
        ("T", b"\xff"),
        (ml_dtypes.float4_e2m1fn, 7.5),
        (ml_dtypes.float8_e4m3fn, 4 + 0.5j),
        (ml_dtypes.int4, 8),
    ],
    ids=lambda each: "units" if isinstance(each, Metres) else repr(each),
)
def test_a_fill_that_would_change_is_refused(dtype, value):
    for fill in fills(dtype, value):
        with pytest.raises((TypeError, ValueError), match="the fill value"):
            fill()


def test_a_fill_does_not_depend_on_earlier_calls():
    import jax.numpy as jnp
    import torch

    def outcome(array):
        try:
            return float(ndpad.pad(array, (1, 0), constant_values=460)[0])
        except ValueError:
            return "refused"

    arrays = [torch.zeros(1, dtype=torch.float8_e4m3fn), jnp.zeros(1, jnp.float8_e4m3fn)]
    assert len({outcome(each) for each in arrays * 3}) == 1
