"""``ndpad.stack`` and ``ndpad.concatenate`` on JAX's arrays."""

from typing import Any

import jax
import numpy as np

from ndpad import _core
from ndpad._batches.joiner import Arrays, Joiner
from ndpad._batches.numpy_joiner import NUMPY
from ndpad._batches.stacking import Stacking
from ndpad.jax._internals import Tracer
from ndpad.jax._keys import holds_keys


class JaxJoiner(Joiner):
    def stack(self, arrays: Arrays, items: _core.Items | None, out: Any, how: Stacking) -> Any:
        """Outside of ``jit``, JAX would compile a pad for each new size. NumPy sees its memory."""
        is_traced = any(isinstance(each, Tracer) for each in arrays)
        devices = () if is_traced else {device for each in arrays for device in each.devices()}
        is_on_cpu = [device.platform for device in devices] == ["cpu"]
        if out is not None or not is_on_cpu or holds_keys(arrays[0]):
            return super().stack(arrays, items, out, how)
        views = tuple(map(np.asarray, arrays))
        is_committed = any(each.committed for each in arrays)
        results = NUMPY.stack(views, NUMPY.read(views), None, how)
        return jax.device_put(results, next(iter(devices)) if is_committed else None)
