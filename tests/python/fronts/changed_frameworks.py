"""Run by test_versions.py: a front meets a framework that is too old, or that lacks a name.

Importing a framework is slow, so one process tries many changes, each on a fresh import of ndpad.
"""

import ctypes
import importlib
import os
import pkgutil
import sys
import types
import warnings
from contextlib import contextmanager
from functools import partial
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ROW = np.array([1, 6, 6, 2], np.float32)


def fresh_ndpad():
    for name in [name for name in sys.modules if name.partition(".")[0] == "ndpad"]:
        if name != "ndpad._core":
            del sys.modules[name]
    return importlib.import_module("ndpad")


@contextmanager
def hidden(path):
    print("Without", path)
    owner, _, name = path.rpartition(".")
    with pytest.MonkeyPatch.context() as patch:
        module = pkgutil.resolve_name(owner)
        patch.delattr(module, name, raising=False)
        if "__getattr__" in vars(module):  # It may serve a deprecated name.
            serve = module.__getattr__
            patch.setattr(module, "__getattr__", lambda x: serve("gone" if x == name else x))
        patch.setitem(sys.modules, path, None)
        yield


def check(change, use, count=1):
    with change, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        use(fresh_ndpad())
    messages = [str(each.message) for each in caught if each.category is not DeprecationWarning]
    assert ["ndpad takes a slower route" in each for each in messages] == [True] * count, messages


def check_floor(module, array, old, floor):
    name = module.__name__.partition(".")[0]
    with mock.patch.object(module, "__version__", old):
        ndpad = fresh_ndpad()
        assert ndpad.pad_to([1], np.int64(2)).tolist() == [1, 0]
        with pytest.raises(ImportError, match=f"needs {name} {floor} or later.* {old} is"):
            ndpad.pad(array, 1)
    for version in (f"{floor}.0.dev20250101+abc", f"{floor}.0rc1", "0+unknown", "3000.1"):
        with mock.patch.object(module, "__version__", version):
            assert fresh_ndpad().pad(array, 1).shape == (6,)


def use_jax(ndpad):
    import jax
    import jax.numpy as jnp

    own = importlib.import_module("ndpad.jax").pad
    large = ROW.astype(np.int32) + 2**30 + 1  # Beyond float32.

    def results(row, large):
        pad = partial(ndpad.pad, pad_width=(2, 1), mode="maximum")
        return (
            jax.vmap(partial(own, pad_width=2, mode="wrap"))(row[None])[0],
            jax.grad(lambda each: pad(each).sum())(row),
            jax.jvp(pad, [row], [row])[1],
            jax.grad(lambda each: own(each, 2, "mean").sum())(row),
            own(row, 1, constant_values=7),
            ndpad.pad(large, 1, "mean"),
            jax.grad(lambda each: ndpad.shift(each, 1, "edge").sum())(row),
        )

    expected = (
        np.pad(ROW, 2, "wrap"),
        [1, 2.5, 2.5, 1],
        np.pad(ROW, (2, 1), "maximum"),
        [2, 2, 2, 2],
        [7, *ROW, 7],
        np.pad(large, 1, "mean"),
        [2, 1, 1, 0],
    )
    for actual, values in zip(jax.jit(results)(ROW, large), expected, strict=True):
        assert_array_equal(actual, values)
    assert ndpad.stack([jnp.ones(1), jnp.ones(2)]).tolist() == [[1, 0], [1, 1]]
    sizes = [jax.ShapeDtypeStruct((n,), "float32") for n in jax.export.symbolic_shape("a, b")]
    stack = jax.jit(lambda *items: ndpad.stack(items, mode="reflect"))
    assert jax.export.export(stack)(*sizes).call(ROW[:1], ROW[:2]).tolist() == [[1, 1], [1, 6]]


def change_jax():
    import jax

    register_target = jax.ffi.register_ffi_target
    # It leaves its version at 0.0, which XLA refuses as it will one day refuse ndpad's.
    outdated = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda frame: None)

    def register_outdated(name, handler, platform):
        register_target(f"outdated {name}", jax.ffi.pycapsule(outdated), platform)

    # What JAX queues before it starts must not be refused, so an import registers nothing.
    with mock.patch.object(jax.ffi, "register_ffi_target") as register:
        importlib.import_module("ndpad.jax")
    register.assert_not_called()
    jax.config.update("jax_num_cpu_devices", 2)  # This raises if JAX has started.

    check(mock.patch.object(jax.ffi, "register_ffi_target", register_outdated), use_jax)
    for path in [
        "extend.core.Primitive",
        "interpreters.ad",
        "interpreters.ad.Zero",
        "interpreters.ad.is_undefined_primal",
        "interpreters.ad.primitive_jvps",
        "interpreters.ad.primitive_transposes",
        "interpreters.batching.bdim_at_front",
        "interpreters.batching.fancy_primitive_batchers",
        "interpreters.mlir.lower_fun",
        "interpreters.mlir.register_lowering",
        "ffi.ffi_lowering",
        "core.Tracer",
        "core.max_dim",
        "core.min_dim",
    ]:
        check(hidden(f"jax.{path}"), use_jax)
    check_floor(jax, jax.numpy.array(ROW), "0.7.2", "0.8")


def use_mlx(ndpad):
    import mlx.core as mx

    pad = partial(ndpad.pad, pad_width=(2, 1), mode="reflect")
    assert_array_equal(pad(mx.array(ROW)), pad(ROW))
    assert_allclose(mx.grad(lambda each: pad(each).sum())(mx.array(ROW)), [1, 2, 3, 1])
    assert_array_equal(mx.vmap(pad)(mx.array(ROW[None]))[0], pad(ROW))


def change_mlx():
    import mlx.core as mx

    check(hidden("mlx.core.async_eval"), use_mlx)
    check(mock.patch.object(mx, "async_eval", return_value=None), use_mlx, count=0)
    check(mock.patch.object(mx, "compile", return_value=lambda _: None), use_mlx, count=0)
    check_floor(mx, mx.array(ROW), "0.28.0", "0.29")


def change_dask():
    import dask.array as da

    def use(ndpad):
        padded = ndpad.pad(da.from_array(ROW, 2), 5, "reflect")
        assert_array_equal(padded.compute(), np.pad(ROW, 5, "reflect"))

    check(hidden("dask.task_spec"), use, count=0)  # Tasks are then tuples.
    check_floor(sys.modules["dask"], da.from_array(ROW), "2024.12.1", "2025.1")


def use_torch(ndpad):
    import torch

    own = importlib.import_module("ndpad.torch")
    row = torch.tensor(ROW, requires_grad=True)
    padded = ndpad.pad(row, (2, 1), "maximum")
    assert_array_equal(padded.detach(), np.pad(ROW, (2, 1), "maximum"))
    assert_array_equal(torch.autograd.grad(padded.sum(), row)[0], [1, 2.5, 2.5, 1])
    sums = ndpad.add_windows(torch.zeros(2), ndpad.shift(row, 1, "edge"), [-1])
    assert_array_equal(torch.autograd.grad(sums.sum(), row)[0], [1, 1, 0, 0])
    row = row.detach()
    assert own.pad(row.half(), (1, 0), value=0.1).tolist() == [np.float16(0.1), *ROW]
    assert own.pad_sequence([row[:1], row[:2]], True).tolist() == [[1, 0], [1, 6]]
    assert ndpad.fill_halo(row.clone(), 1, "edge").tolist() == [6, 6, 6, 6]
    assert torch.ops.ndpad.pad(row, [1, 0], "wrap wrap", "K").tolist() == [2, *ROW]
    for _ in range(3):
        assert own.pad(row, (0, 9 << 20))[:5].tolist() == [*ROW, 0]
    small = torch.quantize_per_tensor(row[None], 0.5, 3, torch.quint8)
    assert own.pad(small, (1, 0), "replicate").dequantize().tolist() == [[1, *ROW]]


def change_torch():
    """PyTorch uses these names itself, so each is hidden only while ndpad looks for it."""
    import torch

    def in_a_child(path, count):
        if (child := os.fork()) == 0:  # Operators can be defined only once in a process.
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                with hidden(path):
                    importlib.import_module("ndpad.torch")
                use_torch(sys.modules["ndpad"])
            said = [each for each in caught if "ndpad takes a slower route" in str(each.message)]
            sys.stdout.flush()
            os._exit(int(len(said) != count))
        assert os.waitpid(child, 0)[1] == 0, path

    torch.set_num_threads(1)
    for path in [
        "_C._are_functorch_transforms_active",
        "_C._len_torch_dispatch_stack",
        "_C._is_fwd_grad_enabled",
        "_C._AutoDispatchBelowAutograd",
        "autograd.forward_ad._current_level",
        "autograd.forward_ad._set_fwd_grad_enabled",
        "autograd.function._SingleLevelFunction",
        "_functorch.utils.enable_single_level_autograd_function",
    ]:
        in_a_child(f"torch.{path}", 1)
    for path in [
        "_C._dynamo.guards._empty_strided_cpu",
        "_C._is_tracing",
        "_C._storage_Use_Count",
        "autograd._profiler_enabled",
    ]:
        in_a_child(f"torch.{path}", 0)
    # A table of another version, or none.
    with mock.patch.object(torch.Tensor, "__dlpack_c_exchange_api__", object(), create=True):
        in_a_child("torch.nothing", 0)
    with mock.patch.object(torch, "__version__", "2.5.1+cpu"):
        ndpad = fresh_ndpad()
        assert ndpad.pad_to([1], np.int64(2)).tolist() == [1, 0]
        for use in (lambda: ndpad.pad(torch.ones(1), 1), lambda: __import__("ndpad.torch")):
            with pytest.raises(ImportError, match=r"needs torch 2\.6 or later.* 2\.5\.1\+cpu is"):
                use()


def change_bystanders():
    """Frameworks that are ancient, blocked, half imported or mocked leave NumPy's arrays alone."""
    ndpad = fresh_ndpad()
    names = ["torch", "torch.compiler", "torch._dynamo", "jax", "mlx.core", "cupy", "dask.array"]
    for stand_in in (types.ModuleType("ancient"), None, mock.MagicMock()):
        with mock.patch.dict(sys.modules, dict.fromkeys(names, stand_in)):
            row, one = np.ma.array(ROW), np.int64(1)
            assert ndpad.pad_to(row, 5 * one).tolist() == [*ROW, 0]
            assert ndpad.widths_for([4 * one], multiple=3 * one) == ((0, 2),)
            assert ndpad.unpad(ndpad.pad(tuple(ROW), one), one).tolist() == [*ROW]
            assert ndpad.stack([row], shape=4 * one).shape == (1, 4)
            assert ndpad.concatenate([row, row], 0, one).shape == (10,)
            assert ndpad.pad_adjoint(tuple(ROW), one).tolist() == [6, 6]
            assert ndpad.fill_halo(row.copy(), one).tolist() == [0, 6, 6, 0]


globals()[f"change_{sys.argv[1]}"]()
