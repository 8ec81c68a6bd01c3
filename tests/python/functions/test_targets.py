"""``widths_for``, ``pad_to`` and ``unpad``."""

import dask.array as da
import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import arrays, assert_same, pairs
from torch.export import Dim

import ndpad
from ndpad._calls.goals import Goal, solve_symbols
from ndpad._calls.symbolic import Sizes

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def test_reported_cases():
    assert ndpad.pad_to([1, 2, 3], 6, align="center").tolist() == [0, 1, 2, 3, 0, 0]  # numpy#18707
    assert ndpad.pad_to(np.ones((3, 32, 254)), multiple=(32, 32)).shape[-1] == 256  # vision#4865
    assert ndpad.widths_for([224], same=7, stride=2) == ((2, 3),)  # pytorch#67551
    assert ndpad.widths_for([224], same=7) == ((3, 3),)


@pytest.mark.parametrize(
    ("goal", "widths"),
    [
        ({"target": (9,)}, [0, 0, 0, 0, 0, 2]),
        ({"target": (6, 9)}, [0, 0, 0, 1, 0, 2]),
        ({"target": np.array([4, -1, 9])}, [0, 1, 0, 0, 0, 2]),
        ({"target": torch.Size([6, 9]), "axis": (0, 1)}, [0, 3, 0, 4, 0, 0]),
        ({"target": [6, None]}, [0, 0, 0, 1, 0, 0]),
        ({"target": (4, 6, ...)}, [0, 1, 0, 1, 0, 0]),
        ({"target": {0: 5, -1: 8}, "align": {0: " End"}}, [2, 0, 0, 0, 0, 1]),
        ({"target": (8, 8), "align": ("center", "end")}, [0, 0, 1, 2, 1, 0]),
        ({"target": (8, 4), "align": "center", "crop": True}, [0, 0, 1, 2, -1, -2]),
        ({"multiple": np.int64(4), "axis": range(3)}, [0, 1, 0, 3, 0, 1]),
        ({"multiple": (2, None, 7), "align": "end"}, [1, 0, 0, 0, 0, 0]),
        ({"multiple": {}}, [0] * 6),
        ({"same": (3, 4)}, [0, 0, 1, 1, 1, 2]),
        ({"same": 3, "axis": (1, 2), "stride": (1, 4), "dilation": 2}, [0, 0, 2, 2, 1, 1]),
    ],
)
def test_forms(goal, widths):
    result = ndpad.widths_for((3, 5, 7), **goal)
    assert [width for pair in result for width in pair] == widths
    array = np.arange(105).reshape(3, 5, 7)
    goal = {"shape" if name == "target" else name: value for name, value in goal.items()}
    assert_same(ndpad.pad_to(array, **goal, mode="wrap"), ndpad.pad(array, result, "wrap"))


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({}, "exactly one goal"),
        ({"shape": 8, "multiple": 2}, "exactly one goal"),
        ({"shape": (4, 8)}, "smaller than shape .* on axis 0; set crop"),
        ({"shape": (8, 8, 8)}, "more axes"),
        ({"shape": 8.0}, "must hold integers"),
        ({"shape": "8"}, "must hold integers"),
        ({"shape": True}, "must hold integers"),
        ({"shape": (-2,)}, "at least -1"),
        ({"shape": 2**63}, "overflows"),
        ({"shape": {1: 8, -1: 9}}, "axis 1 twice"),
        ({"shape": {2: 8}}, "the array has 2 axes"),
        ({"shape": {1: 8}, "axis": 0}, "takes no axis"),
        ({"shape": (8, 8), "axis": 0}, "one for each of axis"),
        ({"shape": (8,), "align": "left"}, "'start', 'center' or 'end'"),
        ({"shape": (8,), "stride": 2}, "only with a kernel"),
        ({"multiple": (0,)}, "at least 1"),
        ({"multiple": 2, "crop": True}, "crop goes only with"),
        ({"same": 3}, "could mean the last axis or several"),
        ({"same": (3, 3), "align": "end"}, "always centred"),
        ({"shape": (8,), "mode": "mirror"}, "unknown mode"),
        ({"shape": 8, "interior": 1}, "no interior"),
        ({"shape": (8,), "constant_values": 0.5}, "cannot hold"),
    ],
)
def test_refusals(goal, words):
    for array in np.zeros((5, 7), int), torch.zeros(5, 7, dtype=int):
        with pytest.raises((TypeError, ValueError), match=f"^pad_to: .*{words}"):
            ndpad.pad_to(array, **goal)


def test_errors_name_the_function():
    with pytest.raises(ValueError, match=r"^widths_for: target \(2,\) is smaller"):
        ndpad.widths_for(3, 2)
    for goal in {}, {"multiple": 0}, {"target": 4, "align": "left"}:
        with pytest.raises(ValueError, match=r"^solve: "):
            ndpad.solve((3,), **goal)
    for arguments in ((1, -1), None), (3, None), ("1", None), (0, 1), (0, -1):
        with pytest.raises((TypeError, ValueError), match=r"^unpad: "):
            ndpad.unpad(np.zeros(4), arguments[0], interior=arguments[1])


def test_pads_options():
    out = np.zeros((2, 3), int)
    assert ndpad.pad_to([[1], [2]], 3, fill=(7, 8), channel_axis=0, out=out) is out
    assert out.tolist() == [[1, 7, 7], [2, 8, 8]]
    assert ndpad.pad_to(out, (4, 4), order="F").flags.f_contiguous


@given(st.integers(1, 40), st.integers(1, 6), st.integers(1, 5), st.integers(1, 3))
def test_same_suits_a_convolution(size, kernel, stride, dilation):
    padded = ndpad.pad_to(torch.ones(1, size), same=[kernel], stride=stride, dilation=dilation)
    result = torch.conv1d(padded, torch.ones(1, 1, kernel), stride=stride, dilation=dilation)
    assert result.shape == (1, -(-size // stride))


@given(
    st.integers(0, 40),
    st.sampled_from(["target", "multiple", "same"]),
    st.tuples(st.integers(1, 40), st.integers(1, 9), st.integers(1, 3)),
    st.sampled_from(["start", "center", "end"]),
    st.booleans(),
)
def test_arithmetic_on_symbols_is_the_cores(size, kind, numbers, align, crop):
    value, stride, dilation = numbers if kind == "same" else (numbers[0], 1, 1)
    align, crop = "center" if kind == "same" else align, crop and kind == "target"
    goal = Goal([size], kind, [value], [stride], [dilation], [align], crop)
    if kind == "target" and size > value and not crop:
        with pytest.raises(ValueError, match="smaller"):
            solve_symbols(Sizes(), goal)
    else:
        options = {kind: value, "stride": stride, "dilation": dilation, "crop": crop}
        expected = ndpad.widths_for([size], align=align, **options)
        assert solve_symbols(Sizes(), goal) == expected


@given(arrays(sizes=(1, 2, 5)), st.data())
def test_unpad_undoes_pad(array, data):  # porespy#383
    widths = data.draw(pairs(array.ndim, 0, 4))
    interior = data.draw(st.none() | st.tuples(*[st.integers(0, 2)] * array.ndim))
    padded = ndpad.pad(array, widths, interior=interior)
    body = ndpad.unpad(padded, widths, interior=interior)
    assert_same(body, array)
    assert np.shares_memory(body, padded)


@pytest.mark.parametrize("make", [np.ma.array, torch.tensor, jnp.array, mx.array, da.from_array])
def test_unpad_keeps_the_kind(make):
    array = make(np.arange(6).reshape(2, 3))
    body = ndpad.unpad(array, {1: (1, 0)})
    assert type(body) is type(array)
    assert np.asarray(body).tolist() == [[1, 2], [4, 5]]


@pytest.mark.parametrize("make", [np.ma.array, torch.tensor, jnp.array, mx.array])
def test_pad_to_keeps_the_kind(make):
    array = make([[1, 2], [4, 5]])
    padded = ndpad.pad_to(array, (3,), mode="edge")
    assert type(padded) is type(array)
    assert np.asarray(padded).tolist() == [[1, 2, 2], [4, 5, 5]]


def test_unpad_of_no_axes_or_no_cells():
    array = np.array(5)
    assert ndpad.unpad(array, 1).base is array
    assert ndpad.unpad([1, 2], 1).shape == ndpad.unpad([1, 2], (0, 2)).shape == (0,)


def round_trip(x, other):
    """As a model would use them, with every kind of goal."""
    padded = ndpad.pad_to(x, multiple=(32, 32), align="center", mode="reflect")
    widths = ndpad.widths_for(x.shape, multiple=(32, 32), align="center")
    return (
        padded,
        ndpad.unpad(padded * 2, widths),
        ndpad.pad_to(x, same=(3, 1), stride=2, mode="edge"),
        ndpad.pad_to(x, other.shape[-2:], align="center", crop=True),
        ndpad.pad_to(x, (100,), constant_values=1.5),
    )


def inputs(grad=False):
    shapes = [((20, 41), (25, 30)), ((32, 7), (9, 12)), ((70, 64), (70, 65))]
    return [[torch.randn(2, *each, requires_grad=grad) for each in pair] for pair in shapes]


@pytest.mark.parametrize("backend", ["eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_compile_with_dynamic_sizes(backend):
    torch.compiler.reset()
    compiled = torch.compile(round_trip, backend=backend, fullgraph=True, dynamic=True)
    for x, other in inputs(grad=True):
        results = compiled(x, other), round_trip(x, other)
        torch.testing.assert_close(*results)
        losses = [sum(each.sin().sum() for each in result) for result in results]
        torch.testing.assert_close(*(torch.autograd.grad(loss, x) for loss in losses))


@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_export_with_dynamic_sizes(strict):  # pytorch#123855
    class Model(torch.nn.Module):
        def forward(self, x, other):
            return round_trip(x, other)

    sizes = [{1: Dim(name + "h", min=2), 2: Dim(name + "w", min=2, max=100)} for name in "xy"]
    program = torch.export.export(Model(), tuple(inputs()[0]), dynamic_shapes=sizes, strict=strict)
    for pair in inputs():
        torch.testing.assert_close(program.module()(*pair), round_trip(*pair))


def test_fx_records_the_calls():
    def there_and_back(x):
        return ndpad.unpad(ndpad.pad_to(x, multiple=4, mode="wrap"), (1, 0))

    assert torch.fx.symbolic_trace(there_and_back)(torch.arange(3)).tolist() == [1, 2, 0]


def test_jax_jit_and_grad():
    x, other = (each.numpy() for each in inputs()[0])
    for actual, expected in zip(jax.jit(round_trip)(x, other), round_trip(x, other), strict=True):
        assert_same(np.asarray(actual), expected)
    grad = jax.grad(lambda x: ndpad.unpad(ndpad.pad_to(x, 5, mode="wrap"), (1, 0)).sum())
    assert grad(jnp.ones(3)).tolist() == [1, 2, 1]


def test_jax_symbolic_sizes():
    def there_and_back(x):
        widths = ndpad.widths_for(x.shape, multiple=4, align="center")
        return ndpad.unpad(ndpad.pad(x, widths), widths), ndpad.pad_to(x, multiple=4, mode="edge")

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), jnp.int32)
    exported = jax.export.export(jax.jit(there_and_back))(spec)
    results = exported.call(jnp.arange(5, dtype=jnp.int32))
    assert [each.tolist() for each in results] == [[0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 4, 4, 4]]


def test_unpad_leaves_the_channels_as_pad_did():
    image = torch.arange(24.0).reshape(2, 4, 3)
    framed = ndpad.pad(image, 1, interior=1, fill=(7, 8, 9), channel_axis=-1)

    def undo(framed):
        return ndpad.unpad(framed, 1, interior=1, channel_axis=-1)

    assert_same(undo(framed.numpy()), image.numpy())
    assert torch.equal(torch.compile(undo, backend="aot_eager", fullgraph=True)(framed), image)
