"""Room on disk for a result that may not be finished, and may not fit in memory."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ndpad._calls.types import Array


@contextmanager
def file_like(out: Array) -> Iterator[Array]:
    """Map a temporary file, beside that of ``out`` if possible: ``/tmp`` is often in memory."""
    folder = os.path.dirname(getattr(out, "filename", None) or "")
    is_on_disk = os.access(folder, os.W_OK) and os.path.isfile(getattr(out, "filename", ""))
    with tempfile.TemporaryFile(dir=folder if is_on_disk else None) as file:
        size = max(out.nbytes, 1)
        if hasattr(os, "posix_fallocate"):  # A full disk is then an OSError, and not a SIGBUS.
            os.posix_fallocate(file.fileno(), 0, size)
        memory = np.memmap(file, np.uint8, "w+", shape=size)
        yield np.ndarray(out.shape, out.dtype, memory, order="F" if out.flags.fnc else "C")
