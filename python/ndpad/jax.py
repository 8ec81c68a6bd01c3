"""A drop-in for ``jax.numpy.pad``."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, TypeAlias, Unpack, overload

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from ndpad import _core
from ndpad._calls.padding import Padding, describe, read_padding
from ndpad._calls.request import Request
from ndpad._calls.symbolic import is_zero, resized
from ndpad._calls.types import KEYWORD_OF_MODE, STATISTICS, NumpyMode, NumpyOptions
from ndpad._fronts.jax.front import read_symbol
from ndpad._fronts.jax.internals import Tracer
from ndpad._fronts.jax.ops import JaxOps, keeping_sharding
from ndpad._fronts.jax.primitive import bind
from ndpad._lowering.borders import pad_axis

__all__ = ["pad"]

Pairs: TypeAlias = tuple[tuple[Any, Any], ...]


# fmt: off
@overload
def pad(array: ArrayLike, pad_width: Any, mode: NumpyMode = ...,
        **kwargs: Unpack[NumpyOptions]) -> jax.Array: ...
@overload
def pad(array: ArrayLike, pad_width: Any, mode: Callable[..., Any], **kwargs: Any) -> jax.Array: ...
# fmt: on
def pad(
    array: Any, pad_width: Any, mode: NumpyMode | Callable[..., Any] = "constant", **kwargs: Any
) -> jax.Array:
    """Pad an array, with the arguments, casts and errors of ``jax.numpy.pad``.

    Parameters
    ----------
    array
        An array of JAX or NumPy, or a scalar.
    pad_width
        One width, a ``(before, after)`` pair, or a pair for each axis. None may be negative.
    mode
        ``constant``, ``edge``, ``reflect``, ``symmetric``, ``wrap``, ``linear_ramp``, ``maximum``,
        ``minimum``, ``mean``, ``median`` or ``empty``. A function gets each line, its widths, its
        axis and ``kwargs``, and returns the line with its borders.
    constant_values
        The border of ``constant``, in the forms of ``pad_width``. It is cast to the array's dtype.
    end_values
        Where ``linear_ramp`` ends, in the forms of ``pad_width``. The default is 0.
    stat_length
        How many cells next to the border a statistic reads. The default is the whole axis.
    reflect_type
        ``"odd"`` makes ``reflect`` and ``symmetric`` give ``2 * edge - value``.

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> import ndpad.jax
    >>> ndpad.jax.pad(jnp.array([1, 2, 3]), (2, 1), "reflect")
    Array([3, 2, 1, 2, 3, 2], dtype=int32)
    """
    if not isinstance(array, jax.Array):
        array = _as_array(array)
    widths = _read_widths(pad_width, array.ndim)
    if callable(mode):
        array = _pad(array, widths, "constant", None)
        for axis, pair in enumerate(widths):
            array = jnp.apply_along_axis(mode, axis, array, pair, axis, kwargs)
        return array
    if mode not in KEYWORD_OF_MODE:
        raise NotImplementedError(f"Unimplemented padding mode '{mode}' for np.pad.")
    for width in chain(*widths):
        if type(width) is int and width < 0:
            raise ValueError("index can't contain negative values")
    if not kwargs:
        return _pad(array, widths, mode, None)
    if unsupported := kwargs.keys() - {KEYWORD_OF_MODE[mode]}:
        raise ValueError(f"unsupported keyword arguments for mode '{mode}': {unsupported}")
    [(name, value)] = kwargs.items()
    if mode == "constant":
        return _pad_constant(array, widths, value)
    if name != "reflect_type" and value is not None:
        value = _as_pairs(value, array.ndim, name)
    return _pad(array, widths, mode, None if value is None else (name, value))


def _as_array(value: Any) -> jax.Array:
    is_scalar = isinstance(value, np.generic | int | float | complex)
    if not (is_scalar or isinstance(value, np.ndarray) or hasattr(value, "__jax_array__")):
        raise TypeError(
            f"pad requires ndarray or scalar arguments, got {type(value)} at position 0."
        )
    return jnp.asarray(value)


def _as_pairs(values: Any, rank: int, name: str) -> Pairs:
    try:
        table = np.asarray(values)
    except jax.errors.TracerArrayConversionError:
        table = np.asarray(jax.tree.map(partial(_known, name), values))
    except ValueError as error:
        raise TypeError(f"`{name}` entries must be the same shape: {values}") from error
    if table.shape == (rank, 2):
        return tuple(map(tuple, table.tolist()))
    if table.shape not in ((1, 2), (2,), (1,), ()):
        raise ValueError(
            f"jnp.pad: {name} with nd={rank} has unsupported shape {table.shape}. "
            f"Valid shapes are ({rank}, 2), (1, 2), (2,), (1,), or ()."
        )
    items = table.ravel().tolist()
    return ((items[0], items[-1]),) * rank


def _known(name: str, value: Any) -> Any:
    """Under ``grad``, a tracer has values too."""
    if not isinstance(value, jax.Array):
        return value
    try:
        return np.reshape([value.item(i) for i in range(value.size)], value.shape)
    except jax.errors.ConcretizationTypeError as error:
        error.add_note(f"The {name} argument of ndpad.jax.pad must be known while it is traced.")
        raise


def _read_widths(pad_width: Any, rank: int) -> Pairs:
    if type(pad_width) is int:
        return ((pad_width, pad_width),) * rank
    widths = _as_pairs(pad_width, rank, "pad_width")
    for width in chain(*widths):
        if type(width) is not int and not jax.export.is_symbolic_dim(width):
            raise TypeError("`pad_width` must be of integral type.")
    return widths


@partial(jax.jit, static_argnums=(1, 2, 3), inline=True)
def _pad(array: jax.Array, widths: Pairs, mode: str, option: tuple[str, Any] | None) -> jax.Array:
    if array.ndim == 0:
        return array
    for size, pair in zip(array.shape, widths, strict=True):
        if mode in ("edge", "wrap", "reflect", "symmetric") and is_zero(size) and pair != (0, 0):
            raise ValueError(f"Cannot apply '{mode}' padding to empty axis")
    options = {}
    if option is not None:
        name, value = option
        if name == "stat_length" and 0 in chain(*value):
            raise ValueError("stat_length of 0 yields no value for padding")
        options[name] = dict(enumerate(value)) if isinstance(value, tuple) else value

    def read(dtype: Any) -> Padding:
        request = Request("pad", array, None, widths, mode, options, None, "K")
        return read_padding(request, describe(dtype), read_symbol)

    computes = mode in (*STATISTICS, "linear_ramp") or option == ("reflect_type", "odd")
    if computes and array.dtype.itemsize == 1 and array.dtype.kind not in "biu":
        # The core only copies float8 and the narrower types.
        wide = "int8" if jnp.issubdtype(array.dtype, jnp.integer) else "float32"
        return _pad(array.astype(wide), widths, mode, option).astype(array.dtype)
    try:
        return bind("pad", array, read(array.dtype))
    except _core.FillError:
        # JAX takes a ramp's end that the dtype cannot hold. The kernels do not, so JAX pads.
        padding = read(np.dtype(complex if array.dtype.kind == "c" else float))
        return keeping_sharding(partial(_pad_unchecked, padding=padding), array)


def _pad_unchecked(array: jax.Array, padding: Padding) -> jax.Array:
    for axis in range(array.ndim):
        array = pad_axis(JaxOps(), array, padding, axis)
    return array


def _pad_constant(array: jax.Array, widths: Pairs, values: Any) -> jax.Array:
    # In a trace, known values become part of the program. Outside one, that would compile a
    # program for each value.
    is_known = not any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(values))
    if not (is_known and isinstance(array, Tracer)) or array.ndim == 0:
        is_default = type(values) is int and values == 0
        return _pad(array, widths, "constant", None) if is_default else _fill(array, widths, values)
    with jax.ensure_compile_time_eval():
        cells = np.asarray(_fills_by_side(values, array))
    sides = [_core.Rule.constant(describe(array.dtype), cell.tobytes()) for cell in cells.flat]
    return bind("pad", array, Padding(tuple(chain(*widths)), _core.Rules(sides)))


def _fills_by_side(values: Any, array: jax.Array) -> jax.Array:
    values = jax.lax.convert_element_type(jnp.asarray(values), array.dtype)
    if values.ndim == 1 and values.size not in (1, 2):
        raise ValueError(
            f"jnp.pad: constant_values has unsupported shape {values.shape}. If the shape is 1D "
            "or 2D, the last dimension must be of size 1 or 2."
        )
    return jnp.broadcast_to(values, (array.ndim, 2))


@partial(jax.jit, static_argnums=1, inline=True)
def _fill(array: jax.Array, widths: Pairs, values: Any) -> jax.Array:
    """Pad with zeros, and have XLA write the values over them in place."""

    def overwrite(padded: jax.Array, fills: jax.Array) -> jax.Array:
        # Under shard_map, JAX 0.8 refuses a fill that varies like the array itself.
        like = padded if jax.typeof(padded).weak_type else jax.ShapeDtypeStruct((), padded.dtype)
        for axis, pair in enumerate(widths):
            for side, width in enumerate(pair):
                if not is_zero(width):
                    shape = resized(padded.shape, axis, width)
                    border = jax.lax.full_like(like, fills[axis, side], shape=shape)
                    start = resized((0,) * padded.ndim, axis, side * (padded.shape[axis] - width))
                    # Only with weakly typed indices does a weakly typed array keep its type.
                    padded = jax.lax.dynamic_update_slice(
                        padded, border, list(map(jnp.asarray, start)), allow_negative_indices=False
                    )
        return padded

    padded = _pad(array, widths, "constant", None)
    return keeping_sharding(overwrite, padded, _fills_by_side(values, array)) if widths else array
