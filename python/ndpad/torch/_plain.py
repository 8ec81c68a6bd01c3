"""Which tensors the kernels can take as they are."""

from functools import reduce
from operator import or_
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _dispatch_keys,
    _is_tracing,
    _len_torch_dispatch_stack,
)

from ndpad import _core

DEVICES = ("CPU", "CUDA") if _core.cuda_built() and torch.version.hip is None else ("CPU",)
CLASSES = (Tensor, torch.nn.Parameter)


def _plain_keys(device: str) -> set[int]:
    """Those of a tensor that is only its memory: not sparse, conjugate, batched or the like."""

    def keys(*names: str) -> Any:
        return reduce(
            or_, (torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, each)) for each in names)
        )

    inference = keys(device, f"Autocast{device}")
    return {
        inference.raw_repr(),
        (inference | keys("ADInplaceOrView", f"Autograd{device}")).raw_repr(),
    }


_PLAIN_KEYS = frozenset().union(*map(_plain_keys, DEVICES))


def is_plain(tensor: Tensor) -> bool:
    """Whether the kernels can take the tensor with nothing else looking on."""
    return (
        type(tensor) in CLASSES
        and _dispatch_keys(tensor).raw_repr() in _PLAIN_KEYS
        and not (_are_functorch_transforms_active() or _len_torch_dispatch_stack() or _is_tracing())
    )


def is_dense(tensor: Tensor) -> bool:
    return tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_nested)
