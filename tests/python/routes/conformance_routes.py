"""Each way in which a pad can be computed, as a function from NumPy's arrays to NumPy's arrays.

A route takes many cases and an example for each, since one large export costs less than many small
ones. It returns a function from an array for each case to a result, or an error, for each.
"""

import io
from functools import partial

import dask.array as da
import jax
import ml_dtypes
import mlx.core as mx
import numpy as np
import onnxruntime
import torch
from torch.utils._pytree import tree_map_only

import ndpad

REFUSALS = (TypeError, ValueError, NotImplementedError)


def attempt(function, *arguments):
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except REFUSALS as error:
        return error


def one_by_one(run):
    def route(cases, _examples):
        return lambda arrays: list(map(partial(attempt, run), [c.call for c in cases], arrays))

    return route


class Program:
    """All the cases as one function to trace. It leaves out those that are refused."""

    def __init__(self, cases):
        self.cases, self.errors = cases, {}

    def trace(self, *arrays):
        results = [attempt(c.call.function, x) for c, x in zip(self.cases, arrays, strict=True)]
        self.errors = {i: each for i, each in enumerate(results) if isinstance(each, Exception)}
        return tuple(arrays[i] if i in self.errors else each for i, each in enumerate(results))

    def outcomes(self, results):
        return [self.errors.get(i, each) for i, each in enumerate(results)]


# NumPy and Dask


@one_by_one
def numpy_itself(call, array):
    """The definition: np.pad by the positive widths, an axis at a time, and then the crop."""
    widths, mode, options = call.arguments
    ndpad.pad(array, widths, mode, **options)  # NumPy takes more, such as a fill that is cut.
    pairs = [np.broadcast_to(widths.get(axis, 0), 2).tolist() for axis in (-2, -1)]
    for name, value in options.items():
        if isinstance(value, dict):
            value = [each if isinstance(each, tuple) else (each, each) for each in value.values()]
            options = {**options, name: [[9 if x is None else x for x in each] for each in value]}
    padded = np.pad(array, np.maximum(pairs, 0), mode, **options)
    kept = zip(np.minimum(pairs, 0), padded.shape, strict=True)
    return padded[tuple(slice(-before, size + after) for (before, after), size in kept)]


@one_by_one
def byte_swapped(call, array):
    return call.function(array.astype(array.dtype.newbyteorder())).astype(array.dtype)


@one_by_one
def masked(call, array):
    """A copy with a masked cell, beside the array, keeps the kernels from taking the call."""
    both = np.ma.MaskedArray([array, array])
    both[1, 1, 2] = np.ma.masked
    return call.function(both)[0].filled(np.nan if array.dtype.kind in "fc" else 0)


@one_by_one
def objects(call, array):
    return call.function(array.astype(object)).astype(array.dtype)


@one_by_one
def dask_chunks(call, array):
    return call.function(da.from_array(array, (2, 4))).compute(scheduler="synchronous")


@one_by_one
def tiles(call, array):
    """For a masked array of some megabytes, in memory that may be a file's."""
    widths, mode, options = call.arguments
    out = np.ma.MaskedArray(np.zeros_like(call.function(array)))
    file = np.ndarray(array.shape, array.dtype, bytearray(array.tobytes()))
    return ndpad.pad(np.ma.MaskedArray(file), widths, mode, out=out, **options).filled()


# PyTorch


def to_torch(array):
    result = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name))
    if array.size:
        result.view(torch.uint8).numpy()[...] = np.ascontiguousarray(array).view(np.uint8)
    return result


def from_torch(tensor):
    name = str(tensor.dtype).removeprefix("torch.")
    data = tensor.flatten().clone(memory_format=torch.contiguous_format)
    data = data.view(torch.uint8).numpy().tobytes() if tensor.numel() else b""
    return np.frombuffer(data, getattr(ml_dtypes, name, name)).reshape(tensor.shape)


class Wrapper(torch.Tensor):
    """It has no memory of its own, and knows only PyTorch's operators."""

    @staticmethod
    def __new__(cls, inner):
        result = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), dtype=inner.dtype
        )
        result.inner = inner
        return result

    @classmethod
    def __torch_dispatch__(cls, function, _types, arguments=(), options=None):
        assert function.namespace == "aten"
        arguments, options = tree_map_only(cls, lambda each: each.inner, (arguments, options or {}))
        return tree_map_only(torch.Tensor, cls, function(*arguments, **options))


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *arrays):
        return self.function(*arrays)


class TakesList(Module):
    """PyTorch 2.9 cannot write the guards of a forward that takes *arrays."""

    def forward(self, arrays):
        return self.function(*arrays)


def with_neighbours(array):
    """Beside lines that are flat, and lines that are not."""
    return np.stack([np.zeros_like(array), array, np.ones_like(array)])


@one_by_one
def torch_kernels(call, array):
    return from_torch(call.function(to_torch(array)))


@one_by_one
def torch_subclass(call, array):
    return from_torch(call.function(Wrapper(to_torch(array))).inner)


@one_by_one
def torch_vmap(call, array):
    return from_torch(torch.vmap(call.function)(to_torch(with_neighbours(array)))[1])


@one_by_one
def torch_nested_vmap(call, array):
    batches = to_torch(with_neighbours(with_neighbours(array))).movedim(0, -1)
    return from_torch(torch.vmap(torch.vmap(call.function), -1)(batches)[1, 1])


def dynamic(tensors):
    return (tuple(dict.fromkeys(range(each.ndim), torch.export.Dim.AUTO) for each in tensors),)


def exported(program, tensors, shapes=None):
    model = TakesList(program.trace)
    module = torch.export.export(model, (tensors,), dynamic_shapes=shapes, strict=False).module()
    module.graph.eliminate_dead_code()  # A call that was refused leaves its node behind.
    module.recompile()
    return lambda *arrays: module(arrays)


def torch_export(cases, examples):
    program, tensors = Program(cases), tuple(map(to_torch, examples))
    module = exported(program, tensors, dynamic(tensors))
    return lambda arrays: program.outcomes(map(from_torch, module(*map(to_torch, arrays))))


def torch_export_under_vmap(cases, examples):
    program, tensors = Program(cases), tuple(map(to_torch, examples))
    module = torch.vmap(exported(program, tensors))

    def run(arrays):
        results = module(*(to_torch(with_neighbours(each)) for each in arrays))
        return program.outcomes(from_torch(each[1]) for each in results)

    return run


def torch_trace(cases, examples):
    program = Program(cases)
    module = torch.jit._trace.trace(
        Module(program.trace), tuple(map(to_torch, examples)), check_trace=False
    )

    def run(arrays):
        with torch.jit.optimized_execution(False):
            return program.outcomes(map(from_torch, module(*map(to_torch, arrays))))

    return run


def onnx(cases, examples, dynamo):
    """NumPy cannot give ONNX Runtime a bfloat16, so those go in and out as float32."""
    program, names = Program(cases), [f"x{i}" for i in range(len(cases))]
    is_brain = [case.dtype == "bfloat16" for case in cases]

    def converted(convert, arrays):
        return tuple(convert(x) if does else x for x, does in zip(arrays, is_brain, strict=True))

    def function(*tensors):
        return converted(
            torch.Tensor.float, program.trace(*converted(torch.Tensor.bfloat16, tensors))
        )

    module, tensors = (
        Module(function).eval(),
        converted(torch.Tensor.float, map(to_torch, examples)),
    )
    if dynamo:
        exported = torch.onnx.export(
            TakesList(function).eval(),
            (tensors,),
            input_names=names,
            dynamic_shapes=dynamic(tensors),
            dynamo=True,
            verbose=False,
        )
        model = exported.model_proto.SerializeToString()
    else:
        axes, file = {name: {0: f"{name}h", 1: f"{name}w"} for name in names}, io.BytesIO()
        torch.onnx.export(module, tensors, file, input_names=names, dynamic_axes=axes, dynamo=False)
        model = file.getvalue()
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model, options)

    def run(arrays):
        given = dict(zip(names, converted(lambda x: x.astype("f"), arrays), strict=True))
        results = session.run(None, given)
        return program.outcomes(converted(lambda x: x.astype(ml_dtypes.bfloat16), results))

    return run


# JAX


def jax_route(prepare, x64):
    def route(cases, examples):
        program = Program(cases)
        with jax.enable_x64(x64):
            function = prepare(program.trace, cases, examples)

        def run(arrays):
            with jax.enable_x64(x64):
                return program.outcomes(map(np.asarray, function(*arrays)))

        return run

    return route


def jax_jit(function, _cases, _examples):
    return jax.jit(function)


def jax_vmap(function, _cases, _examples):
    batched = jax.jit(jax.vmap(function))
    return lambda *arrays: [np.asarray(each)[1] for each in batched(*map(with_neighbours, arrays))]


def jax_export(function, _cases, examples):
    return jax.jit(jax.export.export(jax.jit(function))(*examples).call)


def jax_symbols(function, cases, examples):
    scope, types = jax.export.SymbolicScope(), []
    for i, (case, example) in enumerate(zip(cases, examples, strict=True)):
        symbols = case.call.symbols.replace("h", f"h{i}").replace("w", f"w{i}")
        shape = jax.export.symbolic_shape(symbols, scope=scope)
        types.append(jax.ShapeDtypeStruct(shape, example.dtype))
    return jax.jit(jax.export.export(jax.jit(function))(*types).call)


# MLX


def to_mlx(array):
    dtype = getattr(mx, "bool_" if array.dtype == bool else array.dtype.name)
    return mx.array(np.ascontiguousarray(array).view(f"u{array.itemsize}")).view(dtype)


def from_mlx(array):
    if array.dtype == mx.bfloat16:
        return np.array(array.view(mx.uint16)).view(ml_dtypes.bfloat16)
    return np.array(array)


@one_by_one
def mlx_kernels(call, array):
    return from_mlx(call.function(to_mlx(array)))


@one_by_one
def mlx_vmap(call, array):
    return from_mlx(mx.vmap(call.function)(to_mlx(with_neighbours(array)))[1])


def mlx_compile(cases, _examples):
    program = Program(cases)
    function = mx.compile(lambda *arrays: program.trace(*arrays))
    return lambda arrays: program.outcomes(map(from_mlx, function(*map(to_mlx, arrays))))
