"""Sends calls of ``torch.nn.functional.pad`` to ndpad."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ndpad.torch import _functional


class reroute(TorchFunctionMode):
    """A context in which this thread's calls of ``torch.nn.functional.pad`` go to ndpad.

    >>> import torch, ndpad.torch
    >>> with ndpad.torch.reroute():
    ...     torch.nn.functional.pad(torch.tensor([1, 2]), (3, 0), "circular")
    tensor([2, 1, 2, 1, 2])
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return (_pad if func is torch.nn.functional.pad else func)(*args, **(kwargs or {}))


def _pad(input: Tensor, pad: Any, mode: Any = "constant", value: Any = None) -> Tensor:
    result = _functional.pad(input, pad, mode, value)
    is_eager = isinstance(result, Tensor) and not torch.compiler.is_compiling()
    if is_eager and result.requires_grad and mode in ("reflect", "replicate"):
        # A checkpoint recomputes outside this context, with F.pad, and matches the saved tensors by
        # their order. F.pad saves some in these modes, so it saves as many here, for one cell.
        with suppress(RuntimeError):  # The recomputation would raise it too.
            torch.nn.functional.pad(input[(slice(1),) * input.ndim], [0] * len(pad), mode)
    return result
