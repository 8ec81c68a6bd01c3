"""A call as plain data, for every framework: as it was written, and as it was parsed."""
