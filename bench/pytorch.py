"""The drop-in for PyTorch against ``F.pad``, on tensors and through autograd."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

import ndpad.torch
from bench.cases import Case
from bench.comparison import Comparison, compare
from bench.torch_form import torch_form


def groups(cases: Sequence[Case]) -> dict[str, list[Comparison]]:
    forward, backward = [], []
    for case in cases:
        array = case.make_input()
        form = torch_form(case, array)
        if form is None:
            continue
        call, tensor = form
        arguments = (tensor, call.keywords["pad"], call.keywords["mode"])
        pads = (torch.nn.functional.pad, ndpad.torch.pad)
        forward.append(compare(case.name, *(partial(pad, *arguments) for pad in pads)))
        if case.dtype.startswith("float"):
            leaf = tensor.requires_grad_()
            results = [pad(*arguments) for pad in pads]
            # Small whole numbers, whose sums are exact in any order.
            grad = torch.empty_like(results[0]).random_(2)
            calls = (partial(_backward, result, leaf, grad) for result in results)
            backward.append(compare(case.name, *calls))
    return {"PyTorch, forward": forward, "PyTorch, backward": backward}


def _backward(result: torch.Tensor, leaf: torch.Tensor, grad: torch.Tensor) -> Any:
    return torch.autograd.grad(result, leaf, grad, retain_graph=True)[0]
