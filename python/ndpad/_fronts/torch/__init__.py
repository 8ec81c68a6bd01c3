"""PyTorch's tensors."""

import torch

from ndpad._versions import require

require("torch", torch.__version__)
