"""Padding for PyTorch: a drop-in for ``torch.nn.functional.pad``, layers, and model conversion."""

from ndpad._fronts import torch as _front  # noqa: F401  It refuses a PyTorch that is too old.
from ndpad.torch import (
    _script as _script,  # It defines an operator, and makes functions scriptable.
)
from ndpad.torch._boundaries.calls import Boundary
from ndpad.torch._convert import boundaries, convert, revert
from ndpad.torch._crops import RandomCrop
from ndpad.torch._enable import disable, enable, reroute
from ndpad.torch._folding import fold, unfold
from ndpad.torch._functional import pad
from ndpad.torch._layers import (
    CircularPad1d,
    CircularPad2d,
    CircularPad3d,
    ConstantPad1d,
    ConstantPad2d,
    ConstantPad3d,
    Pad,
    ReflectionPad1d,
    ReflectionPad2d,
    ReflectionPad3d,
    ReplicationPad1d,
    ReplicationPad2d,
    ReplicationPad3d,
    ZeroPad1d,
    ZeroPad2d,
    ZeroPad3d,
)
from ndpad.torch._sequences import pad_sequence

__all__ = [
    "Boundary",
    "CircularPad1d",
    "CircularPad2d",
    "CircularPad3d",
    "ConstantPad1d",
    "ConstantPad2d",
    "ConstantPad3d",
    "Pad",
    "RandomCrop",
    "ReflectionPad1d",
    "ReflectionPad2d",
    "ReflectionPad3d",
    "ReplicationPad1d",
    "ReplicationPad2d",
    "ReplicationPad3d",
    "ZeroPad1d",
    "ZeroPad2d",
    "ZeroPad3d",
    "boundaries",
    "convert",
    "disable",
    "enable",
    "fold",
    "pad",
    "pad_sequence",
    "reroute",
    "revert",
    "unfold",
]
