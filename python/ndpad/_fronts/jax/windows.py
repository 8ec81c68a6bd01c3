"""One JAX primitive for windows and for its transpose, their sum.

Its operands are the array and the starts. A sum into that array has values too, and any weights.
"""

from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec

from ndpad._calls.addends import is_summed
from ndpad._calls.errors import refusal
from ndpad._calls.padding import describe
from ndpad._calls.symbolic import are_known
from ndpad._calls.windows import Windowing, check_addends, windows_shape
from ndpad._fronts.jax.custom_call import Attributes, register, without_primitive
from ndpad._fronts.jax.internals import HAS_PRIMITIVES, Primitive, ad, batching
from ndpad._fronts.jax.keys import holds_keys
from ndpad._fronts.jax.ops import JaxOps, with_sharding
from ndpad._lowering.window_transforms import Mapped, spread_weights, weights_gradient, widened
from ndpad._lowering.windows import lower_cut, lower_sum

_primitive: Any = Primitive("ndpad_windows") if HAS_PRIMITIVES else None
_OPS = JaxOps()


def bind(windowing: Windowing, array: Any, starts: Any, *addends: Any) -> Any:
    if holds_keys(array):
        whole = windowing.without_fills().with_whole_axis(array.ndim)  # See keys.py for fills.
        data = bind(whole, jax.random.key_data(array), starts)
        return jax.random.wrap_key_data(data, impl=jax.random.key_impl(array))
    operands = (array, starts, *addends)
    meshes = [jax.typeof(each).sharding.mesh for each in operands]
    for mesh in meshes:
        if mesh.explicit_axes:
            spec = jax.typeof(array).sharding.spec if addends else _spec(windowing, array, starts)
            return with_sharding(partial(_bind_plainly, windowing), mesh, spec, *operands)
    return _bind_plainly(windowing, *operands)


def _bind_plainly(windowing: Windowing, *operands: Any) -> Any:
    if jax.sharding.get_abstract_mesh().manual_axes:
        # Under shard_map, each operand must vary over every axis that another does.
        zero: Any = sum(jax.lax.full_like(each, 0, int, ()) for each in operands)
        with jax.enable_x64():  # Negated shifts have 64 bits even without it.
            operands = tuple(jnp.where(True, each, zero.astype(each.dtype)) for each in operands)
    if _primitive is None:
        return without_primitive(_in_jax, *operands, windowing=windowing, adds=len(operands) > 2)
    return _primitive.bind(*operands, windowing=windowing, adds=len(operands) > 2)


# Outside a trace, this finds the compiled program without running any Python.
run = jax.jit(bind, static_argnums=0, inline=True)


@partial(jax.jit, static_argnums=(0, 1, 2), inline=True)
def inside(shape: Any, axes: tuple[int, ...], size: Any, starts: Any) -> Any:
    """Return the mask of windows on an array of this shape."""
    leading, lines = starts.ndim - 1, []
    with jax.enable_x64():
        for i, axis in enumerate(axes):
            cells = jax.lax.broadcasted_iota("int64", (1,) * leading + (size[i],), leading)
            cells += starts[..., i : i + 1].astype("int64")
            others = [leading + place for place, each in enumerate(sorted(axes)) if each != axis]
            lines.append(jnp.expand_dims((cells >= 0) & (cells < shape[axis]), others))
    return reduce(jnp.logical_and, lines, jnp.ones((*starts.shape[:-1], *[1] * len(axes)), bool))


def _spec(windowing: Windowing, array: Any, starts: Any) -> Any:
    """The windows are sharded as their starts are, and as the axes that they take whole."""
    windows_shape(describe(array.dtype), array.shape, starts.shape, windowing)
    own, counts = ([*jax.typeof(each).sharding.spec] for each in (array, starts))
    if (batch := windowing.batch_axis) is not None:
        counts[0] = own[batch] or counts[0]
    inner = [None if i in windowing.axes else each for i, each in enumerate(own) if i != batch]
    spec: list[Any] = []
    used: set[Any] = set()
    for each in counts[:-1] + inner:
        names = set(each if isinstance(each, tuple) else (each,))
        spec.append(None if used & names else each)  # A mesh's axis can serve only once.
        used |= names
    return PartitionSpec(*spec)


def _as_sum(
    target: Any, starts: Any, values: Any, weights: Any = None
) -> tuple[Any, Any, Any, Any]:
    """From the primitive's order of operands to that of the shared functions."""
    return target, values, starts, weights


def _cut(array: Any, starts: Any, windowing: Windowing) -> Any:
    return bind(windowing, array, starts)


def _add(target: Any, values: Any, starts: Any, weights: Any, windowing: Windowing) -> Any:
    return bind(windowing, target, starts, values, *(() if weights is None else (weights,)))


def _evaluate(*operands: Any, windowing: Windowing, adds: bool) -> Any:
    with jax.disable_jit(False):
        return run(windowing, *operands)


def _result_type(array: Any, starts: Any, *addends: Any, windowing: Windowing, adds: bool) -> Any:
    if adds:
        check_addends(describe(array.dtype), *_as_sum(array, starts, *addends), windowing)
        return array
    shape = windows_shape(describe(array.dtype), array.shape, starts.shape, windowing)
    return array.update(shape=shape, sharding=array.sharding.update(spec=PartitionSpec()))


def _jvp(operands: Any, tangents: Any, *, windowing: Windowing, adds: bool) -> Any:
    result = _primitive.bind(*operands, windowing=windowing, adds=adds)
    given = [None if type(each) is ad.Zero else each for each in tangents]
    if all(each is None for each in (given[0], *given[2:])):
        return result, ad.Zero(jax.typeof(result).to_tangent_aval())
    if not adds:
        return result, _cut(given[0], operands[1], windowing.without_fills())
    target, values, starts, weights = _as_sum(*operands)
    total, of_values, _, of_weights = _as_sum(*given)
    total = jnp.zeros_like(target) if total is None else total
    if of_values is not None:
        total = _add(total, of_values, starts, weights, windowing)
    if of_weights is not None:
        total = _add(total, values, starts, of_weights, windowing)
    return result, total


def _transpose(grad: Any, *operands: Any, windowing: Windowing, adds: bool) -> Any:
    is_wanted = [ad.is_undefined_primal(each) for each in operands]
    if is_wanted[1] or sum(is_wanted[2:]) > 1:
        raise refusal(ValueError, "it is not linear in the starts, or in both values and weights")
    results: list[Any] = [None] * len(operands)
    if type(grad) is ad.Zero:
        return results
    starts, windowing = operands[1], windowing.without_fills()
    if not adds:
        wide = grad if is_summed(grad.dtype.name) else grad.astype("float32")
        zeros = jax.lax.full_like(wide, 0, shape=operands[0].aval.shape)
        return [_add(zeros, wide, starts, None, windowing).astype(grad.dtype), None]
    _, values, _, weights = _as_sum(*operands)
    results[0] = grad if is_wanted[0] else None
    if is_wanted[2]:
        cells = _cut(grad, starts, windowing)
        if weights is not None:
            spread = spread_weights(_OPS, weights, grad.ndim, windowing)
            cells = widened(_OPS, cells)
            cells = cells * jnp.broadcast_to(spread.astype(cells.dtype), cells.shape)
        results[2] = cells.astype(values.aval.dtype)
    elif any(is_wanted[3:]):
        products = widened(_OPS, _cut(grad, starts, windowing)) * widened(_OPS, values)
        results[3] = weights_gradient(_OPS, products, starts.ndim - 1, windowing)
    return results


def _batch(batch: Any, operands: Any, axes: Any, *, windowing: Windowing, adds: bool) -> Any:
    if all(axis is None for axis in axes):
        return _primitive.bind(*operands, windowing=windowing, adds=adds), None
    to_front = partial(batching.bdim_at_front, size=batch.size, mesh_axis=batch.explicit_mesh_axis)
    # A sum needs the mapped axis in the target and the values, with its sharding.
    has_axis = [axis is not None or (adds and i in (0, 2)) for i, axis in enumerate(axes)]
    rows = zip(operands, axes, has_axis, strict=True)
    moved = [to_front(each, axis) if does else each for each, axis, does in rows]
    if not adds:
        return Mapped(_OPS, batch.size, has_axis).cut(_cut, moved[0], moved[1], windowing)
    return Mapped(_OPS, batch.size, _as_sum(*has_axis)).add(_add, _as_sum(*moved), windowing)


def _in_jax(*operands: Any, windowing: Windowing, adds: bool, has_float64: bool) -> Any:
    with jax.enable_x64():  # A position may pass what the starts' own type holds.
        if adds:
            return lower_sum(_OPS, *_as_sum(*operands), windowing)
        return lower_cut(_OPS, operands[0], operands[1], windowing)


def _attributes(_array: Any, *, windowing: Windowing, adds: bool) -> Attributes | None:
    size, step, axes, batch_axis, rules = windowing
    if not are_known(*size):
        return None
    values = (-1 if batch_axis is None else batch_axis, *axes, *size, *step)
    return Attributes("add_windows" if adds else "windows", rules, values, is_in_place=adds)


if HAS_PRIMITIVES:
    _primitive.def_impl(_evaluate)
    _primitive.def_abstract_eval(_result_type)
    ad.primitive_jvps[_primitive] = _jvp
    ad.primitive_transposes[_primitive] = _transpose
    register(_primitive, _batch, _in_jax, _attributes)
