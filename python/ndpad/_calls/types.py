"""Types that the package's modules share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_Widths: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
PadWidth: TypeAlias = _Widths | Sequence[_Widths] | dict[int, Any] | Array
PadFunction: TypeAlias = Callable[[Array, tuple[Any, Any], int, dict[str, Any]], object]
Mode: TypeAlias = str | dict[int, Any] | PadFunction
Order: TypeAlias = Literal["K", "C", "F", "A"]

STATISTICS = ("maximum", "minimum", "mean", "median")
# The modes of numpy.pad, which JAX and MLX follow, with the one option that each takes.
KEYWORD_OF_MODE = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    **dict.fromkeys(STATISTICS, "stat_length"),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    **dict.fromkeys(("edge", "wrap", "empty"), None),
}


def dtype_name(dtype: Any) -> str:
    """The name that the frameworks share, for a dtype of any of them or what NumPy takes as one."""
    if type(dtype).__module__ in ("torch", "mlx.core"):
        return str(dtype).rpartition(".")[2]
    return dtype if isinstance(dtype, str) and dtype == "bfloat16" else np.dtype(dtype).name


class Tensor(Protocol):
    """An array of any framework."""

    def __dlpack_device__(self) -> Any: ...


TensorT = TypeVar("TensorT", bound=Tensor)
