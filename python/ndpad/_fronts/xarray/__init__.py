"""xarray's DataArrays and Datasets, whose variables go to the fronts of their own arrays."""

import xarray

from ndpad._versions import require

require("xarray", xarray.__version__)
