"""MLX's arrays."""

import mlx.core

from ndpad._versions import require

require("mlx", mlx.core.__version__)
