"""ndpad.torch.pad and ndpad.pad on tensors, in eager mode."""

import io
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support import MODES, ROOT, run_python

import ndpad
import ndpad.torch

NAMES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"]
DTYPES = [getattr(torch, name) for name in ("bool", *INTEGERS, *FLOATS, "complex64", "complex128")]


def counting(*shape, dtype=torch.float32):
    return torch.arange(1, int(np.prod(shape)) + 1).reshape(shape).to(dtype)


def strides_that_matter(tensor):
    return [step for size, step in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]


def assert_as_pytorch(tensor, pad, mode):
    """True if PyTorch takes the call."""
    if mode == "circular":
        # There, it wraps from memory that it has not written yet.
        sides = zip(reversed(tensor.shape), pad[::2], pad[1::2], strict=False)
        if any(max(a, b) > size + min(a, 0) + min(b, 0) for size, a, b in sides):
            return False
    try:
        expected = F.pad(tensor, pad, mode)
    except RuntimeError:
        return False
    result = ndpad.torch.pad(tensor, pad, mode)
    assert torch.equal(result, expected), (tensor.shape, pad, mode)
    if result.numel():
        assert strides_that_matter(result) == strides_that_matter(expected), (tensor.shape, pad)
    return True


@pytest.mark.parametrize("mode", NAMES)
def test_every_small_line(mode):
    cases = itertools.product(range(1, 6), itertools.product(range(-7, 8), repeat=2))
    assert sum(assert_as_pytorch(counting(1, size), pad, mode) for size, pad in cases) > 100


@pytest.mark.parametrize("mode", NAMES)
def test_values_and_strides(mode):
    rng, compared = np.random.default_rng(0), 0
    for _ in range(300):
        shape = rng.integers(1, 6, rng.integers(2, 6)).tolist()
        orders = [range(len(shape)), [0, *range(2, len(shape)), 1], rng.permutation(len(shape))]
        order = orders[rng.integers(3)]
        tensor = counting(*(shape[axis] for axis in order)).permute(*np.argsort(order))
        tensor = tensor[..., :: rng.choice([1, 1, 2])]
        for pairs in range(len(shape) + 1):
            low, high = [(0, 1), (-1, 3), (-1, 0)][rng.integers(3)]
            pad = rng.integers(low, high + 1, 2 * pairs).tolist()
            compared += assert_as_pytorch(tensor, pad, mode)
    assert compared > 150


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("mode", [*NAMES, "symmetric"])
def test_limits_are_lifted(dtype, mode):
    tensor = counting(2, 1, 2, 1, 2, 3, dtype=dtype)
    result = ndpad.torch.pad(tensor, (7, 8, 0, 3, 2, 0, 0, 0, 0, 0, 1, 1), mode)
    widths = ((1, 1), (0, 0), (0, 0), (2, 0), (0, 3), (7, 8))
    expected = np.pad(tensor.to(torch.complex128).numpy(), widths, NAMES.get(mode, mode))
    assert result.dtype == dtype
    np.testing.assert_array_equal(result.to(torch.complex128), expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_fills_are_cast_as_in_pytorch(dtype):
    tensor = torch.zeros(1, dtype=dtype)
    for value in (0, -0.0, 4.5, -1, 300, 1e6, 1e39, np.nan, np.inf, True, torch.tensor(2.0), "1"):
        try:
            expected = F.pad(tensor, (1, 0), value=value)
        except (RuntimeError, TypeError) as error:
            with pytest.raises(type(error), match=r"overflow|must be float"):
                ndpad.torch.pad(tensor, (1, 0), value=value)
        else:
            result = ndpad.torch.pad(tensor, (1, 0), value=value)
            assert torch.equal(result.view(torch.uint8), expected.view(torch.uint8)), value


def test_fills_that_pytorch_loses():
    assert ndpad.torch.pad(torch.tensor([0]), (0, 1), value=2**53 + 1)[1] == 2**53 + 1
    assert ndpad.torch.pad(torch.tensor([0j]), (0, 1), value=2j)[1] == 2j


@pytest.mark.parametrize(
    "arguments",
    [
        ((1,),), ((1,) * 8,), ((1, 1), "mirror"), ((1, 1), "reflect", 2.0), ((-5, 0),),
        ((-3, -3), "replicate"), ((-3, -3), "circular"), (1,), ((1.0, 1),), ((True, 1),), (None,),
        (((1, 1), (1, 1)),), ((1, 1), None),
    ],
)  # fmt: skip
def test_malformed_calls_raise_as_in_pytorch(arguments):
    tensor = counting(2, 3, 4)
    ndpad.torch.pad(tensor, (1, 1))
    with pytest.raises((RuntimeError, TypeError)) as expected:
        F.pad(tensor, *arguments)
    with pytest.raises(expected.type) as raised:
        ndpad.torch.pad(tensor, *arguments)
    assert str(raised.value) == str(expected.value).splitlines()[0]


def test_absurd_widths():
    with pytest.raises(RuntimeError, match="overflow"):
        ndpad.torch.pad(counting(1, 3, 10, 10), (2**63 - 1,) * 4, "replicate")


def test_widths_are_read_on_every_call():
    width = torch.tensor(1)
    assert len(ndpad.torch.pad(counting(2), (width, 0))) == 3
    width += 1
    assert len(ndpad.torch.pad(counting(2), (width, 0))) == 4


def test_results_are_pytorchs_own():
    tensor = counting(600, 1000)
    result = ndpad.torch.pad(tensor, (0, 0))
    assert result.data_ptr() != tensor.data_ptr()
    file = io.BytesIO()
    torch.save(result.share_memory_(), file)
    assert torch.equal(torch.load(io.BytesIO(file.getvalue())), tensor)
    assert torch.equal(ndpad.torch.pad(tensor, (0, 0)).resize_(700, 1000)[:600], tensor)


@pytest.mark.parametrize("pad", [ndpad.torch.pad, lambda x, w: ndpad.pad(x, w)])
def test_tensors_that_are_more_than_their_memory(pad):
    numbers = torch.tensor([1 + 2j, 3 - 4j])
    assert pad(numbers.conj(), (1, 0)).tolist() == [0, 1 - 2j, 3 + 4j]
    assert pad(numbers.conj().imag, (1, 0)).tolist() == [0, -2, 4]
    assert pad(torch._neg_view(torch.tensor([1, 2])), (1, 0)).tolist() == [0, -1, -2]
    assert pad(torch._efficientzerotensor(2), (1, 0)).tolist() == [0, 0, 0]
    assert pad(torch.empty(2, device="meta"), (1, 0)).shape == (3,)
    assert pad(torch.nn.Parameter(counting(2)), (1, 0)).requires_grad
    with torch.inference_mode():
        assert pad(counting(2), (1, 0)).tolist() == [0, 1, 2]
    with pytest.raises(TypeError, match="must be dense"):
        pad(counting(2).to_sparse(), (1, 0))

    class Marked(torch.Tensor):
        pass

    assert type(pad(counting(2).as_subclass(Marked), (1, 0))) is Marked


LARGE = (0, 9 << 20)


def test_a_large_result_is_reused_once_it_is_dropped():
    ndpad.empty_cache()
    ndpad.torch.pad(torch.ones(1), LARGE)
    assert ndpad.info()["cached_bytes"] == 0, "only a call that repeats keeps its memory"
    address = ndpad.torch.pad(torch.ones(1), LARGE).fill_(3).data_ptr()
    if hasattr(torch._C, "_storage_Use_Count"):  # Without it, no storage is known to be free.
        assert ndpad.info()["cached_bytes"] > 36 << 20
        assert ndpad.torch.pad(torch.ones(1), LARGE).data_ptr() == address
    result = ndpad.torch.pad(torch.ones(1), LARGE)
    assert (result._version, result[-1], result.resize_(10 << 20)[0]) == (0, 0, 1)
    ndpad.set_cache_limit(0)
    assert ndpad.info()["cached_bytes"] == 0


@pytest.mark.parametrize(
    "hold",
    [
        lambda result: result,
        lambda result: result[1:].detach(),
        lambda result: result.untyped_storage(),
        lambda result: result.numpy(),
        lambda result: result.__dlpack__(),
        lambda result: (torch.ones(1, requires_grad=True) * result).grad_fn,
        lambda result: torch._lazy_clone(result),
    ],
)
def test_a_large_result_is_not_reused_while_anything_holds_its_memory(hold):
    ndpad.empty_cache()
    ndpad.torch.pad(torch.ones(1), LARGE)
    result = ndpad.torch.pad(torch.ones(1), LARGE)
    address, held = result.data_ptr(), hold(result)
    del result
    assert ndpad.torch.pad(torch.ones(1), LARGE).data_ptr() != address, held


def test_a_result_that_was_shared_is_never_reused():
    for _ in range(2):
        ndpad.torch.pad(torch.ones(1), LARGE).share_memory_()
    assert not ndpad.torch.pad(torch.ones(1), LARGE).is_shared()


def test_wrapper_subclasses_get_pytorchs_operations():
    from torch.testing._internal.two_tensor import TwoTensor

    result = ndpad.torch.pad(TwoTensor(counting(3), -counting(3)), (4, -1), "reflect")
    assert (result.a.tolist(), (-result.b).tolist()) == ([1, 2, 3, 2, 1, 2],) * 2


@pytest.mark.filterwarnings("ignore:.*quantiz")
def test_quantized_tensors():
    tensor = torch.quantize_per_tensor(counting(1, 2, 3), 0.5, 3, torch.quint8)
    for arguments in (("constant", 2.2), ("constant",), ("reflect",)):
        result, expected = (pad(tensor, (1, 2), *arguments) for pad in (ndpad.torch.pad, F.pad))
        assert torch.equal(result, expected)


@pytest.mark.parametrize("mode", NAMES)
@pytest.mark.parametrize("pairs", [1, 2, 3])
def test_autocast(mode, pairs):
    tensor = counting(1, 2, *[3] * pairs, dtype=torch.bfloat16)
    with torch.autocast("cpu"):
        result, expected = (pad(tensor, (1, 1) * pairs, mode) for pad in (ndpad.torch.pad, F.pad))
    torch.testing.assert_close(result, expected, rtol=0, atol=0)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int16], ids=str)
def test_ndpad_pad_gives_tensors_what_it_gives_arrays(mode, dtype):
    tensor = (counting(5, 4, 3) ** 2 % 17 / 0.7).to(dtype).permute(2, 0, 1)
    options = {"constant": {"constant_values": (3, 4)}, "linear_ramp": {"end_values": 3}}
    arguments = {"pad_width": {0: (7, -1), -1: 3}, "mode": mode, **options.get(mode, {})}
    for order in "KCFA":
        result = ndpad.pad(tensor, order=order, **arguments).numpy()
        expected = ndpad.pad(tensor.numpy(), order=order, **arguments)
        assert (result.tobytes(), result.strides) == (expected.tobytes(), expected.strides)


def test_out():
    out = torch.zeros(8)[::2]
    assert ndpad.pad(counting(2), 1, "edge", out=out) is out
    assert (out.tolist(), out._version) == ([1, 1, 2, 2], 1)
    leaf = counting(2).requires_grad_()
    ndpad.pad(leaf, 1, "edge", out=out).sum().backward()
    assert leaf.grad.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"out": np.zeros(4, "f")}, TypeError, "must be a tensor"),
        ({"out": torch.zeros(4).double()}, TypeError, "out has dtype"),
        ({"out": torch.zeros(5)}, ValueError, "out has shape"),
        ({"out": torch.zeros(4, device="meta")}, ValueError, "out is on meta"),
        ({"out": torch.zeros(1).expand(4)}, ValueError, "overlap itself"),
        ({"constant_values": torch.ones((), requires_grad=True)}, ValueError, "requires grad"),
        ({"constant_values": 1e39}, ValueError, "cannot hold"),
        ({"order": "suggested"}, ValueError, "must be 'K'"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        ndpad.pad(counting(2), 1, **options)


def test_a_bool_after_the_first_width():
    assert torch.equal(ndpad.torch.pad(counting(2), (0, True)), F.pad(counting(2), (0, True)))


def test_the_profiler_shows_each_pad():
    tensor = counting(1, 3).requires_grad_()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        ndpad.torch.pad(tensor, (1, 1), "reflect").sum().backward()
        ndpad.pad_to(tensor.detach(), (5,))
        ndpad.fill_halo(counting(3), 1)
        ndpad.stack([tensor, tensor[:, 1:]])
    names = [each.name for each in profile.events() if each.name.startswith("ndpad::")]
    assert set(names) == {
        f"ndpad::{each}" for each in ("pad", "pad_adjoint", "fill_halo_", "stack")
    }


def test_the_profiler_changes_no_error():
    row = counting(8)
    with torch.profiler.profile(), pytest.raises(ValueError, match="overlap"):
        ndpad.pad(row[:6], 1, out=row)


def test_integers_of_few_bits_are_not_bytes():
    with pytest.raises(TypeError, match="mean"):
        ndpad.pad(counting(3, dtype=torch.uint8).view(torch.uint4), 1, "mean")


def test_declarations_match_pytorchs_dlpack_header():
    folders = [f"-I{Path(torch.__file__).parent / 'include'}", f"-I{ROOT / 'python/bindings'}"]
    folders.append(f"-I{sys.prefix}/include")  # Where conda-forge puts them.
    source = Path(__file__).with_name("exchange_check.cc")
    subprocess.run(["c++", "-std=c++20", "-fsyntax-only", *folders, source], check=True)


def test_small_floats():
    tensor = counting(1, dtype=torch.float8_e4m3fn)
    assert ndpad.pad(tensor, (1, 0), constant_values=1.5).float().tolist() == [1.5, 1]
    with pytest.raises(ValueError, match="float8_e4m3fn cannot hold the fill value 1000"):
        ndpad.pad(tensor, (1, 0), constant_values=1000)


def pad_in_worker(batch):
    return ndpad.torch.pad(batch[0], (2, 2), "reflect")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_data_loader_workers_after_threaded_use():
    data = [counting(500, 1000), -counting(500, 1000)]
    expected = [pad_in_worker([each]) for each in data]
    loader = torch.utils.data.DataLoader(
        data,
        num_workers=2,
        collate_fn=pad_in_worker,
        worker_init_fn=lambda _: torch.set_num_threads(2),
        multiprocessing_context="fork",
        timeout=60,
    )
    assert all(map(torch.equal, loader, expected))


def test_imports_and_threads():
    script = """
import os, sys, ndpad
assert not {"torch", "jax", "mlx", "cupy"} & set(sys.modules)
import torch, ndpad.torch
torch.set_num_threads(2)
ndpad.set_num_threads(8)
tensor = torch.ones(2000, 2000) + 1
threads = len(os.listdir("/proc/self/task"))
assert ndpad.torch.pad(tensor, (1, 1), "reflect").min() == 2
assert len(os.listdir("/proc/self/task")) == threads, "it should run on PyTorch's threads"
tensor.requires_grad_()
ndpad.pad_to(tensor, (2001,), mode="mean").sum().backward()
ndpad.torch.pad_sequence([tensor, tensor[1:]])
assert not {"torch._dynamo", "sympy"} & set(sys.modules), "these take most of a second"
"""
    run_python("-c", script)


def test_the_interpreter_ends_in_silence():
    script = "import torch, ndpad.torch; ndpad.torch.pad(torch.ones(1), (1, 1))"
    assert run_python("-c", f"import os; os.dup2(1, 2); {script}") == ""
