"""JAX's arrays."""

import jax

from ndpad._versions import require

require("jax", jax.__version__)
