"""A parsed request as plain data, which the frameworks' compilers can carry."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from ndpad import _core
from ndpad._calls.recall import Recall
from ndpad._calls.request import Operation, Request

# NumPy's name for the element type, and its size. The core only copies types that it doesn't know.
DType: TypeAlias = tuple[str, int]


@lru_cache
def describe(dtype: Any) -> DType:
    """For a dtype of NumPy's or JAX's. Those of JAX's random keys have no byte order."""
    return dtype.name if getattr(dtype, "isnative", True) else str(dtype), dtype.itemsize


class Rule(NamedTuple):
    """What the word of one side says."""

    mode: str
    is_odd: bool
    value: bytes  # Empty for 0.
    stat_length: int | None


def read_rule(word: str) -> Rule:
    word, _, digits = word.partition("=")
    word, _, length = word.partition("/")
    mode = word.removesuffix("_odd")
    return Rule(mode, mode != word, bytes.fromhex(digits), int(length) if length else None)


def constant_word(value: bytes) -> str:
    return f"constant={value.hex()}"


def selects_by_value(words: str) -> bool:
    """Whether a gradient needs the input's values."""
    return "maximum" in words or "minimum" in words or "median" in words


def in_pairs(sides: Sequence[Any]) -> list[tuple[Any, Any]]:
    """From a value for each side to (before, after) for each axis."""
    return list(zip(sides[::2], sides[1::2], strict=True))


def uniform(widths: tuple[Any, ...], word: str) -> "Padding":
    return Padding(widths, " ".join([word] * len(widths)))


class Padding(NamedTuple):
    """Both parts run over the sides: before, then after, for each axis in turn."""

    widths: tuple[Any, ...]  # Integers, or a compiler's symbols.
    rules: str  # Words, as bindings/rules_text.hpp describes.

    @property
    def is_linear(self) -> bool:
        """Whether the adjoint gives the gradient. Otherwise that needs the input too."""
        return not selects_by_value(self.rules)

    def of_axis(self, axis: int) -> tuple[tuple[Any, ...], list[str]]:
        """The widths and the words of its two sides, without its marks."""
        sides = slice(2 * axis, 2 * axis + 2)
        return self.widths[sides], [word.partition("@")[0] for word in self.rules.split()[sides]]

    def gaps(self) -> dict[int, int]:
        """The interior cells of each axis that has any."""
        return {axis: int(gap) for axis, gap in self._marks("gap").items()}

    def lon_axis(self) -> int | None:
        return next(iter(self._marks("lon")), None)

    def channel_fills(self) -> dict[int, bytes]:
        """The channels' axis, if there is one, with the values of them all."""
        return {axis: bytes.fromhex(digits) for axis, digits in self._marks("fill=").items()}

    def _marks(self, name: str) -> dict[int, str]:
        """For each axis that has this mark, the text that follows it."""
        words = self.rules.split()[::2] if "@" in self.rules else []
        found = (re.search(rf"@{name}(\w*)", word) for word in words)
        return {axis: match[1] for axis, match in enumerate(found) if match}

    def only_axis(self, axis: int, widths: tuple[Any, ...], words: list[str]) -> "Padding":
        """What pads this one axis so, with the same longitudes and channel fills."""
        rules = re.sub(r"(?<!\S)[^@\s]+", "empty", re.sub(r"@gap\d+", "", self.rules)).split()
        rules[2 * axis : 2 * axis + 2] = rules[2 * axis].replace("empty", words[0], 1), words[1]
        later = len(self.widths) - 2 * axis - 2
        return Padding((0,) * 2 * axis + widths + (0,) * later, " ".join(rules))

    def without_fills(self) -> "Padding":
        """What pads a tangent, in the linear modes."""
        return Padding(self.widths, re.sub(r"(@fill)?=\w*", "", self.rules))

    def batched(self) -> "Padding":
        """The same for an array with one more axis in front."""
        return Padding((0, 0, *self.widths), f"empty empty {self.rules}".rstrip())

    def with_plain_axis(self, axis: int) -> "Padding":
        """The same for an array with one more axis, at this place."""
        words, at = self.rules.split(), 2 * axis
        rules = " ".join([*words[:at], "empty", "empty", *words[at:]])
        return Padding((*self.widths[:at], 0, 0, *self.widths[at:]), rules)

    def initialized(self) -> "Padding":
        """With zeros in ``empty`` borders, where a result must depend on its inputs alone."""
        return Padding(self.widths, self.rules.replace("empty", "constant"))

    def gradient_operation(self) -> Operation:
        return "pad_adjoint" if self.is_linear else "pad_vjp"


_paddings: Recall[Padding] = Recall()


def read_padding(
    request: Request,
    dtype: DType,
    *,
    is_symbol: Callable[[Any], bool] | None = None,
    to_bytes: Callable[[Any], bytes] | None = None,
) -> Padding:
    """Parse and check what needs no sizes.

    Widths for which ``is_symbol`` is true are kept as they are. ``to_bytes`` converts a fill to a
    type that the core doesn't know.
    """
    operation, array, _, pad_width, mode, options, _, _ = request
    arguments = (operation, dtype, array.ndim, pad_width, mode, options)
    key = _core.call_key(arguments)
    return _paddings.get(key) or _paddings.keep(
        key, Padding(*_core.read_padding(*arguments, is_symbol, to_bytes))
    )
