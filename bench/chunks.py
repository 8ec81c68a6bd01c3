"""``ndpad.pad`` on Dask's arrays against ``dask.array.pad``, where that gives the right values."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import ndpad
from bench.comparison import Comparison
from bench.timing import median_seconds

MODES: list[ndpad.typing.NumpyMode] = [
    "constant",
    "edge",
    "reflect",
    "wrap",
    "linear_ramp",
    "maximum",
    "mean",
]
# The shape, the chunks and the widths.
GRAPHS = {
    "tall border": ((61440, 30757), 4000, ((0, 27530), (0, 0))),
    "volume": ((2000, 2000, 2000), 100, 5),
}
RUNS = {
    "halo": ((4000, 4000), 1000, 8),
    "wide border": ((4000, 4000), 1000, 1500),
    "volume": ((256, 256, 256), 64, 4),
}


def local_cluster() -> Any:
    """Two worker processes, on loopback. The scheduler serves HTTP even without a dashboard."""
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def groups() -> dict[str, list[Comparison]]:
    found = {
        "Dask, building the graph": [
            _compare(f"{name}, {mode}", _graph, da.zeros(shape, chunks=chunks), widths, mode)
            for name, (shape, chunks, widths) in GRAPHS.items()
            for mode in MODES
        ]
    }
    with dask.config.set(scheduler="threads"):
        found["Dask, on threads"] = _runs()
    with local_cluster() as cluster, Client(cluster):
        found["Dask, on two processes"] = _runs()
    return found


def _runs() -> list[Comparison]:
    rows = []
    for name, (shape, chunks, widths) in RUNS.items():
        array = da.random.default_rng(0).random(shape, np.float32, chunks=chunks).persist()
        for mode in MODES:
            error = abs(da.pad(array, widths, mode) - ndpad.pad(array, widths, mode)).max()
            np.testing.assert_allclose(error.compute(), 0, atol=1e-5, err_msg=f"{name}, {mode}")
            rows.append(_compare(f"{name}, {mode}", _persisted, array, widths, mode))
    return rows


def _compare(name: str, use: Callable[..., Any], *arguments: Any) -> Comparison:
    seconds = (median_seconds(partial(use, pad, *arguments)) for pad in (da.pad, ndpad.pad))
    return Comparison(name, *seconds)


def _graph(pad: Callable[..., Any], *arguments: Any) -> Any:
    padded = pad(*arguments)
    return dict(padded.dask.layers[padded.name])


def _persisted(pad: Callable[..., Any], array: Any, *arguments: Any) -> None:
    if dask.config.get("scheduler") == "threads":
        pad(array, *arguments).persist()
    else:
        # A cluster may still hold the last result, so each run needs keys of its own.
        renamed = array.map_blocks(np.asarray, name=f"input-{uuid4().hex}", meta=array._meta)
        wait(pad(renamed, *arguments).persist())
