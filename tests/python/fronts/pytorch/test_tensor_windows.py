"""windows, add_windows and shift on tensors: derivatives, transforms, compilers and errors."""

import io
import itertools
from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.export import Dim
from torch.testing import assert_close

import ndpad

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

STARTS = torch.tensor([[[-2, 1], [1, 2]], [[2, -1], [0, 0]]])
WHERE = {"mode": {2: ("constant", "wrap"), 1: "reflect"}, "axes": (2, 1), "batch_axis": 0}


def numbers(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))


def cut(array, starts=STARTS):
    return ndpad.windows(array, starts, (3, 2), constant_values=7, **WHERE)


def add(target, values, weights, starts=STARTS):
    return ndpad.add_windows(target.clone(), values, starts, weights=weights, **WHERE)


def addends(dtype=torch.float64):
    return numbers(2, 3, 3, dtype=dtype), numbers(2, 2, 2, 3, dtype=dtype), numbers(3, 2)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_derivatives_of_both_orders_in_both_modes(dtype):
    operands = [each.requires_grad_() for each in addends(dtype)]
    for function, inputs in ((cut, operands[:1]), (add, operands)):
        assert gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
        assert gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("varies", [(1, 0, 0), (1, 1, 0), (1, 0, 1), (1, 1, 1)])
def test_nested_transforms_agree_with_autograd(varies):
    operands = addends()

    def loss(scales):
        rows = zip(operands, scales, varies, strict=True)
        return cut(add(*(x * scale if does else x for x, scale, does in rows)).sin()).square().sum()

    expected = torch.autograd.functional.hessian(loss, numbers(3))
    for outer, inner in itertools.product((torch.func.jacfwd, torch.func.jacrev), repeat=2):
        assert_close(outer(inner(loss))(numbers(3)), expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_gradients_add_in_float32(dtype):
    array = torch.ones(2, dtype=dtype, requires_grad=True)
    values = ndpad.windows(array, np.zeros((4096, 1), int), 2)
    weights = torch.ones(2, requires_grad=True)
    sums = ndpad.add_windows(torch.zeros(2), values, [[0]] * 4096, weights=weights)
    sums.sum().backward()
    assert sums.tolist() == array.grad.tolist() == weights.grad.tolist() == [4096, 4096]


def test_a_sum_is_in_place_by_pytorchs_rules():
    values = torch.ones(2, requires_grad=True)
    for view in (lambda x: x, lambda x: x[1:]):
        whole = torch.zeros(4)
        target = view(whole)
        assert ndpad.add_windows(target, values, [-1], "edge") is target
        assert torch.autograd.grad(whole.square().sum(), values)[0].tolist() == [4, 4]

    saved = values.exp()
    with torch.no_grad():
        ndpad.add_windows(saved, [1, 1], [0])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        saved.sum().backward()

    with torch.inference_mode():
        frozen = torch.ones(2)
    rows = (values * torch.ones(2, 2)).unbind()
    for target, message in ((values, "leaf"), (frozen, "inference"), (rows[0], "multiple views")):
        with pytest.raises((ValueError, RuntimeError), match=message):
            ndpad.add_windows(target, torch.ones(2), [0])
        assert target.tolist() == [1, 1]


def test_starts_that_change_later_do_not_change_the_gradient():
    array, starts = torch.zeros(3, requires_grad=True), np.array([0])
    window = ndpad.windows(array, starts, 1)
    starts += 1
    assert torch.autograd.grad(window.sum(), array)[0].tolist() == [1, 0, 0]


def test_out_the_mask_and_the_memory_order():
    batch = numbers(2, 4, 5, 3).permute(0, 3, 1, 2)
    starts = STARTS[:, 0]
    call = partial(ndpad.windows, size=3, mode="edge", batch_axis=0, return_mask=True)
    expected = call(batch.numpy(), starts.numpy())
    for array in (batch, batch.detach().requires_grad_()):
        out = torch.zeros(2, 3, 3, 3, dtype=batch.dtype)
        result, mask = call(array, starts, out=out)
        assert (result is out, out.requires_grad, out._version) == (True, array.requires_grad, 1)
        assert (result.tolist(), mask.tolist()) == tuple(each.tolist() for each in expected)
    result = call(array, starts)[0]
    (grad,) = torch.autograd.grad(result, array, result)
    on_meta = call(batch.to("meta"), starts)[0]
    for each in (result, grad, on_meta):
        assert each.is_contiguous(memory_format=torch.channels_last)


def test_conjugates_and_types_that_are_only_copied():
    array = numbers(2, 3, 3, dtype=torch.complex64).conj()
    assert_close(cut(array), cut(array.resolve_conj()))
    expected = add(array, cut(array), None)
    assert_close(ndpad.add_windows(array, cut(array), STARTS, **WHERE), expected)
    small = torch.ones(2).to(torch.float8_e4m3fn)
    assert ndpad.windows(small, [-1], 2, constant_values=2).float().tolist() == [2, 1]


def test_shifts_of_any_integer_type():
    row = torch.tensor([1, 2, 3])
    for shifts in (1, [1], torch.tensor(1), torch.tensor([1], dtype=torch.uint8)):
        assert ndpad.shift(row, shifts).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match=r"shift: .*overflows"):
        ndpad.shift(row, torch.from_numpy(np.array([2**64 - 1], "u8")))


class Model(torch.nn.Module):
    def forward(self, x, starts, weights):
        patches, mask = ndpad.windows(
            x.sin(), starts, (x.shape[2] - 1, 2), "reflect", batch_axis=0, return_mask=True
        )
        patches = patches * mask.unsqueeze(2)
        sums = ndpad.add_windows(x.cos(), patches, starts, batch_axis=0, weights=weights)
        return ndpad.shift(sums, starts[:, 0], batch_axis=0, fill=[1, 2, 3], channel_axis=1)


def inputs(items, count, height, width):
    rng = np.random.default_rng(items)
    starts = torch.from_numpy(rng.integers(-5, 6, (items, count, 2)))
    x, weights = numbers(items, 3, height, width), numbers(height - 1, 2)
    return x.float().requires_grad_(), starts, weights.float().requires_grad_()


def assert_same_training(program, batches):
    for x, starts, weights in batches:
        results = [each(x, starts, weights) for each in (program, Model())]
        assert_close(*results)
        assert_close(*(torch.autograd.grad(each.square().sum(), (x, weights)) for each in results))


BATCHES = [inputs(4, 5, 7, 8), inputs(6, 7, 9, 5)]


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_one_compilation_serves_all_shapes_and_starts(backend):
    torch.compiler.reset()
    compiled = torch.compile(Model(), backend=backend, fullgraph=True, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        assert_same_training(compiled, BATCHES)


@pytest.mark.parametrize(
    ("convert", "most"), [(torch.tensor, 1), (np.array, 1), (lambda rows: rows, 2)]
)
def test_new_starts_compile_nothing(convert, most):
    """PyTorch takes the numbers in a list for constants until they change."""
    graphs = []

    def step(target, starts):
        ndpad.add_windows(target, ndpad.windows(target, starts, 2, "wrap"), starts)

    def backend(graph, examples):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, examples)

    torch.compiler.reset()
    compiled = torch.compile(step, backend=backend, fullgraph=True)
    actual, expected = torch.arange(9.0), torch.arange(9.0)
    for start in range(2, 7):
        compiled(actual, convert([[start], [-start]]))
        step(expected, [[start], [-start]])
    assert_close(actual, expected)
    assert len(graphs) <= most


@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_exported_program_is_stored_and_trains(strict):
    sizes = [dict.fromkeys(axes, Dim.DYNAMIC) for axes in ((0, 2, 3), (0, 1), (0,))]
    program = torch.export.export(Model(), BATCHES[0], dynamic_shapes=sizes, strict=strict)
    assert "ndpad.windows" in str(program.graph)
    torch.export.save(program, file := io.BytesIO())
    assert_same_training(torch.export.load(file).module(), BATCHES)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_traces():
    assert_same_training(torch.fx.symbolic_trace(Model()), BATCHES)
    assert_same_training(torch.jit._trace.trace(Model(), BATCHES[0]), BATCHES)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("dynamo", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_onnx(dynamo):
    names, file = ["x", "starts", "weights"], io.BytesIO()
    axes = dict(zip(names, ((0, 2, 3), (0, 1), (0,)), strict=True))
    export = partial(
        torch.onnx.export, Model().eval(), BATCHES[0], input_names=names, dynamo=dynamo
    )
    if dynamo:
        sizes = {name: dict.fromkeys(each, Dim.DYNAMIC) for name, each in axes.items()}
        file.write(export(dynamic_shapes=sizes).model_proto.SerializeToString())
    else:
        export(file, dynamic_axes={x: {i: f"{x}{i}" for i in each} for x, each in axes.items()})
    session = onnxruntime.InferenceSession(file.getvalue())
    for batch in BATCHES:
        feed = {name: each.detach().numpy() for name, each in zip(names, batch, strict=True)}
        assert_close(torch.from_numpy(session.run(None, feed)[0]), Model()(*batch))


def test_compiled_autograd_after_an_eager_pass():
    def gradients(mode):
        x, weights = numbers(5).requires_grad_(), numbers(3).requires_grad_()
        values = ndpad.windows(x, [[-2], [4]], 3, mode)
        ndpad.add_windows(
            x * 2, values, [[-1], [3]], mode, weights=weights
        ).square().sum().backward()
        return x.grad, weights.grad

    modes = ("reflect", "wrap")
    expected = list(map(gradients, modes))
    torch.compiler.reset()
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="eager", fullgraph=True)):
        assert_close(list(map(gradients, modes)), expected)


def test_the_operators_pass_pytorchs_checks():
    target, values, weights = (each.requires_grad_() for each in addends())
    where = ([3, 2], [], [2, 1], 0, "empty empty reflect reflect constant wrap")
    tests = ("test_schema", "test_autograd_registration", "test_faketensor")
    check = partial(torch.library.opcheck, test_utils=tests)
    check(torch.ops.ndpad.windows, (target.transpose(1, 2), STARTS, *where))
    check(torch.ops.ndpad.add_windows, (target, values, STARTS, weights, *where))
    check(torch.ops.ndpad.add_windows_, (target.detach(), values.detach(), STARTS, None, *where))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"starts": torch.ones(1, 2)}, TypeError, "starts must hold integers, not float32"),
        ({"starts": torch.tensor([[0, 2**62 + 1]])}, ValueError, "the start .* overflows"),
        ({"values": torch.ones(1, 2, 2, device="meta")}, ValueError, "values is on meta"),
        ({"values": torch.ones(1, 2, 2).to_sparse()}, TypeError, "the tensor must be dense"),
    ],
)
@pytest.mark.parametrize("needs_grad", [False, True])
def test_mistakes_with_tensors(changes, error, message, needs_grad):
    target = torch.ones(3, 4, requires_grad=needs_grad).clone()
    node = target.grad_fn
    with pytest.raises(error, match=f"^add_windows: {message}"):
        ndpad.add_windows(target, **{"values": torch.ones(1, 2, 2), "starts": [[0, 1]], **changes})
    assert (target == 1).all()
    assert target.grad_fn is node
