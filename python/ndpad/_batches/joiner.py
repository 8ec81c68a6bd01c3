"""Stacks and concatenates the arrays of one framework.

Plain memory goes to the core in one call. Anything else is put together from ``ndpad.pad`` and the
framework's own joining, and so takes whatever those take.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._batches.stacking import Stacking, Target, read_axis, shapes_as_items, stacked_widths
from ndpad._calls import symbolic
from ndpad._calls.padding import Padding, in_pairs
from ndpad._calls.request import Request, rename
from ndpad._calls.symbolic import Size, are_known, smaller
from ndpad._pad import pad

Arrays: TypeAlias = tuple[Any, ...]


class CoreCall(NamedTuple):
    join: _core.Join
    arrays: Arrays
    items: _core.Items
    padding: Padding
    axis: int
    out: Any


class Joiner:
    """For a framework whose memory is out of reach. Subclasses give the core theirs."""

    def __init__(self, functions: Any, kind: type[Any], sizes: symbolic.Sizes) -> None:
        self.functions, self.kind, self.sizes = functions, kind, sizes

    def apply(self, operation: str, arrays: Arrays, out: Any, arguments: Any) -> Any:
        try:
            items = self.read(arrays)
            if items is None:
                options = arguments.options if operation == "stack" else arguments[3]
                arrays = self.checked(self.converted(arrays, options, out))
                items = self.read(arrays)
            if operation == "stack":
                return self.stack(arrays, items, out, arguments)
            return self._concatenate(arrays, items, out, *arguments)
        except (TypeError, ValueError, MemoryError) as error:
            if str(error).startswith("pad: unknown keyword"):
                error.args = (str(error).replace("are out, order,", "are those of its signature,"),)
            rename(error, operation)
            raise

    def read(self, arrays: Arrays) -> _core.Items | None:
        """Return None unless the core can take the arrays as they are."""
        return None

    def converted(self, arrays: Arrays, options: dict[str, Any], out: Any) -> Arrays:
        """Give one dtype to items that may differ in it, as lists and text may."""
        return arrays

    def checked(self, arrays: Arrays) -> Arrays:
        first = arrays[0]
        for index, each in enumerate(arrays):
            if not isinstance(each, self.kind):
                raise mixed_kinds(index, each, first)
            if each.dtype != first.dtype:
                message = f"has dtype {each.dtype}, but item 0 has {first.dtype}"
                raise TypeError(f"pad: item {index} {message}; convert them to one dtype")
            if each.ndim != first.ndim:
                message = f"has shape {tuple(each.shape)}, but item 0 has {tuple(first.shape)}"
                raise ValueError(f"pad: item {index} {message}; all must have as many axes")
            if self.device(each) != self.device(first):
                message = f"is on {self.device(each)}, but item 0 is on {self.device(first)}"
                raise ValueError(f"pad: item {index} {message}")
        return arrays

    def device(self, array: Any) -> Any:
        return None

    def padding(self, request: Request) -> Padding:
        raise NotImplementedError

    def takes(self, join: _core.Join, items: _core.Items, like: Any, padding: Padding) -> bool:
        """On a GPU, scratch memory should come from the framework, as ``ndpad.pad``'s does."""
        return join.is_one_pass

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        return False

    def run(self, join: _core.Join, like: Any, out: Any) -> Any:
        raise NotImplementedError

    def run_stack(self, call: CoreCall, slots: _core.Slots) -> Any:
        return self.run(call.join, call.arrays[0], call.out)

    def run_concatenation(self, call: CoreCall) -> Any:
        return self.run(call.join, call.arrays[0], call.out)

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        return self.functions.ones(tuple(shape), dtype=self.functions.bool_)

    def counts(self, values: Any) -> Any:
        """Convert lengths, which are a NumPy array or lists."""
        return self.functions.array(values)

    def mask(self, slots: _core.Slots, axes: list[int], like: Any) -> Any:
        raise NotImplementedError

    def padded_alike(
        self, arrays: Sequence[Any], widths: Sequence[Any], mode: Any, options: dict[str, Any]
    ) -> list[Any]:
        """Pad each by its own widths, which give them all one shape."""
        pairs = zip(arrays, widths, strict=True)
        return [pad(each, own, mode, order="C", **options) for each, own in pairs]

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        return getattr(self.functions, operation)(list(arrays), axis)

    def settled(self, width: Size) -> Size:
        """Return a plain 0 for a symbol that is sure to be one."""
        return width

    def stack(self, arrays: Arrays, items: _core.Items | None, out: Any, how: Stacking) -> Any:
        if how.options.get("interior") is not None:
            arrays = tuple(pad(each, 0, how.mode, **how.options) for each in arrays)
            how = how._replace(options={**how.options, "interior": None})
            items = self.read(arrays)
        first = arrays[0]
        rank = first.ndim
        target, axes = how.target(rank), how.described_axes(rank)
        if items is None or callable(how.mode):
            return self._stack_each(arrays, out, how, target, axes)
        slots = _core.Slots(items, *target)
        sides = slots.padded_sides()
        padding = self.padding(Request("pad", first, None, sides, how.mode, how.options, None, "C"))
        join = slots.join(padding.rules)
        if not self.takes(join, items, first, padding):
            return self._stack_each(arrays, out, how, target, axes)
        direct = out if out is None or self.can_write(out, items, first) else None
        batch = self.run_stack(CoreCall(join, arrays, items, padding, target.axis, direct), slots)
        results = [batch if direct is out else pad(batch, 0, out=out)]
        if how.return_lengths:
            columns = axes[0] if how.has_one_length(rank) else axes
            results.append(self.counts(slots.kept_sizes()[:, columns].copy()))
        if how.return_mask:
            results.append(self.mask(slots, axes, first))
        return results[0] if len(results) == 1 else tuple(results)

    def _stack_each(
        self, arrays: Arrays, out: Any, how: Stacking, target: Target, axes: list[int]
    ) -> Any:
        shapes = [each.shape for each in arrays]
        widths = [
            in_pairs([self.settled(width) for width in own])
            for own in stacked_widths(self.sizes, shapes, target)
        ]
        padded = self.padded_alike(arrays, widths, how.mode, how.options)
        batch = self.joined("stack", padded, target.axis)
        results = [batch if out is None else pad(batch, 0, out=out)]
        if how.return_lengths:
            kept = [
                [smaller(self.sizes, shape[i], padded[0].shape[i]) for i in axes]
                for shape in shapes
            ]
            is_flat = how.has_one_length(len(shapes[0]))
            results.append(self.counts([each[0] for each in kept] if is_flat else kept))
        if how.return_mask:
            trues = [self.trues(arrays[0], [shape[i] for i in axes]) for shape in shapes]
            described = [[own[i] for i in axes] for own in widths]
            masks = self.padded_alike(trues, described, "constant", {})
            results.append(self.joined("stack", masks, sum(i < target.axis for i in axes)))
        return results[0] if len(results) == 1 else tuple(results)

    def _concatenate(
        self,
        arrays: Arrays,
        items: _core.Items | None,
        out: Any,
        axis: Any,
        pad_width: Any,
        mode: Any,
        options: dict[str, Any],
        order: Any,
    ) -> Any:
        first = arrays[0]
        axis = read_axis("axis", axis, first.ndim)
        if items is not None and not callable(mode):
            padding = self.padding(Request("pad", first, None, pad_width, mode, options, None, "C"))
            join = _core.Join(items, axis, padding, order)
            if self.takes(join, items, first, padding):
                direct = out if out is None or self.can_write(out, items, first) else None
                result = self.run_concatenation(
                    CoreCall(join, arrays, items, padding, axis, direct)
                )
                return result if direct is out else pad(result, 0, out=out)
        elif all(are_known(*each.shape) for each in arrays):
            _core.concatenated_shape(shapes_as_items([each.shape for each in arrays]), axis)
        joined = self.joined("concatenate", arrays, axis)
        return pad(joined, pad_width, mode, out=out, order=order, **options)


def mixed_kinds(index: int, item: object, first: object) -> TypeError:
    given, wanted = (f"{type(x).__module__}.{type(x).__name__}" for x in (item, first))
    message = f"item {index} is a {given}, but item 0 is a {wanted}".replace("builtins.", "")
    return TypeError(f"pad: {message}; convert them to one kind of array")
