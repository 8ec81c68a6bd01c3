"""Stacking and concatenation for Dask's arrays, which stay lazy."""

from collections.abc import Sequence
from typing import Any

import dask.array as da

from ndpad._batches.joiner import Arrays, Joiner
from ndpad._batches.numpy_joiner import NUMPY
from ndpad._calls.symbolic import Size
from ndpad._lowering.host import NumpyStyleHost
from ndpad._pad import pad


class DaskJoiner(Joiner):
    def checked(self, arrays: Arrays) -> Arrays:
        for each in super().checked(arrays):
            pad(each, 0)  # Refuses chunks of unknown size or of another kind.
        return arrays

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        return self.functions.ones(tuple(shape), dtype=bool)

    def counts(self, values: Any) -> Any:
        return NUMPY.counts(values)

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        # Dask would change to the machine's byte order.
        return super().joined(operation, arrays, axis).astype(arrays[0].dtype)


DASK = DaskJoiner(da, da.Array, NumpyStyleHost(da))
