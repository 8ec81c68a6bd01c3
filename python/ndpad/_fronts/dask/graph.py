"""Dask's arrays: the steps of a pad by blocks, as one layer of tasks."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import isnan, prod
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

from ndpad._calls.errors import refusal
from ndpad._calls.padding import Parsed, Side, parse
from ndpad._calls.request import INSTEAD_OF_HALO, Request
from ndpad._calls.types import Array
from ndpad._chunks.blocks import Blocks, Index, Node, Step
from ndpad._core import Family
from ndpad._numpy.elementwise import constants, new_like, ramp_of
from ndpad._numpy.fills import as_cell
from ndpad._numpy.routes import check_elements, is_masked, kind_of, stand_in

try:
    from dask.task_spec import Alias, Task, TaskRef
except ImportError:  # Before 2025.4, the public form of a task was a tuple.
    Task = None

_MOST_NEW_CHUNKS = 10_000_000


def lazy_pad(request: Request, longest: Sequence[int] = ()) -> Any:
    """New chunks have at most the shape ``longest``, or by default that of the input's."""
    array = checked(request)
    like = array._meta
    parsed = parse(request._replace(array=stand_in(array)))
    check_elements(like, parsed)

    task_bytes = parse_bytes(dask.config.get("array.chunk-size"))
    sides = [_meaning(like, parsed, side) for side in parsed.all_sides()]
    axes = (parsed.interior, parsed.channel_axis, parsed.lon_axis, parsed.negate)
    name = "pad-" + tokenize(array.name, sides, axes, task_bytes, longest)
    chunks: Any
    if 0 in parsed.shape:
        key = (name, *[0] * array.ndim)
        tasks = {key: _task(key, partial(new_like, like, parsed.shape), [])}
        chunks = [(size,) for size in parsed.shape]
    else:
        longest = longest or _longest(array, parsed, task_bytes)
        _check_count(array, parsed, longest)
        task_bytes = max(task_bytes, prod(longest) * array.itemsize)
        blocks = Blocks(like, array.chunks, parsed, longest, task_bytes)
        indices = product(*(range(len(sizes)) for sizes in blocks.chunks))
        tasks = tasks_for({index: blocks.block(index) for index in indices}, array.name, name)
        chunks = blocks.chunks
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[array])
    return da.Array(graph, name, tuple(chunks), meta=like)


def checked(request: Request) -> Any:
    """Return the array, ready to have its chunks joined."""
    array = request.array
    if request.operation == "fill_halo":
        raise refusal(TypeError, f"a Dask array has no memory to write to; {INSTEAD_OF_HALO}")
    if request.operation != "pad":
        raise refusal(TypeError, "cannot return a Dask array; compute it first")
    if request.out is not None:
        problem = "a Dask array is lazy, so its out can only be an array of Zarr or HDF5"
        raise refusal(TypeError, f"{problem}; use the result's store(out)")
    if callable(request.mode):
        raise refusal(
            TypeError,
            "a function as the mode needs whole lines, which a Dask array does not have; "
            "rechunk it, and pad each chunk with map_blocks",
        )
    if not isinstance(array, da.core.Array):
        raise refusal(TypeError, "cannot extend Dask's expressions; turn array.query-planning off")
    if not isinstance(array._meta, np.ndarray):
        kind = kind_of(array._meta)
        raise refusal(TypeError, f"the chunks are of type {kind}, but they must be NumPy arrays")
    if any(map(isnan, array.shape)):
        raise refusal(
            ValueError,
            f"the Dask array of shape {array.shape} has chunks of unknown size; "
            "call its compute_chunk_sizes() first",
        )
    return _joinable(array)


def _joinable(array: Any) -> Any:
    """Dask cannot join masked chunks of ml_dtypes' types that have NumPy's default fill value."""
    if is_masked(array._meta) and array.dtype.type.__module__ == "ml_dtypes":
        return array.map_blocks(_with_usable_fill, meta=_with_usable_fill(array._meta))
    return array


def _with_usable_fill(block: Any) -> Any:
    if not (is_masked(block) and isinstance(block.view().fill_value, bytes)):
        return block
    return np.ma.MaskedArray(block, fill_value=block.dtype.type(0))


def _meaning(like: Array, parsed: Parsed, side: Side) -> Any:
    """What the graph's name depends on. The value is converted, so that 1 and 1.0 agree."""
    mode = side.rule.mode
    if mode == "constant" and (side.width > 0 or any(parsed.interior)):
        cells = constants(like, parsed, side)
    elif side.rule.family is Family.wall:
        cells = as_cell(side.value, like.dtype)
    else:
        cells = ramp_of(like.dtype, side, parsed).end if mode == "linear_ramp" else np.empty(0)
    # Dask joins an array's strings with hyphens, which would give two fills one name.
    data = np.asarray(cells).tolist() if cells.dtype.hasobject else np.asarray(cells)
    return (
        side.width,
        mode,
        side.rule.is_odd,
        side.rule.stat_length,
        data,
        np.ma.getmask(cells).tolist(),
    )


def _longest(array: Any, parsed: Parsed, task_bytes: int) -> list[int]:
    """The input's largest chunk. Empty axes get the room that is left in ``task_bytes``."""
    given = [max(sizes) for sizes in array.chunks]
    room = task_bytes / max(array.itemsize, 1) / prod(filter(None, given))
    return [size or max(1, int(room ** (1 / given.count(0)))) for size in given]


def _check_count(array: Any, parsed: Parsed, longest: Sequence[int]) -> None:
    count = prod(-(-size // step) for size, step in zip(parsed.shape, longest, strict=True))
    if count - array.npartitions > _MOST_NEW_CHUNKS:
        raise refusal(
            ValueError,
            f"shape {tuple(parsed.shape)} in chunks of {tuple(longest)} takes {count} chunks, "
            f"but a pad adds at most {_MOST_NEW_CHUNKS}; rechunk the input into larger ones",
        )


def tasks_for(blocks: dict[Index, Node], source: str, name: str) -> dict[Any, Any]:
    tasks: dict[Any, Any] = {}
    keys: dict[Step, Any] = {}
    outputs: list[tuple[Any, Step]] = []
    for index, node in blocks.items():
        key = (name, *index)
        if isinstance(node, Step):
            keys.setdefault(node, key)
            outputs.append((key, node))
        else:
            tasks[key] = (source, *node) if Task is None else Alias(key, (source, *node))

    def refer(node: Node) -> Any:
        if not isinstance(node, Step):
            return (source, *node)
        if node not in keys:
            keys[node] = (name.replace("-", "-part-"), len(keys))
            add(keys[node], node)
        return keys[node]

    def add(key: Any, step: Step) -> None:
        run = partial(_run, step.function, step.arguments)
        tasks[key] = _task(key, run, list(map(refer, step.inputs)))

    # Equal blocks each get a task, since making one costs less than sending it.
    for key, step in outputs:
        add(key, step)
    return tasks


def _task(key: Any, function: Callable[..., Any], inputs: list[Any]) -> Any:
    return (function, *inputs) if Task is None else Task(key, function, *map(TaskRef, inputs))


def _run(function: Callable[..., Array], arguments: Sequence[Any], *blocks: Any) -> Any:
    return function(blocks, *arguments)
