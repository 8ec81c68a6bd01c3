"""Stacks and concatenates the arrays of one framework.

Arrays that the kernels can read go to the core in one call. The others are padded one by one,
and joined by the framework.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls.errors import refusal
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.request import Request
from ndpad._calls.symbolic import Size, Sizes, are_known, smaller
from ndpad._joins.stacking import Stacking, read_axis, stacked_widths

Arrays: TypeAlias = tuple[Any, ...]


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
        slots = _core.Slots(items, how.axis, how.shape, how.multiple, how.align, bool(how.crop))
        sides, axes = slots.padded_sides(), how.described_axes(first.ndim)
        padding = self.padding(Request("pad", first, None, sides, how.mode, how.options, None, "C"))
        join = slots.join(padding.rules)
        if not self.takes(join, items, first, padding):
            return self._stack_each(arrays, out, how)
        results = [self._run_into(CoreCall(join, slots, arrays, items, padding, slots.axis), out)]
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
        results = [self._moved(self.joined("stack", padded, axis), out)]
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
        return self._moved(self.run(call, None), out)

    def _moved(self, array: Any, out: Any) -> Any:
        return array if out is None else self._pad(array, 0, "constant", {}, out)

    def _pad(self, array: Any, widths: Any, mode: Any, options: Any, out: Any = None) -> Any:
        return self.apply(Request("pad", array, None, widths, mode, options, out, "C"))


def mixed_kinds(index: int, item: object, first: object) -> TypeError:
    given, wanted = (f"{type(x).__module__}.{type(x).__name__}" for x in (item, first))
    message = f"item {index} is a {given}, but item 0 is a {wanted}".replace("builtins.", "")
    return refusal(TypeError, f"{message}; convert them to one kind of array")
