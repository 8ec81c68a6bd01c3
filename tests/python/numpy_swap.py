"""A pytest plugin that puts ndpad's pad in NumPy's place, and makes NumPy's own unusable."""

import numpy as np
from numpy.lib import _arraypad_impl

import ndpad


def _forbidden(*args, **kwargs):
    raise AssertionError("NumPy's own padding was reached")


np.pad = ndpad.numpy.pad
_arraypad_impl._pad_simple = _forbidden
