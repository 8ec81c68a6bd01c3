"""Pads one variable of xarray's: its data as that is, or a coordinate as labels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ndpad._calls.request import Request
from ndpad._calls.types import Array
from ndpad._fronts.front import Front
from ndpad._fronts.xarray.call import Call
from ndpad._fronts.xarray.lazy import Unread, is_unread, lazy_pad
from ndpad._fronts.xarray.spacing import Extent, continued, out_of_range


class Padder:
    def __init__(self, call: Call, front_for: Callable[[object], Front]) -> None:
        self._call, self._front_for = call, front_for

    def padded(self, variable: xr.Variable, request: Request, dtype: Any = None) -> Any:
        """Return the data, after a cast to ``dtype`` if there is one."""
        if is_unread(variable):
            array: Any = Unread(variable, variable.dtype if dtype is None else dtype)
            if request.out is None:
                return lazy_pad(request._replace(array=array))
        else:
            array = variable.data if dtype is None else variable.astype(dtype, copy=False).data
        return self._front_for(array).apply(request._replace(array=array))

    def labels(self, variable: xr.Variable, may_continue: bool) -> Any:
        """Return the data of a coordinate."""
        request = self._call.for_labels(variable.dims, variable.dtype.kind in "iufc")
        if variable.ndim > 1 or variable.dtype.kind not in "iufmMO" or not may_continue:
            return self._filled(variable, request)
        extent = self._call.extent(variable.dims[0])
        if max(extent) <= 0 or extent.length(variable.size) < 0:  # The core refuses the second.
            return self._filled(variable, request)
        if variable.chunks is not None:
            filled, values = self._filled(variable, request), variable.data.rechunk(-1)
            run = partial(_continued_or, extent=extent)
            whole = filled.rechunk(-1).map_blocks(run, values, meta=np.empty(0, filled.dtype))
            return whole.rechunk(filled.chunks)
        values = _values(variable)
        found = continued(values, extent)
        return self._filled(xr.Variable(variable.dims, values), request) if found is None else found

    def _filled(self, variable: xr.Variable, request: Request) -> Any:
        has_constant = any(mode == "constant" for pair in request.mode.values() for mode in pair)
        sides = zip(request.pad_width.values(), request.mode.values(), strict=True)
        is_filled = "interior" in request.options or any(
            width > 0 and mode == "constant"
            for side in sides
            for width, mode in zip(*side, strict=True)
        )
        if not isinstance(variable.dtype, np.dtype):
            places = xr.Variable(variable.dims, np.arange(variable.size))
            options = request.options | ({"constant_values": -1} if has_constant else {})
            taken = self.padded(places, request._replace(options=options))
            return pd.Index(variable.to_index().array.take(taken, allow_fill=True))
        if not is_filled:
            return self.padded(variable, request)
        # xarray's own pad says what is missing in this dtype, and which dtype can hold that.
        missing = xr.Variable("cell", np.empty(0, variable.dtype)).pad(cell=(0, 1)).values
        options = request.options | {"constant_values": missing[0]}
        return self.padded(variable, request._replace(options=options), missing.dtype)


def _values(variable: xr.Variable) -> Any:
    """Return the values of one axis, in an index of pandas if NumPy has no dtype for them."""
    is_plain = isinstance(variable.dtype, np.dtype)
    return variable.values if is_plain else variable.to_index()


def _continued_or(filled: Array, values: Array, extent: Extent) -> Any:
    """For Dask, which fixes the dtype before the values are known."""
    if (found := continued(values, extent)) is None:
        return filled
    if filled.dtype.kind in "iu" and found.dtype != filled.dtype:
        raise out_of_range(filled.dtype)
    return found.astype(filled.dtype)
