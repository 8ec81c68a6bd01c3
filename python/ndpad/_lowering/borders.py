"""The borders of one axis, in a framework's own operations."""

from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls import symbolic
from ndpad._calls.padding import Padding, read_rule
from ndpad._calls.symbolic import Size, Span, are_known, is_zero, resized, smaller
from ndpad._calls.types import STATISTICS
from ndpad._lowering import numbers
from ndpad._lowering.host import Host, counting, filled, spread
from ndpad._lowering.ramps import Ramp
from ndpad._lowering.statistics import statistic

# Compilers specialise on whether a size is 0 or 1, so a border of symbolic length is made longer.
SPARE_CELLS = 2

# The modes that alter their mirror images, and the plain mirror of each.
MIRRORS = {"antisymmetric": "symmetric", "pole": "symmetric", "pole_reflect": "reflect"}

# By axis and whether it is the side after: whether any line of that ramp is flat, as an array.
Flats: TypeAlias = dict[tuple[int, bool], Any]


class Border(NamedTuple):
    axis: int
    is_after: bool
    width: Size
    shown: Span
    mode: str
    is_odd: bool
    value: bytes
    stat_length: int | None
    any_flat: Any = None  # For a ramp that has more lines than the array still holds.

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


def pad_axis(
    host: Host, array: Any, padding: Padding, axis: int, flats: Flats | None = None
) -> Any:
    body, borders = read_axis(host, array.shape[axis], padding, axis)
    is_whole = all(are_known(width) and width >= 0 for width in padding.of_axis(axis)[0])
    pieces = [array if is_whole else host.slice(array, axis, *body)]
    spare = [0, 0]
    for border in borders:
        position, length = border.shown
        extra = spare[border.is_after] = 0 if are_known(length) else SPARE_CELLS
        longer = Span(position if border.is_after else position - extra, length + extra)
        any_flat = flats.get((axis, border.is_after)) if flats else None
        cells = _border(host, array, padding, border._replace(shown=longer, any_flat=any_flat))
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
    half = symbolic.quotient(host, array.shape[axis], 2)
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
        values = host.slice(array, axis, *border.window(host, array.shape[axis]))
        return [spread(host, statistic(host, border.mode, values, axis), array, axis, count)]
    if border.mode == "linear_ramp":
        return [_ramp(host, array, border)]
    if border.mode == "edge" or is_zero(array.shape[axis] - 1):
        return [spread(host, edge_of(host, array, axis, border.is_after), array, axis, count)]
    images = _images(host, array, border)
    return (
        [_turned(host, array, host.concatenate(images, axis), border)] if border.is_odd else images
    )


def _altered(host: Host, array: Any, padding: Padding, border: Border) -> Any:
    size, plain = array.shape[border.axis], border._replace(mode=MIRRORS[border.mode])
    images = host.concatenate(_border(host, array, padding, plain), border.axis)
    if plain.mode == "reflect" and is_zero(size - 1):
        return images
    if border.mode == "antisymmetric":
        name = host.dtype(array)[0]
        altered = host.cast(host.negative(host.cast(images, numbers.carrier(name))), name)
    else:
        altered = turned_halfway(host, images, padding)
    if _is_one_lap(host, plain, size):
        return altered
    laps = _laps(host, array, plain, is_still=plain.mode == "reflect")
    return host.pick([images, altered], abs(laps) % 2, border.axis)


def _is_one_lap(host: Host, border: Border, size: Size) -> bool:
    return are_known(size, border.width) and border.width <= symbolic.lap_length(
        host, border.mode, size
    )


def _laps(host: Host, array: Any, border: Border, is_still: bool) -> Any:
    """For each cell of a border. If ``is_still``, a single cell has no laps and only repeats."""
    size = array.shape[border.axis]
    positions = host.arange(array, border.shown.length) + border.shown.position
    laps = symbolic.lap_numbers(host, border.mode, size, positions, border.is_after)
    return laps * smaller(host, size - 1, 1) if is_still and not are_known(size) else laps


def edge_of(host: Host, array: Any, axis: int, is_last: bool) -> Any:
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


def _turned(host: Host, array: Any, images: Any, border: Border) -> Any:
    """An odd reflection from the even one, by the formulas of src/rules/formulas.hpp."""
    axis, size, name = border.axis, array.shape[border.axis], host.dtype(array)[0]
    ends = [edge_of(host, array, axis, is_last) for is_last in (False, True)]
    near = _near_images(host, ends[border.is_after], images)
    if _is_one_lap(host, border, size):
        return near
    laps = _laps(host, array, border, is_still=True)
    mirrored = abs(laps) % 2
    if name == "bool":
        far = ends[0] | ends[1] | images
    else:
        is_whole = numbers.is_whole(name)
        work = numbers.carrier(name) if is_whole else numbers.wide_float(host, name)
        firsts, lasts, values = (numbers.to_parts(host, each, work) for each in (*ends, images))
        shape = resized((1,) * array.ndim, axis, border.shown.length)
        times = host.cast(laps + mirrored, work).reshape(shape)
        rises = numbers.crossed([last - first for first, last in zip(firsts, lasts, strict=True)])
        zeros = 0 if is_whole else numbers.hidden_zeros(host, firsts[0])
        parts = [
            host.pick([value, first + first - value], mirrored, axis) + (times * rise - zeros)
            for first, value, rise in zip(numbers.crossed(firsts), values, rises, strict=True)
        ]
        far = host.cast(parts[0], name) if is_whole else numbers.from_parts(host, parts, name)
    return host.pick([images, near, far], host.where(abs(laps) > 1, 2, abs(laps)), axis)


def _near_images(host: Host, pivot: Any, images: Any) -> Any:
    name = host.dtype(images)[0]
    if name == "bool":
        return pivot | images
    work = numbers.carrier(numbers.part_type(name))
    doubled = [each + each for each in numbers.crossed(numbers.to_parts(host, pivot, work))]
    if name == "float16":  # It can overflow.
        doubled = [host.cast(host.cast(doubled[0], name), work)]
    values = numbers.to_parts(host, images, work)
    parts = [twice - value for twice, value in zip(doubled, values, strict=True)]
    return host.cast(parts[0], name) if len(parts) == 1 else host.complex(*parts)


def _ramp(host: Host, array: Any, border: Border) -> Any:
    axis, (position, count) = border.axis, border.shown
    ramp = Ramp(host, edge_of(host, array, axis, border.is_after), border.value, border.width)
    rim = array.shape[axis] + border.width - 1 if border.is_after else -border.width
    distances = abs(counting(host, array, axis, count) + (position - rim))
    return ramp.values(distances, ramp.any_flat() if border.any_flat is None else border.any_flat)
