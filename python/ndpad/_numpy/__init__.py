"""NumPy's arrays, where the kernels alone cannot pad them: masks, objects, times and functions."""
