"""xarray's DataArrays and Datasets, whose variables go to the fronts of their own arrays."""
