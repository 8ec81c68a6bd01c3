"""enable, disable and reroute in eager mode."""

import contextlib
import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from support import run_python
from torch import nn
from torch.nn.functional import pad as imported_earlier
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

import ndpad.torch
from ndpad.torch import disable, enable, reroute

MODES = ["constant", "reflect", "replicate", "circular"]
ROW = torch.tensor([[1.0, 2, 3]])
# PyTorch refuses this width, so the result shows who padded.
wide = partial(imported_earlier, pad=(4, 0), mode="reflect")
WIDE = [[1, 2, 3, 2, 1, 2, 3]]


@pytest.fixture(autouse=True)
def _disable():
    yield
    disable()


def is_on():
    try:
        return wide(ROW).tolist() == WIDE
    except RuntimeError:
        return False


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (RuntimeError, TypeError, ValueError) as error:
        return type(error), str(error)


def before_and_after(function, *arguments):
    before = outcome(function, *arguments)
    with reroute():
        return before, outcome(function, *arguments)


def test_the_switch_is_idempotent_and_leaves_nothing():
    # Before PyTorch 2.9 that holds only without other threads, and pytest may have some.
    run_python("-c", f"import runpy; runpy.run_path({__file__!r})['check_the_switch']()")


def check_the_switch():
    def state():
        tables = [torch._C._dispatch_dump(f"aten::{name}") for name in ("pad", "constant_pad_nd")]
        return tables, set(vars(torch.utils.checkpoint._CheckpointFrame))

    disable()
    before = state()
    for _ in range(2):
        enable()
        enable()
        assert is_on()
        disable()
        assert not is_on()
        assert state() == before


def test_reroute_nests_and_outlasts_disable():
    context = reroute()
    with context:
        with context:
            enable()
            disable()
        assert is_on()
    assert not is_on()
    enable()
    with pytest.raises(KeyError), context:
        raise KeyError
    assert is_on()


def test_enable_is_for_all_threads_and_reroute_for_one():
    with ThreadPoolExecutor(1) as pool:
        with reroute():
            assert not pool.submit(is_on).result()
        enable()
        assert pool.submit(is_on).result()
        disable()
        assert not pool.submit(is_on).result()


def test_switching_while_other_threads_pad():
    done = threading.Event()

    def work():
        while not done.is_set():
            assert F.pad(ROW, (1, 0), "reflect").tolist() == [[2, 1, 2, 3]]
            assert F.pad(ROW, (1, 0)).tolist() == [[0, 1, 2, 3]]

    with ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(work) for _ in range(2)]
        for _ in range(30):
            with reroute():
                assert is_on()
        done.set()
        assert [each.result() for each in workers] == [None, None]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "context",
    [torch.enable_grad, torch.no_grad, torch.inference_mode, partial(torch.autocast, "cpu")],
    ids=["grad", "no_grad", "inference", "autocast"],
)
def test_values_strides_and_gradients_stay(mode, context):
    def run(tensor, *arguments):
        with context():
            result = F.pad(tensor, *arguments)
        if not result.requires_grad:
            return [result]
        grad = (torch.arange(result.numel()) % 3).view(result.shape).to(result.dtype)
        return [result, *torch.autograd.grad(result, tensor, grad)]

    rng = random.Random(0)
    for pairs, dtype, _ in itertools.product(
        (1, 2, 3), (torch.float32, torch.bfloat16, torch.int32, torch.complex64), range(2)
    ):
        shape = [rng.randint(4, 5) for _ in range(pairs + 2)]
        tensor = (torch.arange(torch.Size(shape).numel()) % 97).view(shape).to(dtype)
        tensor = tensor.movedim(-1, 1) if rng.random() < 0.5 else tensor
        tensor = tensor.conj().requires_grad_(dtype != torch.int32)
        widths = [rng.randint(-(mode == "constant"), 3) for _ in range(2 * pairs)]
        value = rng.choice([None, -0.0, 2.5, 7]) if mode == "constant" else None
        before, after = before_and_after(run, tensor, widths, mode, value)
        torch.testing.assert_close(after, before, rtol=0, atol=0)
        assert after[0].stride() == before[0].stride()


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(
    "function",
    [
        nn.ZeroPad1d(1),
        nn.ReflectionPad1d(1),
        nn.Conv1d(2, 1, 3, padding=1, padding_mode="circular"),
        nn.Conv1d(2, 1, 2, padding="same"),
        lambda x: torch.constant_pad_nd(x, (1, 1), 3),
        lambda x: torch.stft(x, 4, window=torch.ones(4), return_complex=True).real,
    ],
)
def test_each_way_to_pad_reaches_ndpad(function):
    def run():
        result = function(tensor)
        return result, torch.autograd.grad(result.sum(), tensor)

    tensor = torch.randn(2, 8, requires_grad=True)
    torch.testing.assert_close(*before_and_after(run))
    enable()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        function(tensor)
    assert "ndpad::pad" in [event.name for event in profile.events()]


def test_a_large_gradient_is_cropped_by_ndpad():
    enable()
    tensor = torch.zeros(1024, 1024, requires_grad=True)
    result, grad = F.pad(tensor, (1, 2)), torch.rand(1024, 1027)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        result.backward(grad)
    assert "ndpad::pad" in [event.name for event in profile.events()]
    assert torch.equal(tensor.grad, grad[:, 1:-2])


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_saved_and_higher_derivatives_are_right(mode):
    enable()
    tensor, saved = ROW.double().requires_grad_(), []
    function = partial(F.pad, pad=(5, 2), mode=mode)
    with torch.autograd.graph.saved_tensors_hooks(saved.append, id):
        function(tensor)
    assert saved == []
    assert torch.autograd.gradcheck(function, tensor, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, tensor)


@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("trains", [False, True])
@pytest.mark.parametrize(
    "arguments",
    [
        ((1,),),
        ((1,) * 6,),
        ((-4, 0),),
        ((-2, -2), "reflect"),
        ((1, 1), "mirror"),
        ((1, 1), "reflect", 2.0),
        ((1, 1), "constant", 1e300),
        ((1.0, 1),),
    ],
)
def test_a_malformed_call_gets_pytorchs_error(arguments, trains, context):
    tensor = ROW.clone().requires_grad_(trains)
    with context():
        before, after = before_and_after(F.pad, tensor, *arguments)
    assert isinstance(before, tuple)
    assert after == before


def test_cells_that_pytorch_leaves_unwritten_are_not_returned():
    enable()
    assert F.pad(ROW, (-2, 3), "circular").tolist() == [[3, 3, 3, 3]]
    with pytest.raises(RuntimeError):
        F.pad(ROW, (-3, 2), "circular")


class Tagged(torch.Tensor):
    pass


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("mode", ["constant", "reflect"])
@pytest.mark.parametrize(
    "make",
    [
        lambda x: x.to("meta"),
        lambda x: x.to_sparse(),
        lambda x: x.to_mkldnn(),
        lambda x: x.as_subclass(Tagged),
        lambda x: torch.nested.nested_tensor([x, x[:, :2]]),
        lambda x: torch.nested.nested_tensor([x, x.repeat(2, 1)], layout=torch.jagged),
        lambda x: torch.quantize_per_tensor(x, 0.5, 3, torch.quint8),
    ],
)
def test_other_tensors_behave_as_before(make, mode, context):
    with context():
        before, after = before_and_after(F.pad, make(ROW), (1, 2), mode)
    # The error for a missing kernel goes on to list all those that there are.
    assert repr(after)[:500] == repr(before)[:500]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("width", [1, 5])
def test_transforms(mode, width):
    def results(pad):
        def function(x):
            return pad(x, (width, 1), mode).sin()

        gradient = torch.func.grad(lambda x: function(x).sum())
        batch = torch.stack([ROW, 2 * ROW])
        return [
            torch.vmap(function)(batch),
            torch.vmap(gradient)(batch),
            torch.func.grad(lambda x: torch.vmap(function)(x).sum())(batch),
            torch.func.jvp(function, (ROW,), (ROW,)),
            torch.func.hessian(function)(ROW),
        ]

    expected = results(ndpad.torch.pad)
    enable()
    torch.testing.assert_close(results(F.pad), expected)


@contextlib.contextmanager
def enabled():
    enable()
    yield
    disable()


SWITCHES = [contextlib.nullcontext, reroute, enabled]


@pytest.mark.parametrize("use_reentrant", [False, True])
@pytest.mark.parametrize("backward", SWITCHES)
@pytest.mark.parametrize("forward", SWITCHES)
def test_a_checkpoint_pads_again_as_it_did(forward, backward, use_reentrant):
    def function(x, pad=F.pad):
        width = 1 if forward is contextlib.nullcontext else 5
        return pad(pad(x.exp(), (width, 1), "reflect").sin(), (1, 1), "replicate").cos()

    row = ROW.clone().requires_grad_()
    with forward():
        result = checkpoint(function, row, use_reentrant=use_reentrant)
    with backward():
        result.sum().backward()
    (expected,) = torch.autograd.grad(function(row, ndpad.torch.pad).sum(), row)
    torch.testing.assert_close(row.grad, expected)
    assert not is_on()


@pytest.mark.parametrize(
    "method", ["fork", *(pytest.param(x, marks=pytest.mark.slow) for x in ("spawn", "forkserver"))]
)
def test_workers_of_a_data_loader(method):
    enable()
    # By name, since a new process imports neither this file nor, of itself, ndpad.
    collate = partial(F.pad, pad=(4, 0), mode="reflect")
    options = {"num_workers": 1, "multiprocessing_context": method, "collate_fn": collate}
    assert [each.tolist() for each in DataLoader([ROW], None, **options)] == [WIDE]
