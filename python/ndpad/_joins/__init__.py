"""``stack`` and ``concatenate``, for the arrays of any framework."""
