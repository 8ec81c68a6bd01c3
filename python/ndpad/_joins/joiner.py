"""Stacks and concatenates the arrays of one framework.

Arrays that the kernels can read go to the core in one call. The others are padded one by one,
and joined by the framework.
"""

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls.errors import REFUSALS, refusal, rename
from ndpad._calls.padding import Padding, describe, in_pairs, read_padding
from ndpad._calls.request import Request
from ndpad._calls.symbolic import Size, Sizes, are_known, smaller
from ndpad._calls.types import dtype_name
from ndpad._joins.stacking import Stacking, read_axis, stacked_widths

Arrays: TypeAlias = tuple[Any, ...]

# A smaller item is converted within the cache, in less time than Python takes to find its place.
_LARGE_ITEM_BYTES = 64 << 10


class CoreCall(NamedTuple):
    join: _core.Join
    slots: _core.Slots | None  # For a stack.
    arrays: Arrays
    items: _core.Items
    padding: Padding
    axis: int


class Joiner:
    """The defaults are for a framework whose memory is out of reach."""

    def __init__(self, functions: Any, kind: type[Any], sizes: Sizes | None = None) -> None:
        self.functions, self.kind, self.sizes = functions, kind, sizes or Sizes()

    def apply(self, request: Request) -> Any:
        """Carry out a call of ``pad``, ``pad_adjoint``, ``pad_vjp`` or ``fill_halo``."""
        raise NotImplementedError

    def read_symbol(self, size: Size) -> Size | None:
        """Return the symbol or the int that a traced size stands for, and None for any other."""
        return None

    def items(self, arrays: Arrays) -> _core.Items | None:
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
                raise refusal(TypeError, f"item {index} {message}; convert them to one dtype")
            if each.ndim != first.ndim:
                message = f"has shape {tuple(each.shape)}, but item 0 has {tuple(first.shape)}"
                raise refusal(ValueError, f"item {index} {message}; all must have as many axes")
            if self.device(each) != self.device(first):
                message = f"is on {self.device(each)}, but item 0 is on {self.device(first)}"
                raise refusal(ValueError, f"item {index} {message}")
        return arrays

    def own_dtype(self, dtype: Any) -> Any:
        """Return this framework's version of any framework's dtype."""
        name = dtype_name(dtype)
        return getattr(self.functions, name if hasattr(self.functions, name) else f"{name}_")

    def read_dtype(self, dtype: Any) -> Any:
        try:
            return self.own_dtype(dtype)
        except (AttributeError, TypeError, ValueError) as error:
            problem = f"dtype {reprlib.repr(dtype)} is none that {self.functions.__name__} has"
            problem += "" if isinstance(error, AttributeError) else f": {error}"
            raise refusal(TypeError, problem) from error

    def cast(self, arrays: Arrays, dtype: Any) -> Arrays:
        """What is not an array of this framework is left for ``checked`` to refuse."""
        return tuple(x.astype(dtype) if isinstance(x, self.kind) else x for x in arrays)

    def from_numpy(self, array: Any, dtype: Any = None) -> Any:
        return self.functions.array(array, dtype)

    def unwritten(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        """Return a new array to assign to, or None where that is no way to stack."""
        return None

    def device(self, array: Any) -> Any:
        return None

    def padding(self, request: Request) -> Padding:
        return read_padding(request, describe(request.array.dtype))

    def takes(self, join: _core.Join, items: _core.Items, like: Any, padding: Padding) -> bool:
        """Whether the core may do this join. A second pass needs scratch memory, which on a GPU
        must come from the framework."""
        return join.is_one_pass

    def can_write(self, out: Any, items: _core.Items, like: Any) -> bool:
        return False

    def run(self, call: CoreCall, out: Any) -> Any:
        """Return NotImplemented if the kernels cannot write to ``out``."""
        return call.join.run(out)

    def trues(self, like: Any, shape: Sequence[Size]) -> Any:
        return self.functions.ones(tuple(shape), dtype=self.functions.bool_)

    def counts(self, values: Any) -> Any:
        """Convert lengths, which are a NumPy array or lists."""
        return self.functions.array(values)

    def padded_alike(
        self, arrays: Sequence[Any], widths: Sequence[Any], mode: Any, options: dict[str, Any]
    ) -> list[Any]:
        """Pad each by its own widths, which give them all one shape."""
        pairs = zip(arrays, widths, strict=True)
        return [self._pad(each, own, mode, options) for each, own in pairs]

    def joined(self, operation: str, arrays: Sequence[Any], axis: int) -> Any:
        return getattr(self.functions, operation)(list(arrays), axis)

    def settled(self, width: Size) -> Size:
        """Return a plain 0 for a symbol that is sure to be one."""
        return width

    def stack(self, arrays: Arrays, out: Any, how: Stacking) -> Any:
        arrays, items = self._prepared(arrays, how.options, out)
        if how.options.get("interior") is not None:
            arrays = tuple(self._pad(each, 0, how.mode, how.options) for each in arrays)
            how = how._replace(options={**how.options, "interior": None})
            items = self.items(arrays)
        if items is None or callable(how.mode):
            return self._stack_each(arrays, out, how)
        first = arrays[0]
        slots = _core.Slots(items, how.goal())
        sides, axes = slots.padded_sides(), how.described_axes(first.ndim)
        padding = self.padding(Request("pad", first, None, sides, how.mode, how.options, None, "C"))
        join = slots.join(padding.rules)
        if not self.takes(join, items, first, padding):
            return self._stack_each(arrays, out, how)
        batch = self._run_into(CoreCall(join, slots, arrays, items, padding, slots.axis), out)
        if not (how.return_lengths or how.return_mask):
            return batch
        return self._described(batch, slots, first, axes, how)

    def stack_as(self, arrays: Arrays, out: Any, how: Stacking) -> Any:
        """``stack``, of the items converted to ``how.dtype``."""
        dtype = self.read_dtype(how.dtype)
        items = self.items(arrays)
        if items is not None and arrays[0].dtype == dtype:
            return self.stack(arrays, out, how)
        if items is not None and out is None and not items.need_gradient:
            result = self._stack_by_assignment(arrays, items, how._replace(dtype=dtype))
            if result is not None:
                return result
        return self.stack(self.cast(arrays, dtype), out, how)

    def _stack_by_assignment(self, arrays: Arrays, items: _core.Items, how: Stacking) -> Any:
        """Convert each large item straight into its place, and then fill its borders.

        Return None where that is slower, or where a border may read cells that were cut.
        """
        first, mode, options = arrays[0], how.mode, how.options
        is_large = sum(each.nbytes for each in arrays) >= _LARGE_ITEM_BYTES * len(arrays)
        if not is_large or callable(mode) or options.get("interior") is not None:
            return None
        slots, axes = _core.Slots(items, how.goal()), how.described_axes(first.ndim)
        batch = self.unwritten(first, slots.batch_shape, how.dtype)
        if batch is None or self.items((batch,)) is None:
            return None
        places = [batch[(slice(None),) * slots.axis + (i,)] for i in range(len(arrays))]
        request = Request("pad", places[0], None, slots.padded_sides(), mode, options, None, "C")
        rules = self.padding(request).rules
        if (
            any(x.computes for x in rules.sides)
            or not slots.join(rules.without_fills()).is_one_pass
        ):
            return None
        for item, place, widths in zip(arrays, places, slots.widths(), strict=True):
            borders = in_pairs([max(width, 0) for width in widths])
            cuts = in_pairs([max(-width, 0) for width in widths])
            place[_between(borders)] = item[_between(cuts)]
            try:
                self.apply(Request("fill_halo", place, None, borders, mode, options, place, "K"))
            except REFUSALS as error:
                rename(error, "stack", old="fill_halo")
                raise
        return self._described(batch, slots, first, axes, how)

    def _described(
        self, batch: Any, slots: _core.Slots, first: Any, axes: list[int], how: Stacking
    ) -> Any:
        """Add the lengths and the mask, if they are asked for."""
        results = [batch]
        if how.return_lengths:
            columns = axes[0] if how.has_one_length(first.ndim) else axes
            results.append(self.counts(slots.kept_sizes()[:, columns].copy()))
        if how.return_mask:
            results.append(slots.mask(axes, self.trues(first, (1,))))
        return results[0] if len(results) == 1 else tuple(results)

    def _stack_each(self, arrays: Arrays, out: Any, how: Stacking) -> Any:
        shapes, axes = [each.shape for each in arrays], how.described_axes(arrays[0].ndim)
        axis, found = stacked_widths(self.sizes, shapes, how, self.read_symbol)
        widths = [[tuple(map(self.settled, pair)) for pair in own] for own in found]
        padded = self.padded_alike(arrays, widths, how.mode, how.options)
        results = [self.moved(self.joined("stack", padded, axis), out)]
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
            results.append(self.joined("stack", masks, sum(i < axis for i in axes)))
        return results[0] if len(results) == 1 else tuple(results)

    def concatenate(self, arrays: Arrays, axis: Any, request: Request) -> Any:
        """``request`` is the pad of the joined array, with None in that array's place."""
        arrays, items = self._prepared(arrays, request.options, request.out)
        first = arrays[0]
        axis = read_axis("axis", axis, first.ndim)
        if items is not None and not callable(request.mode):
            padding = self.padding(Request("pad", first, *request[2:]))
            join = _core.Join(items, axis, *padding, request.order)
            if self.takes(join, items, first, padding):
                return self._run_into(
                    CoreCall(join, None, arrays, items, padding, axis), request.out
                )
        elif all(are_known(*each.shape) for each in arrays):
            _core.concatenated_shape(_core.shapes_as_items([each.shape for each in arrays]), axis)
        return self.apply(request._replace(array=self.joined("concatenate", arrays, axis)))

    def _prepared(
        self, arrays: Arrays, options: Any, out: Any
    ) -> tuple[Arrays, _core.Items | None]:
        items = self.items(arrays)
        if items is not None:
            return arrays, items
        arrays = self.checked(self.converted(arrays, options, out))
        return arrays, self.items(arrays)

    def _run_into(self, call: CoreCall, out: Any) -> Any:
        is_direct = out is None or self.can_write(out, call.items, call.arrays[0])
        if is_direct and (result := self.run(call, out)) is not NotImplemented:
            return result
        return self.moved(self.run(call, None), out)

    def moved(self, array: Any, out: Any) -> Any:
        return array if out is None else self._pad(array, 0, "constant", {}, out)

    def _pad(self, array: Any, widths: Any, mode: Any, options: Any, out: Any = None) -> Any:
        return self.apply(Request("pad", array, None, widths, mode, options, out, "C"))


def _between(widths: Sequence[tuple[int, int]]) -> tuple[slice, ...]:
    return tuple(slice(before, -after or None) for before, after in widths)


def mixed_kinds(index: int, item: object, first: object) -> TypeError:
    given, wanted = (f"{type(x).__module__}.{type(x).__name__}" for x in (item, first))
    message = f"item {index} is a {given}, but item 0 is a {wanted}".replace("builtins.", "")
    return refusal(TypeError, f"{message}; convert them to one kind of array")
