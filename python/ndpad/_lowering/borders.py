"""The borders of one axis, in a framework's own operations."""

from typing import Any, NamedTuple

import numpy as np

from ndpad import _core
from ndpad._calls import symbolic
from ndpad._calls.padding import Padding, read_rule
from ndpad._calls.symbolic import Size, Span, are_known, is_zero, resized, smaller
from ndpad._calls.types import STATISTICS
from ndpad._lowering.host import Host, counting, filled, spread

# Compilers specialise on whether a size is 0 or 1, so a border of symbolic length is made longer.
SPARE_CELLS = 2

# The modes that alter their mirror images, and the plain mirror of each.
MIRRORS = {"antisymmetric": "symmetric", "pole": "symmetric", "pole_reflect": "reflect"}


class Border(NamedTuple):
    axis: int
    is_after: bool
    width: Size
    shown: Span
    mode: str
    is_odd: bool
    value: bytes
    stat_length: int | None

    @property
    def reads_input(self) -> bool:
        return self.mode not in ("constant", "empty")

    def window(self, host: Host, size: Size) -> Span:
        """The input cells that a statistic reads."""
        if self.stat_length is None:
            return Span(0, size)
        cells = smaller(host, self.stat_length, size)
        return Span(size - cells if self.is_after else 0, cells)


def read_axis(host: Host, size: Size, padding: Padding, axis: int) -> tuple[Span, list[Border]]:
    """Return what the result shows of the input, and the borders of which it may show a cell."""
    widths, words = padding.of_axis(axis)
    before, body, after = symbolic.split_axis(host, size, *widths)
    borders = []
    for side, shown in enumerate((before, after)):
        if not is_zero(shown.length):
            borders.append(Border(axis, side == 1, widths[side], shown, *read_rule(words[side])))
    return body, borders


def pad_axis(host: Host, array: Any, padding: Padding, axis: int) -> Any:
    body, borders = read_axis(host, array.shape[axis], padding, axis)
    is_whole = all(are_known(width) and width >= 0 for width in padding.of_axis(axis)[0])
    pieces = [array if is_whole else host.slice(array, axis, *body)]
    spare = [0, 0]
    for border in borders:
        position, length = border.shown
        extra = spare[border.is_after] = 0 if are_known(length) else SPARE_CELLS
        longer = Span(position if border.is_after else position - extra, length + extra)
        cells = _border(host, array, padding, border._replace(shown=longer))
        pieces = pieces + cells if border.is_after else cells + pieces
    result = host.concatenate(pieces, axis)
    if not any(spare):
        return result
    return host.slice(result, axis, spare[0], result.shape[axis] - sum(spare))


def spread_axis(host: Host, array: Any, padding: Padding, axis: int, gap: int) -> Any:
    """Put ``gap`` cells between neighbours."""
    shape, size = array.shape, array.shape[axis]
    if are_known(size) and size < 2:
        return array
    value = read_rule(padding.of_axis(axis)[1][0]).value
    fill = _constant(host, array, padding, axis, size, value).reshape(resized(shape, axis, size, 1))
    cells = [array.reshape(fill.shape), spread(host, fill, fill, axis + 1, gap)]
    joined = host.concatenate(cells, axis + 1).reshape(resized(shape, axis, size * (gap + 1)))
    return host.slice(joined, axis, 0, symbolic.spread_size(size, gap))


def turned_halfway(host: Host, array: Any, padding: Padding) -> Any:
    """Along the longitudes."""
    axis = padding.lon_axis()
    assert axis is not None
    half = array.shape[axis] // 2
    return host.concatenate([host.slice(array, axis, at, half) for at in (half, 0)], axis)


def _constant(host: Host, like: Any, padding: Padding, axis: int, count: Size, value: bytes) -> Any:
    for channels, values in padding.channel_fills().items():
        table = host.constants(like, values)
        shape = resized((1,) * like.ndim, channels, table.shape[0])
        return spread(host, table.reshape(shape), like, axis, count)
    return filled(host, like, axis, count, value)


def _border(host: Host, array: Any, padding: Padding, border: Border) -> list[Any]:
    axis, count = border.axis, border.shown.length
    if not border.reads_input:
        return [_constant(host, array, padding, axis, count, border.value)]
    if border.mode in MIRRORS:
        return [_altered(host, array, padding, border)]
    if border.mode in STATISTICS:
        return [spread(host, _statistic(host, array, border), array, axis, count)]
    if border.mode == "linear_ramp":
        return [_ramp(host, array, border)]
    if border.mode == "edge" or is_zero(array.shape[axis] - 1):
        return [spread(host, _edge(host, array, axis, border.is_after), array, axis, count)]
    images = _images(host, array, border)
    return (
        [_turned(host, array, host.concatenate(images, axis), border)] if border.is_odd else images
    )


def _altered(host: Host, array: Any, padding: Padding, border: Border) -> Any:
    size, plain = array.shape[border.axis], border._replace(mode=MIRRORS[border.mode])
    images = host.concatenate(_border(host, array, padding, plain), border.axis)
    if plain.mode == "reflect" and is_zero(size - 1):
        return images
    altered = -images if border.mode == "antisymmetric" else turned_halfway(host, images, padding)
    length = symbolic.lap_length(host, plain.mode, size)
    if are_known(length, border.width) and border.width <= length:
        return altered
    positions = _positions(host, array, border)
    laps = symbolic.lap_numbers(host, plain.mode, size, positions, border.is_after)
    return host.where(abs(laps) % 2 == 1, altered, images)


def _edge(host: Host, array: Any, axis: int, is_last: bool) -> Any:
    return host.slice(array, axis, array.shape[axis] - 1 if is_last else 0, 1)


def _images(host: Host, array: Any, border: Border) -> list[Any]:
    axis, size = border.axis, array.shape[border.axis]
    if not are_known(size, *border.shown):
        positions = host.arange(array, border.shown.length) + border.shown.position
        return [host.take(array, axis, symbolic.source_indices(host, border.mode, size, positions))]
    pieces: list[Any] = []
    for is_repeat, source, step, count in _core.border_runs(border.mode, size, *border.shown):
        if is_repeat:
            pieces.append(_repeated(host, host.concatenate(pieces, axis), axis, source, count))
        elif step > 0 or count == 1:
            pieces.append(host.slice(array, axis, source, count))
        else:
            pieces.append(host.flip(host.slice(array, axis, source - count + 1, count), axis))
    return pieces


def _repeated(host: Host, cells: Any, axis: int, period: int, count: int) -> Any:
    shape, times = cells.shape, -(-count // period)
    one = cells.reshape(resized(shape, axis, 1, period))
    many = host.broadcast(one, resized(shape, axis, times, period))
    return host.slice(many.reshape(resized(shape, axis, times * period)), axis, 0, count)


def _positions(host: Host, array: Any, border: Border) -> Any:
    return counting(host, array, border.axis, border.shown.length) + border.shown.position


def _wide_type(host: Host, name: str) -> str:
    if name.startswith("complex"):
        return "complex128" if host.has_float64 else "complex64"
    return "float64" if host.has_float64 else "float32"


def _turned(host: Host, array: Any, images: Any, border: Border) -> Any:
    """An odd reflection from the even one, by the formulas of src/rules/formulas.hpp."""
    axis, size, name = border.axis, array.shape[border.axis], host.dtype(array)[0]
    first, last = _edge(host, array, axis, False), _edge(host, array, axis, True)
    pivot = last if border.is_after else first
    near = pivot | images if name == "bool" else pivot + pivot - images
    length = symbolic.lap_length(host, border.mode, size)
    if are_known(length, border.width) and border.width <= length:
        return near
    positions = _positions(host, array, border)
    laps = symbolic.lap_numbers(host, border.mode, size, positions, border.is_after)
    if name == "bool":
        return host.where(abs(laps) == 1, near, first | last | images)
    work = name if "int" in name else _wide_type(host, name)
    first, last, images = (host.cast(part, work) for part in (first, last, images))
    mirrored = abs(laps) % 2
    far = host.where(mirrored == 1, first + first - images, images)
    far = far + host.cast(laps + mirrored, work) * (last - first)
    return host.where(abs(laps) == 1, near, host.cast(far, name))


def _ramp(host: Host, array: Any, border: Border) -> Any:
    """The order of operations is that of src/rules/formulas.hpp, which gives NumPy's last bit."""
    axis, name = border.axis, host.dtype(array)[0]
    wide = np.dtype(complex if name.startswith("complex") else float)
    if len(border.value) in (0, wide.itemsize):
        work = _wide_type(host, name)
        end = np.frombuffer(border.value, wide).item() if border.value else 0.0
    else:
        work, end = name, host.constant(array, border.value)
    edge = host.cast(_edge(host, array, axis, border.is_after), work)
    # The comparison is for two infinities. A finite rise of 0 must keep its derivative.
    is_level = (edge == end) & (edge - edge != 0)
    rise = host.where(is_level, filled(host, edge, axis, 1), edge - end)
    width = symbolic.larger(host, border.width, 1)
    rim = array.shape[axis] + border.width - 1 if border.is_after else -border.width
    distance = host.cast(abs(_positions(host, array, border) - rim), work)
    any_flat = (rise / width == 0).any()
    along = host.where(any_flat, distance / width, distance)
    values = along * host.where(any_flat, rise, rise / width) + end
    return host.cast(host.floor(values) if "int" in name else values, name)


def _statistic(host: Host, array: Any, border: Border) -> Any:
    axis, name = border.axis, host.dtype(array)[0]
    window = border.window(host, array.shape[axis])
    values, cells = host.slice(array, axis, *window), window.length
    if border.mode in ("maximum", "minimum"):
        return host.reduce("max" if border.mode == "maximum" else "min", values, axis)
    work = _wide_type(host, name)
    if border.mode == "mean" or is_zero(cells):
        result = host.reduce("sum", host.cast(values, work), axis) / cells
    else:
        if "int" not in name and name != "bool":
            work = "float32" if name.endswith("16") else name
        result = _median(host, host.sort(host.cast(values, work), axis), axis)
    return host.cast(host.round(result) if "int" in name else result, name)


def _median(host: Host, ranked: Any, axis: int) -> Any:
    cells = ranked.shape[axis]
    middle = host.slice(ranked, axis, cells // 2, 1)
    if not are_known(cells) or cells % 2 == 0:
        middle = (host.slice(ranked, axis, (cells - 1) // 2, 1) + middle) / 2
    last = _edge(host, ranked, axis, True)
    return host.where(last != last, last, middle)
