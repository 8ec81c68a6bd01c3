"""Arrays that are padded a block at a time: Dask's, and files."""
