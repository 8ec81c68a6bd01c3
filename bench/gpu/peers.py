"""Each library's own way to pad a case, or to take the gradient, on the device of a tensor."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import jax
import jax.numpy as jnp
import torch

from bench.cases import Case
from bench.torch_form import torch_form

Call = Callable[[], Any]


def _torch(case: Case, tensor: Any, grad: Any, *, compiled: bool = False) -> Call | None:
    form = torch_form(case, tensor)
    if form is None:
        return None
    pad, argument = form
    if compiled:
        torch.compiler.reset()  # It stops compiling a function after a few shapes.
        pad = torch.compile(pad, dynamic=False)
    if grad is None:
        return partial(pad, argument)
    leaf = argument.detach().requires_grad_()
    padded = pad(leaf)
    shaped = grad.reshape(padded.shape)
    return lambda: torch.autograd.grad(padded, leaf, shaped, retain_graph=True)[0]


def _jax(case: Case, tensor: Any, grad: Any) -> Call | None:
    # JAX has no views, and so gets a dense copy. Its median sorts, which can take minutes.
    if case.mode == "median":
        return None
    widths, mode, options = case.arguments
    pad = partial(jnp.pad, pad_width=widths, mode=mode, **options)
    device = jax.devices(tensor.device.type)[0]
    array = jax.device_put(tensor.cpu().numpy(), device)
    if grad is None:
        return partial(jax.jit(pad), array)
    gradient = jax.jit(lambda array, grad: jax.vjp(pad, array)[1](grad)[0])
    return partial(gradient, array, jax.device_put(grad.cpu().numpy(), device))


def _cupy(case: Case, tensor: Any, grad: Any) -> Call | None:
    if grad is not None or not tensor.is_cuda:
        return None
    cupy = import_module("cupy")
    widths, mode, options = case.arguments
    return partial(cupy.pad, cupy.from_dlpack(tensor), widths, mode, **options)


# Each takes the case, its input, and the gradient of the result or None.
PEERS: dict[str, Callable[[Case, Any, Any], Call | None]] = {
    "PyTorch": _torch,
    "torch.compile": partial(_torch, compiled=True),
    "JAX": _jax,
    "CuPy": _cupy,
}
