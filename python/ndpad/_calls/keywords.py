"""The error for a misspelt keyword, which lists those that the function has."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ndpad import _core
from ndpad._calls.errors import refusal

OPTIONS = tuple(_core.option_names())
OPTIONS_BUT_INTERIOR = tuple(name for name in OPTIONS if name != "interior")
# What PyTorch, tokenizers and others call the same things.
_OTHER_NAMES = {
    **dict.fromkeys(("value", "padding_value", "fill_value", "cval"), "constant_values"),
    "max_length": "max_shape",
    "pad_to_multiple_of": "multiple",
    "padding_side": "align",
    "truncation_side": "keep",
}


def check_keywords(
    public: Callable[..., Any],
    given: Mapping[str, Any],
    mode: Any = None,
    options: Collection[str] = OPTIONS,
) -> None:
    """``given`` is what the ``**`` parameter got, and ``options`` is what it may get.

    The core refuses unknown options too, so most functions call this only after an error. That
    costs a good call nothing, and a misspelling is the likely cause of any other refusal.
    """
    unknown = [name for name in given if name not in options]
    if not unknown or callable(mode):  # A function gets all the keywords, as in NumPy.
        return
    import inspect  # It is slow to import.

    parameters = inspect.signature(public).parameters.values()
    known = [*(each.name for each in parameters if each.kind != each.VAR_KEYWORD), *options]
    meant = _OTHER_NAMES.get(unknown[0], unknown[0])
    problem = f"unknown keyword {unknown[0]!r}{suggestion(meant, known)}"
    problem += f"; the keywords are {', '.join(known)}"
    raise refusal(TypeError, problem, public.__name__) from None


def suggestion(name: object, known: Collection[object]) -> str:
    import difflib

    close = difflib.get_close_matches(str(name), [x for x in known if isinstance(x, str)], 1, 0.75)
    return f" (did you mean {close[0]!r}?)" if close else ""
