"""NumPy's arrays, and what converts to them."""
