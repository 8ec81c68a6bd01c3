"""One of our calls against a peer's, on the same arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bench.timing import median_seconds


class Comparison(NamedTuple):
    name: str
    peer: float  # Seconds, as is ours.
    ours: float


def compare(
    name: str, peer: Callable[[], Any], ours: Callable[[], Any], *, tolerance: float = 0
) -> Comparison:
    """Check that two calls agree, to this fraction of the largest value, and then time them."""
    expected, actual = np.asarray(peer()), np.asarray(ours())
    allowed = tolerance * float(np.abs(expected).max()) if tolerance else 0
    np.testing.assert_allclose(actual, expected, 0, allowed, err_msg=name, strict=True)
    del expected, actual
    # The better of two rounds, so that a busy moment on the machine hurts neither.
    rounds = [(median_seconds(peer), median_seconds(ours)) for _ in range(2)]
    return Comparison(name, min(each[0] for each in rounds), min(each[1] for each in rounds))


def against_floor(
    name: str, floor: Callable[[int, int], float], read: int, written: int, ours: Callable[[], Any]
) -> Comparison:
    """``read`` and ``written`` are the bytes of the call's input and output."""
    rounds = [(floor(read, written), median_seconds(ours)) for _ in range(2)]
    return Comparison(name, *map(min, zip(*rounds, strict=True)))
