"""Arrays that can only be sliced, as those of Zarr and HDF5 can."""

import numpy as np


def is_store(array: object) -> bool:
    """Whether it has a shape, a NumPy dtype and slices, but none of an array's own arithmetic."""
    kind = type(array)
    return (
        hasattr(kind, "__getitem__")
        and not hasattr(kind, "__add__")
        and isinstance(getattr(array, "dtype", None), np.dtype)
        and isinstance(getattr(array, "shape", None), tuple)
    )
