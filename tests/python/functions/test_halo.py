"""``fill_halo`` on NumPy's arrays and PyTorch's, against ``pad`` of the body."""

import re

import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import COPYING, MODES, ROOT, arrays, assert_same, pairs, run_python, scattered

import ndpad

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def with_stale_border(body, widths):
    return np.pad(body, widths, constant_values=np.array(77).astype(body.dtype))


def modes_for(rank, names):
    name = st.sampled_from(names)
    return st.fixed_dictionaries({axis: st.tuples(name, name) for axis in range(rank)})


@given(arrays(), st.sampled_from(MODES), st.data())
def test_equals_pad_of_the_body(body, mode, data):
    widths = data.draw(pairs(body.ndim, 0, 11))
    array = scattered(np.random.default_rng(body.size), with_stale_border(body, widths))
    # The last bit of a float mean depends on the result's layout.
    expected = scattered(np.random.default_rng(body.size), array)
    ndpad.pad(body, widths, mode, out=expected)
    assert ndpad.fill_halo(array, widths, mode) is array
    assert_same(array, expected)
    if mode in COPYING:
        assert_same(array, np.pad(body, widths, mode))


def by_axis(array, widths, modes):
    """Each side in turn, with NumPy's pad."""
    array = array.copy()
    body = [
        slice(before, size - after)
        for size, (before, after) in zip(array.shape, widths, strict=True)
    ]
    for axis, (before, after) in enumerate(widths):
        whole = (slice(None),) * axis
        lines = array[(*whole, slice(None), *body[axis + 1 :])]
        borders = slice(before), slice(array.shape[axis] - after, None)
        for mode, border in zip(modes[axis], borders, strict=True):
            if mode != "empty":
                only = [pair if each == axis else (0, 0) for each, pair in enumerate(widths)]
                padded = np.pad(lines[(*whole, body[axis])], only, mode)
                lines[(*whole, border)] = padded[(*whole, border)]
    return array


KINDS = {
    "plain": np.copy,
    "objects": lambda array: array.astype(object),
    "byte-swapped": lambda array: array.astype(">f8"),
    "masked": lambda array: np.ma.array(array.copy(), mask=False),
    "tensor": torch.tensor,
    "tensor with grad": lambda array: torch.tensor(array, requires_grad=True).clone(),
}


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.sampled_from(list(KINDS)), st.data())
def test_empty_sides_stay_and_later_axes_extend_them(shape, kind, data):
    widths = data.draw(pairs(len(shape), 0, 5))
    modes = data.draw(modes_for(len(shape), [*COPYING, "maximum", "empty", "empty", "empty"]))
    old = np.random.default_rng(0).normal(size=np.pad(np.zeros(shape), widths).shape)
    assert (
        ndpad.fill_halo(KINDS[kind](old), widths, modes).tolist()
        == by_axis(old, widths, modes).tolist()
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("widths", "mode", "options"),
    [
        (2, "antisymmetric", {}),
        ((1, 9), "antisymmetric", {}),
        ({1: 2, 2: (1, 7)}, "pole", {"lon_axis": -1}),
        ({1: 9, 2: 1}, "pole_reflect", {"lon_axis": 1}),
        (1, {0: "edge", 1: ("pole", "constant"), 2: "wrap"}, {"lon_axis": 2}),
        (2, "constant", {"fill": (7, 8, 9), "channel_axis": 0}),
        (1, "constant", {"constant_values": {0: (1, 2), 2: 3}}),
        (3, "reflect", {"reflect_type": "odd"}),
        (2, "linear_ramp", {"end_values": 4}),
        (2, "median", {"stat_length": 2}),
    ],
)
def test_modes_and_options(kind, widths, mode, options):
    body = np.arange(72.0).reshape(3, 4, 6) ** 2
    array = KINDS[kind](
        ndpad.pad(body, {1: 2, 2: 2} if "fill" in options else widths, constant_values=-1)
    )
    expected = ndpad.pad(KINDS[kind](body), widths, mode, **options)
    assert ndpad.fill_halo(array, widths, mode, **options).tolist() == expected.tolist()


def test_repeated_calls_tell_their_arguments_apart():
    for make in np.array, torch.tensor:
        for _ in range(2):
            for value in 1.0, 0.0, -0.0:
                array = ndpad.fill_halo(make([5.0, 6.0, 7.0]), 1, constant_values=value)
                assert str(array.tolist()) == str([value, 6.0, value])
            assert ndpad.fill_halo(make([5, 6, 7]), 1, constant_values=1.0).tolist() == [1, 6, 1]


def test_a_function_as_the_mode():
    def ends(line, widths, axis, options):
        line[: widths[0]] = options["value"]

    assert ndpad.fill_halo(np.arange(4), (2, 0), ends, value=9).tolist() == [9, 9, 2, 3]


def test_text_dates_and_records():
    for dtype in "U2", "T", "M8[D]":
        array = np.array([9, 1, 2, 9]).astype(dtype)
        assert_same(ndpad.fill_halo(array.copy(), 1, "wrap"), np.pad(array[1:-1], 1, "wrap"))
    records = np.array([(1, 2, 3), (4, 5, 6)], "i1,i1,i1")
    ndpad.fill_halo(records[["f0", "f2"]], (1, 0), "edge")
    assert records.tolist() == [(4, 2, 6), (4, 5, 6)]


@pytest.mark.parametrize("mode", ["wrap", "constant", "mean"])
def test_masked_arrays(mode):
    array = np.ma.array([9, 1, 2, 4, 9], mask=[1, 1, 0, 0, 1], hard_mask=True)
    expected = ndpad.pad(array[1:-1], 1, mode).tolist()
    assert ndpad.fill_halo(array, 1, mode).tolist() == expected
    array = np.ma.array([9, 1, 9])
    assert ndpad.fill_halo(array, 1, constant_values=np.ma.masked).tolist() == [None, 1, None]


def test_a_file(tmp_path):
    np.save(tmp_path / "grid.npy", np.arange(5))
    ndpad.fill_halo(np.load(tmp_path / "grid.npy", "r+"), 1, "wrap").flush()
    assert np.load(tmp_path / "grid.npy").tolist() == [3, 1, 2, 3, 1]
    with pytest.raises(ValueError, match="fill_halo: the array is read-only"):
        ndpad.fill_halo(np.load(tmp_path / "grid.npy", "r"), 1, "wrap")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"pad_width": (1, -1)}, r"widths \(1, -1\) on axis 0 must be at least 0"),
        ({"pad_width": 3}, "axis 0 has size 4, which widths"),
        ({"pad_width": {0: 1, 1: 3}, "mode": "wrap"}, "cannot extend axis 1"),
        ({"pad_width": 1.5}, "pad_width must hold integers"),
        ({"mode": "mirror"}, "unknown mode"),
        ({"interior": 1}, "interior"),
        ({"out": None}, "takes no out"),
        ({"mode": {0: "pole", 1: "empty"}, "lon_axis": 1}, "a pole needs all longitudes"),
    ],
)
def test_refusals_write_nothing(kind, arguments, words):
    old = np.arange(24.0).reshape(4, 6)
    array = KINDS[kind](old)
    with pytest.raises((ValueError, TypeError), match=f"^fill_halo: {words}"):
        ndpad.fill_halo(array, **{"pad_width": 1, **arguments})
    assert array.tolist() == old.tolist()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: [1, 2, 3], "cannot write to a list"),
        (lambda: jnp.zeros(3), "JAX and MLX are values"),
        (lambda: mx.zeros(3), "JAX and MLX are values"),
        (lambda: np.ndarray(3, "f", bytearray(4), strides=(0,)), "may overlap itself"),
        (lambda: torch.zeros(1).expand(3), "may overlap itself"),
        (lambda: torch.zeros(3, requires_grad=True), "leaf that requires grad"),
        (lambda: torch.zeros(3).to_sparse(), "must be dense"),
        (torch.inference_mode()(lambda: torch.zeros(3)), "inference mode"),
    ],
)
def test_arrays_that_cannot_be_written(make, words):
    with pytest.raises((ValueError, TypeError), match=f"^fill_halo: .*{words}"):
        ndpad.fill_halo(make(), 1)


def test_autograd_notices_the_change():
    for _ in range(2):  # The second call is remembered.
        weight, grid = torch.ones(4, requires_grad=True), torch.arange(4.0)
        loss = (weight * grid).sum()
        ndpad.fill_halo(grid, 1, "wrap")
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def step(x, mode):
    grid = x * 2
    ndpad.fill_halo(grid[1:], {0: 1, 1: (2, 1)}, mode)
    return grid.sin()


@pytest.mark.parametrize("mode", ["wrap", "maximum", {0: "empty", 1: "reflect"}])
def test_derivatives_and_vmap(mode):
    x = torch.randn(5, 6, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda x: step(x, mode), x, check_forward_ad=True, fast_mode=True
    )
    batch = torch.randn(2, 5, 6)
    assert torch.vmap(lambda x: step(x, mode))(batch)[1].equal(step(batch[1], mode))


def test_conjugate_and_meta_tensors():
    tensor = torch.tensor([0, 1j, 0]).conj()
    assert ndpad.fill_halo(tensor, 1, constant_values=2j).tolist() == [2j, -1j, 2j]
    assert ndpad.fill_halo(torch.empty(3, device="meta"), 1).is_meta


@pytest.mark.parametrize(
    ("backend", "grad"),
    [
        ("aot_eager", False),
        pytest.param("aot_eager", True, marks=pytest.mark.slow),
        pytest.param("inductor", False, marks=pytest.mark.slow),
        pytest.param("inductor", True, marks=pytest.mark.slow),
    ],
)
def test_compile(backend, grad):
    def both(x, given):
        ndpad.fill_halo(given, 1, constant_values=2.5)
        return step(x, "wrap")

    torch.compiler.reset()
    compiled = torch.compile(both, backend=backend, fullgraph=True, dynamic=True)
    for count, shape in enumerate([(6, 7), (9, 12)]):
        x, given = torch.randn(shape, requires_grad=grad), torch.zeros(shape[1])
        with torch.compiler.set_stance("fail_on_recompile" if count else "default"):
            results = compiled(x, given), step(x, "wrap")
        torch.testing.assert_close(*results)
        assert given.tolist() == [2.5, *[0] * (shape[1] - 2), 2.5]
        if grad:
            torch.testing.assert_close(*(torch.autograd.grad(each.sum(), x) for each in results))


def test_export_and_fx():
    class Step(torch.nn.Module):
        def forward(self, x):
            return step(x, "reflect")

    sizes = [dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)]
    program = torch.export.export(Step(), (torch.randn(6, 7),), dynamic_shapes=sizes)
    x = torch.randn(9, 12, requires_grad=True)
    for module in program.module(), torch.fx.symbolic_trace(Step()):
        assert module(x.detach()).equal(Step()(x))
        torch.testing.assert_close(
            *(torch.autograd.grad(each(x).sum(), x) for each in (module, Step()))
        )


def test_the_heat_example_matches_the_exact_solution():
    errors = re.findall(r"error (\S+)", run_python(ROOT / "examples/heat.py"))
    assert len(errors) == 4
    for coarse, fine in np.array(errors, float).reshape(2, 2):
        assert fine < 2e-4
        assert 3.8 < coarse / fine < 4.2  # A wrong ghost cell would spoil the second order.


@pytest.mark.parametrize("along", ["antisymmetric", "mean", "linear_ramp"])
def test_a_constant_between_computed_longitudes_and_a_pole_fills_its_corners(along):
    array = np.arange(6.0 * 5 * 4).reshape(6, 5, 4)
    call = {"mode": {0: along, 1: "constant", 2: "pole"}, "lon_axis": 0, "constant_values": -7}
    expected = ndpad.pad(ndpad.unpad(array, 1), 1, **call)
    assert_same(ndpad.fill_halo(array, 1, **call), expected)
