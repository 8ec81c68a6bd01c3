"""Dask's arrays."""

import dask

from ndpad._versions import require

require("dask", dask.__version__)
