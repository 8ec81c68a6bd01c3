"""How a call is timed."""

import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from typing import Any

_SAMPLE_SECONDS = 2e-4


def median_seconds(call: Callable[[], Any], budget: float = 0.05, pause: float = 0.03) -> float:
    """The median time of a call whose result is dropped, after a warm-up."""
    # Lets the threads of whatever ran before stop spinning.
    time.sleep(pause)
    timer = timeit.Timer(call)
    once = min(timer.repeat(2, 1))
    if once > 10 * budget:
        return once
    number = max(1, int(_SAMPLE_SECONDS / once))
    samples = max(3, min(200, int(budget / (once * number))))
    return statistics.median(timer.repeat(samples, number)) / number


def cold_seconds(calls: Sequence[Callable[[], Any]]) -> float:
    """The median time of calls on separate inputs, with every result kept alive."""
    kept, times = [], []
    for call in calls:
        start = time.perf_counter()
        kept.append(call())
        times.append(time.perf_counter() - start)
    return statistics.median(times)
