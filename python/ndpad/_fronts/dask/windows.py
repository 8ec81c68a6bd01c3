"""Lazy windows of Dask's arrays. A chunk of the result depends on just the chunks that it reads."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, product
from math import prod
from types import SimpleNamespace
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

from ndpad._calls.request import Request
from ndpad._calls.types import Array
from ndpad._calls.windows import WindowRequest
from ndpad._chunks import steps
from ndpad._chunks.blocks import Blocks, Index, Node, Step
from ndpad._chunks.windows import Clusters, cut_cluster
from ndpad._fronts.dask.graph import tasks_for
from ndpad._fronts.front import Front
from ndpad._numpy.elementwise import new_like


def lazy_windows(front: Front, array: Any, starts: Array, request: WindowRequest) -> Any:
    clusters = Clusters(array, array._meta, starts, request)
    if 0 in clusters.shape:
        return da.from_array(new_like(array._meta, clusters.shape), -1, asarray=False)
    sizes = dict(zip(clusters.axes, clusters.size, strict=True))
    cells = prod(sizes.get(axis, size) for axis, size in enumerate(array.chunksize))
    most = parse_bytes(dask.config.get("array.chunk-size")) // max(cells * array.itemsize, 1)
    if most == 0 or len(clusters.starts) == 1:
        flat = _as_pads(front, array, clusters, request)
    else:
        flat = _by_clusters(array, clusters, request, most)
    return flat.reshape(clusters.shape) if starts.ndim > 1 else flat[0]


def _as_pads(front: Front, array: Any, clusters: Clusters, request: WindowRequest) -> Any:
    """A window that may be large, as that of ``shift`` is, keeps several chunks."""
    items, widths, batch_axis = [], [], clusters.batch_axis
    for number in range(len(clusters.starts)):
        box, _ = clusters.around(np.array([number]))
        own = [(before.width, after.width) for before, after in clusters.pad_for(box).sides]
        index = [slice(None)] * array.ndim
        if batch_axis is not None:
            index[batch_axis], own[batch_axis] = slice(*box[batch_axis]), (0, 0)
        items.append(array[tuple(index)])
        widths.append(own)
    if len(items) == 1:
        call = Request("pad", items[0], None, widths[0], request.mode, request.options, None, "K")
        flat = front.apply(call)[None]
    else:
        padded = front.padded_alike(items, widths, request.mode, request.options)
        flat = front.joined("stack", padded, 0)
    return flat if batch_axis is None else flat.squeeze(batch_axis + 1)


def _by_clusters(array: Any, clusters: Clusters, request: WindowRequest, most: int) -> Any:
    """A chunk has up to ``most`` windows of one cluster, and the input's cuts on the other axes."""
    ends = [np.cumsum(sizes) for sizes in array.chunks]
    groups = [
        members[begin : begin + most]
        for members in clusters.members(lambda axis, at: np.searchsorted(ends[axis], at, "right"))
        for begin in range(0, len(members), most)
    ]
    sizes = dict(zip(clusters.axes, clusters.size, strict=True))
    kept = [axis for axis in range(array.ndim) if axis != clusters.batch_axis]
    chunks = [(sizes[i],) if i in sizes else tuple(filter(None, array.chunks[i])) for i in kept]
    # Dask pickles a namespace. Its own reading of arrays confuses some fills, and fails on masks.
    name = "windows-" + tokenize(array.name, clusters.starts, SimpleNamespace(call=request), most)
    outputs: dict[Index, Node] = {}
    for number, members in enumerate(groups):
        box, within = clusters.around(members)
        parsed = clusters.pad_for(box)
        blocks = Blocks(array._meta, array.chunks, parsed, parsed.shape)
        # For each axis and each chunk of the result, the blocks that are joined for it.
        joins = [
            [list(enumerate(cuts))] if axis in sizes else [[each] for each in enumerate(cuts)]
            for axis, cuts in enumerate(blocks.chunks)
        ]
        for index in product(*(range(len(each)) for each in joins)):
            own = [each[place] for each, place in zip(joins, index, strict=True)]
            inputs = map(blocks.block, product(*([place for place, _ in each] for each in own)))
            cuts = [[size for _, size in each] for each in own]
            arguments = cuts, within, clusters.in_box(), clusters.batch_axis
            outputs[number, *(index[axis] for axis in kept)] = Step(_cut, (*inputs,), arguments)
    tasks = tasks_for(outputs, array.name, name)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[array])
    meta = new_like(array._meta, [0] * (len(kept) + 1))
    clustered = da.Array(graph, name, (tuple(map(len, groups)), *chunks), meta=meta)
    order = np.concatenate(groups)
    return clustered if (np.diff(order) > 0).all() else clustered[np.argsort(order)]


def _cut(blocks: Sequence[Array], cuts: list[list[int]], *arguments: Any) -> Array:
    boxes = product(*(pairwise(accumulate(sizes, initial=0)) for sizes in cuts))
    return cut_cluster(steps.paste(blocks, tuple(map(sum, cuts)), boxes), *arguments)
