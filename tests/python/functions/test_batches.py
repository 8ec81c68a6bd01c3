"""``ndpad.stack``, ``ndpad.concatenate`` and ``pad_sequence``, against doing it by hand."""

import gc
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    COPYING,
    MODES,
    NUMBERS,
    ROOT,
    assert_same,
    pairs,
    random_array,
    run_python,
    scattered,
)
from torch.nn.utils.rnn import pad_sequence

import ndpad
import ndpad.torch
from ndpad._calls.symbolic import Sizes
from ndpad._joins.stacking import Stacking, stacked_widths

ALIGNS = ["start", "center", "end"]
FEWER = settings(max_examples=settings().max_examples // 2)


def padded(array, widths, mode="constant", **options):
    grown = np.pad(array, np.maximum(widths, 0), mode, **options)
    cuts = zip(np.minimum(widths, 0), grown.shape, strict=True)
    return grown[tuple(slice(-before, size + after) for (before, after), size in cuts)]


def widths_to(shape, slot, aligns):
    changes = [size - own for own, size in zip(shape, slot, strict=True)]
    leads = [int(each * ALIGNS.index(at) / 2) for each, at in zip(changes, aligns, strict=True)]
    return [(lead, change - lead) for lead, change in zip(leads, changes, strict=True)]


def ragged(*shapes, **settings):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator, **settings) for shape in shapes]


@st.composite
def stacks(draw):
    rank = draw(st.integers(1, 3))

    def each_axis(values):
        return st.lists(values, min_size=rank, max_size=rank)

    shapes = draw(st.lists(each_axis(st.sampled_from([1, 2, 3, 5, 18])), min_size=1, max_size=4))
    shape = draw(each_axis(st.sampled_from([-1, -1, 0, 6, 24])))
    multiple = draw(each_axis(st.sampled_from([1, 1, 2, 3])))
    longest = np.max(shapes, axis=0)
    slot = np.where(np.equal(shape, -1), -(-longest // multiple) * multiple, shape).tolist()
    align = draw(each_axis(st.sampled_from(ALIGNS)))
    how = {"axis": draw(st.integers(0, rank)), "shape": shape, "multiple": multiple, "align": align}
    return shapes, how | {"crop": True}, [widths_to(each, slot, align) for each in shapes]


@given(stacks(), st.sampled_from(NUMBERS), st.sampled_from([*COPYING, "maximum"]), st.booleans())
@FEWER
def test_stack_equals_padding_each(case, dtype, mode, in_python):
    shapes, how, widths = case
    rng = np.random.default_rng(0)
    items = [scattered(rng, random_array(rng, shape, dtype)) for shape in shapes]
    expected = [padded(item, own, mode) for item, own in zip(items, widths, strict=True)]
    masks = [padded(np.ones(x, bool), own) for x, own in zip(shapes, widths, strict=True)]
    given_items = [np.ma.MaskedArray(item) for item in items] if in_python else items
    batch, lengths, mask = ndpad.stack(
        given_items, mode=mode, return_lengths=True, return_mask=True, **how
    )
    assert_same(np.asarray(batch), np.stack(expected, how["axis"]))
    assert_same(mask, np.stack(masks, how["axis"]))
    kept = np.minimum(shapes, expected[0].shape)
    assert_same(lengths, kept[:, 0] if len(shapes[0]) == 1 else kept)


@given(stacks())
@FEWER
def test_widths_for_symbols_equal_the_cores(case):
    shapes, how, widths = case
    # NumPy's integers are not plain ints, so they take the way of symbols.
    sizes = [list(map(np.int64, shape)) for shape in shapes]
    parts = {"mode": None, "options": {}, "return_lengths": 0, "return_mask": 0, "along": None}
    stacking = Stacking(**how, **parts)
    _, found = stacked_widths(Sizes(), sizes, stacking, None)
    assert np.array_equal(found, widths)


@given(st.data(), st.sampled_from(MODES), st.lists(st.integers(0, 5), min_size=1, max_size=4))
@FEWER
def test_concatenate_equals_padding_the_joined_array(data, mode, lengths):
    rng = np.random.default_rng(0)
    shape = data.draw(st.lists(st.integers(4, 7), min_size=1, max_size=3))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    items = []
    for shape[axis] in [*lengths, 4]:
        items.append(scattered(rng, random_array(rng, shape, "int16")))
    widths = data.draw(pairs(len(shape), -2, data.draw(st.sampled_from([3, 50]))))
    expected = padded(np.concatenate(items, axis), widths, mode)
    assert_same(ndpad.concatenate(items, axis, widths, mode), expected)


EXTRAS = [
    {"fill": (7, 8), "channel_axis": 1},
    {"interior": {0: 2}, "constant_values": 5},
    {"mode": "antisymmetric"},
    {"mode": "pole", "lon_axis": 2},
    {"mode": {0: "pole_reflect", 2: "constant"}, "lon_axis": 2, "fill": (7, 8), "channel_axis": 1},
    {"mode": "reflect", "reflect_type": "odd"},
    {"mode": "linear_ramp", "end_values": 3},
]


@pytest.mark.parametrize("options", EXTRAS, ids=str)
def test_every_option_of_pad(options):
    items = ragged((3, 2, 4), (2, 2, 4), dtype=torch.float64, requires_grad=True)
    spread = [ndpad.pad(each, 0, interior=options.get("interior")).shape[0] for each in items]
    padded_each = [
        ndpad.pad(each, {0: (9 - size, 0), 2: (2, 0)}, **options)
        for each, size in zip(items, spread, strict=True)
    ]
    cases = [
        (ndpad.stack(items, shape=(9, 2, 6), align="end", **options), torch.stack(padded_each))
    ]
    for axis, own in [(0, items), (1, items[0].split(1, 1)), (2, items[0].split(3, 2))]:
        widths = {0: (2, 1), 2: (1, -1)}
        expected = ndpad.pad(torch.cat(own, axis), widths, **options)
        cases.append((ndpad.concatenate(own, axis, widths, **options), expected))
    for found, expected in cases:
        assert torch.equal(found, expected)
        grads = (torch.autograd.grad(x, items[0], expected, True) for x in (found, expected))
        torch.testing.assert_close(*grads)


def test_reported_cases():
    # pytorch#32912, pytorch#65156, and the rank-5 frames of pytorch#194922.
    batch = ndpad.stack([torch.ones(length) for length in range(1, 61)], shape=100)
    assert torch.equal(batch, (torch.arange(100) < torch.arange(1, 61)[:, None]).float())
    batch = ndpad.stack([torch.ones(3, 4, 5), torch.ones(3, 5, 6)])
    assert (batch.shape, batch[0].sum(), batch[0, :, :4, :5].sum()) == ((2, 3, 5, 6), 60, 60)
    frames = ragged((1, 1, 1, 256, 256), (1, 1, 3, 256, 256))
    result = ndpad.concatenate(frames, 2, {2: (2, 0)})
    assert torch.equal(result, torch.cat([torch.zeros(1, 1, 2, 256, 256), *frames], 2))


def test_forms_of_the_arguments():
    items = [np.ones((2, 3), "u1"), np.full((1, 1), 2, "u1")]
    assert ndpad.stack(iter(items), shape=(4,)).shape == (2, 2, 4)
    assert ndpad.stack(items, shape={0: np.int64(3)}, multiple=(2,), axis=-1).shape == (3, 4, 2)
    assert ndpad.stack(items, multiple=np.array([4, 4])).shape == (2, 4, 4)
    batch = ndpad.stack(
        items, align={-1: " End"}, mode={0: "constant", 1: "edge"}, constant_values=7
    )
    assert batch[1].tolist() == [[2, 2, 2], [7, 7, 7]]
    _, lengths, mask = ndpad.stack(items, return_lengths=True, return_mask=True, along=-1, axis=2)
    assert (lengths.tolist(), mask.T.tolist()) == ([3, 1], [[True] * 3, [True, False, False]])
    assert ndpad.stack(items, return_lengths=True, along=(0,))[1].tolist() == [[2], [1]]


def test_lists_empty_items_and_other_dtypes():
    assert_same(ndpad.stack([[], [1, 2], (3,)]), np.array([[0, 0], [1, 2], [3, 0]]))
    assert_same(ndpad.stack([[1], [0.5, 2]]), np.array([[1, 0], [0.5, 2]]))
    assert ndpad.stack([[], [[1, 2]]]).tolist() == [[[0, 0]], [[1, 2]]]
    assert ndpad.stack([[], []], shape=2).tolist() == [[0, 0], [0, 0]]
    assert ndpad.stack([np.zeros((0, 3))] * 2, mode="reflect").shape == (2, 0, 3)
    assert ndpad.stack([np.float32(1), np.float32(2)]).tolist() == [1, 2]
    words = ndpad.stack([["a", "bcd"], ["e"]], constant_values="")
    assert words.tolist() == [["a", "bcd"], ["e", ""]]
    for dtype in (">i4", "O", "m8[s]"):
        items = [np.array([1, 2]).astype(dtype), np.array([3]).astype(dtype)]
        assert_same(ndpad.stack(items, mode="edge"), np.array([[1, 2], [3, 3]]).astype(dtype))
        assert_same(ndpad.concatenate(items, 0, 1, "wrap"), np.array([3, 1, 2, 3, 1]).astype(dtype))
    masked = [np.ma.MaskedArray([1, 2], [0, 1]), np.array([3, 4, 5])]
    assert ndpad.stack(masked, mode="edge").tolist() == [[1, None, None], [3, 4, 5]]
    assert ndpad.concatenate(masked, 0, (0, -2)).tolist() == [1, None, 3]


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy])
def test_out_order_and_new_memory(convert):
    items = [convert(np.arange(size, dtype="f")) for size in (3, 1)]
    memory = convert(np.full((2, 6), 9, "f"))
    assert ndpad.stack(items, out=memory[:, ::2]).tolist() == [[0, 1, 2], [0, 0, 0]]
    assert memory[:, 1::2].min() == 9
    assert ndpad.concatenate(items, 0, 1, "edge", out=memory[0]).tolist() == [0, 0, 1, 2, 0, 0]
    with pytest.raises(ValueError, match=r"^stack: out has shape \(2, 6\)"):
        ndpad.stack(items, out=memory)
    with pytest.raises(ValueError, match=r"^stack: item 1: out may overlap"):
        ndpad.stack([items[0], memory[0, :2]], shape=6, out=memory)
    with pytest.raises(TypeError, match=r"^concatenate: out has dtype"):
        ndpad.concatenate(items, out=convert(np.zeros(4)))
    for result in (ndpad.stack(items[:1]), ndpad.concatenate(items[:1])):
        assert not np.shares_memory(np.asarray(result), np.asarray(items[0]))
    columns = [convert(np.zeros((3, size), order="F")) for size in (1, 2)]
    assert np.asarray(ndpad.concatenate(columns, 1, 1)).flags.fnc
    assert np.asarray(ndpad.concatenate(columns, 1, 1, order="C")).flags.c_contiguous


ONE, TWO = np.ones(1, "i4"), np.ones(2, "i4")


@pytest.mark.parametrize(
    ("arrays", "keywords", "error", "message"),
    [
        ([], {}, ValueError, "got no arrays"),
        (3, {}, TypeError, "got 3, but needs a list"),
        ([ONE, np.ones(1)], {}, TypeError, "item 1 has dtype float64, but item 0 has int32"),
        ([torch.ones(1), torch.ones(1).half()], {}, TypeError, "item 1 has dtype torch.float16"),
        ([ONE, TWO[None]], {}, ValueError, r"item 1 has shape \(1, 2\), but item 0 has \(1,\)"),
        ([ONE, torch.ones(1)], {}, TypeError, "item 1 is a torch.Tensor, but item 0 is a numpy"),
        ([torch.ones(1), ONE], {}, TypeError, "item 1 is a numpy.ndarray, but item 0 is a torch"),
        ([torch.ones(1), torch.ones(1, device="meta")], {}, ValueError, "item 1 is on meta"),
        ([torch.ones(1), torch.ones(1).to_sparse()], {}, TypeError, "item 1 must be dense"),
        ([ONE, TWO], {"shape": 1}, ValueError, "size 1, but item 1 has 2; ask for crop"),
        ([ONE], {"shape": (1, 1)}, ValueError, "more axes than the array"),
        ([ONE], {"shape": 2.5}, TypeError, "shape must hold integers"),
        ([ONE], {"shape": 2**62}, ValueError, "too big"),
        ([ONE], {"shape": {0: 1, -1: 1}}, ValueError, "names axis 0 twice"),
        ([ONE], {"shape": 3, "multiple": 2}, ValueError, "not a multiple of 2"),
        ([ONE], {"multiple": 0}, ValueError, "must be at least 1"),
        ([ONE], {"align": "left"}, ValueError, "must be 'start', 'center' or 'end'"),
        ([ONE], {"axis": 2}, ValueError, "got axis 2"),
        ([ONE], {"along": 0}, ValueError, "along applies only with"),
        ([ONE], {"constant_values": 0.5}, ValueError, "cannot hold the fill value"),
        ([ONE, ONE[:0]], {"mode": "wrap"}, ValueError, "item 1: cannot extend axis 0"),
    ],
)
def test_bad_stacks(arrays, keywords, error, message):
    with pytest.raises(error, match=f"^stack: .*{message}"):
        ndpad.stack(arrays, **keywords)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_bad_concatenations(device):
    items = [torch.ones(2, 3, device=device), torch.ones(2, 4, device=device)]
    for arguments, message in [
        ((0,), "may differ only on axis 0"),
        ((2,), "got axis 2"),
        ((1, -4), "below zero"),
    ]:
        with pytest.raises(ValueError, match=f"^concatenate: .*{message}"):
            ndpad.concatenate(items, *arguments)


def test_tensors_that_are_more_than_their_memory():
    first, second = ragged(3, 2, dtype=torch.complex64)
    for items in ([first, second.conj()], [first.real, second.conj().imag]):
        expected = pad_sequence(items, batch_first=True)
        assert torch.equal(ndpad.stack(items), expected)
        assert torch.equal(ndpad.torch.pad_sequence(items, True), expected)
        assert torch.equal(ndpad.concatenate(items), torch.cat(items))


def stacked(mode, **keywords):
    return lambda *items: ndpad.stack(items, mode=mode, align="center", **keywords)


def concatenated(mode):
    return lambda *items: ndpad.concatenate([each[:2] for each in items], 1, (3, -1), mode)


FUNCTIONS = [
    stacked("constant", constant_values=2, axis=1),
    stacked("constant", shape=(2,), crop=True),
    stacked("reflect", multiple=(4,)),
    stacked("edge", max_shape=(3, 2), keep="end"),
    stacked("maximum"),
    concatenated("wrap"),
    concatenated("median"),
    lambda *items: ndpad.torch.pad_sequence([each[:, :1] for each in items], padding_side="left"),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_derivatives(function):
    items = ragged((2, 3), (4, 1), dtype=torch.float64, requires_grad=True)
    checks = {"fast_mode": True, "check_batched_grad": False}
    assert torch.autograd.gradcheck(function, items, check_forward_ad=True, **checks)
    assert torch.autograd.gradgradcheck(lambda *x: function(*x) ** 2, items, **checks)
    expected = torch.autograd.grad(function(*items).square().sum(), items)
    found = torch.func.grad(lambda *x: function(*x).square().sum(), (0, 1))(*items)
    torch.testing.assert_close(found, expected)
    mapped = torch.vmap(function, (0, None))(torch.stack([items[0], -items[0]]), items[1])
    assert torch.equal(mapped[1], function(-items[0], items[1]))


def test_the_graph_keeps_no_item_alive():
    item = torch.ones(3, requires_grad=True) * 2
    result, reference = ndpad.stack([item, torch.ones(1)]), weakref.ref(item)
    del item
    gc.collect()
    assert reference() is None
    assert result.requires_grad


def test_one_compiled_graph_serves_new_sizes():
    def function(first, second):
        options = {"return_lengths": True, "return_mask": True, "along": 0}
        return (
            *ndpad.stack(
                [first, second], multiple={0: 4}, align="center", mode={0: "wrap"}, **options
            ),
            ndpad.concatenate([first, second], 0, {0: (2, 0), 1: 1}, "edge"),
            ndpad.torch.pad_sequence([first, second], True, -1.0),
        )

    compiled = torch.compile(function, backend="aot_eager", fullgraph=True, dynamic=True)
    for sizes, stance in [((5, 7), "default"), ((14, 6), "fail_on_recompile")]:
        items = ragged(*((size, 3) for size in sizes), requires_grad=True)
        with torch.compiler.set_stance(stance):
            found, expected = compiled(*items), function(*items)
        torch.testing.assert_close(found, expected)
        grads = (torch.autograd.grad(x[0].sum() + x[3].sum(), items) for x in (found, expected))
        torch.testing.assert_close(*grads)


def test_jax_and_mlx():
    import jax
    import mlx.core as mx

    items = [np.float32([[1, 2, 3]]), np.float32([[4]])]

    def function(*arrays):
        extras = {"return_lengths": True, "return_mask": True}
        return (
            *ndpad.stack(arrays, mode="edge", **extras),
            ndpad.concatenate(arrays, 1, 1, "wrap"),
        )

    for convert, run in [
        (jax.numpy.asarray, function),
        (jax.numpy.asarray, jax.jit(function)),
        (mx.array, function),
    ]:
        arrays = [convert(each) for each in items]
        for found, expected in zip(run(*arrays), function(*items), strict=True):
            assert isinstance(found, type(arrays[0]))
            assert found.tolist() == expected.tolist()
        grad = jax.grad if convert is not mx.array else mx.grad
        total = grad(lambda second, first: ndpad.stack([first, second], mode="edge").sum())
        assert total(*arrays[::-1]).tolist() == [[3]]


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except (TypeError, RuntimeError, IndexError) as error:
        return type(error), str(error)
    return result.dtype, result.shape, result.stride(), str(result.tolist())


@pytest.mark.filterwarnings("ignore:Casting complex")
@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("batch_first", [False, True])
def test_pad_sequence_behaves_as_pytorchs(batch_first, side):
    def numbers(*shape, dtype=torch.float32):
        return (torch.arange(np.prod(shape)) + 1.5).reshape(shape).to(dtype)

    lists = [
        *([numbers(3, dtype=dtype), numbers(1, dtype=dtype)] for dtype in DTYPES),
        [numbers(2, dtype=torch.int64), numbers(3), numbers(1, dtype=torch.complex64)],
        [numbers(2, 3), numbers(0, 3), numbers(3, 4).T],
        [numbers(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)],
        [numbers(0, 3)] * 2,
        [numbers(2, 0), numbers(1, 0)],
        [numbers(2, 3), numbers(1, 1), numbers(3)],
        [numbers(2, 3), numbers(1, 2)],
        [numbers(2, 2), numbers(1, 3)],
        [numbers(2), numbers(1, 1)],
        [numbers(2), torch.tensor(1.0)],
        numbers(2, 3),
        [],
        [1, 2],
        3,
    ]
    for sequences in lists:
        for value in (0.0, 4.7, -1, 300, 1e6, float("nan"), torch.tensor(3), np.int8(2), None, 1j):
            arguments = (sequences, batch_first, value, side)
            assert outcome(ndpad.torch.pad_sequence, *arguments) == outcome(
                pad_sequence, *arguments
            )


DTYPES = [torch.bool, torch.uint8, torch.int64, torch.float16, torch.bfloat16, torch.complex64]


def test_pad_sequence_checks_its_options_and_keeps_large_fills():
    for arguments in [(1,), (True, 0, "x"), (True, 0, None)]:
        found, expected = (
            outcome(each, [torch.ones(1)], *arguments)
            for each in (ndpad.torch.pad_sequence, pad_sequence)
        )
        assert found == expected
    items = (torch.arange(size) for size in (0, 1))
    assert ndpad.torch.pad_sequence(items, padding_value=2**53 + 1).tolist() == [[2**53 + 1, 0]]


@pytest.mark.parametrize("batch_first", [False, True])
def test_batches_that_threads_share(batch_first):
    few, many = (30000, 17, 0, 41001, 9999), range(0, 1500, 11)
    # The last is large enough for streaming stores.
    for sizes, tail in [(few, ()), (many, ()), (many, (2,)), (few, (5,)), (few, (45,))]:
        items = ragged(*((size, *tail) for size in sizes))
        expected = pad_sequence(items, batch_first, 2.0)
        assert torch.equal(ndpad.torch.pad_sequence(items, batch_first, 2.0), expected)


def test_the_collate_example():
    assert run_python(ROOT / "examples/collate.py").count("images (4, 3,") == 3


def test_masked_items_keep_their_byte_order_and_fill_value():
    item = np.ma.array([1, 2], ">f4", mask=[0, 1], fill_value=-9)
    batch, joined = ndpad.stack([item, item[:1]]), ndpad.concatenate([item, item], 0, (1, 0))
    assert batch.dtype == joined.dtype == item.dtype
    assert batch.filled().tolist() == [[1, -9], [1, 0]]
    assert joined.filled().tolist() == [0, 1, -9, 1, -9]


@pytest.mark.parametrize("goal", ["shape", "multiple"])
@pytest.mark.parametrize("sizes", [(8, 8, ...), (8, 8, None), (8, 8, -1), {0: 8, 1: 8, 2: None}])
def test_stack_takes_the_forms_of_pad_to(goal, sizes):
    image = np.ones((5, 6, 3))
    assert_same(ndpad.stack([image], **{goal: sizes})[0], ndpad.pad_to(image, **{goal: sizes}))


def test_fx_records_both_joins():
    def join(first, second):
        batch, mask = ndpad.stack([first, second], constant_values=7, return_mask=True)
        return batch, mask, ndpad.concatenate([first, second], 0, (2, 1), "reflect")

    items = ragged(3, 2)
    torch.testing.assert_close(torch.fx.symbolic_trace(join)(*items), join(*items))


@pytest.mark.parametrize("letters", [str, str.encode])
def test_text_is_wide_enough_for_all(letters):
    def text(rows):
        return np.array([list(map(letters, row.split())) for row in rows])

    short, long, filler = text(["a bc"])[0], text(["def"])[0], letters("<pad>")
    for items in ([short, long], [short.tolist(), long.tolist()], [short, long.tolist()]):
        assert_same(ndpad.stack(items, mode="edge"), text(["a bc", "def def"]))
        assert_same(ndpad.stack(items, constant_values=filler), text(["a bc", "def <pad>"]))
        joined = ndpad.concatenate(items, 0, 1, constant_values={0: (letters("x"), filler)})
        assert_same(joined, text(["x a bc def <pad>"])[0])
    out = np.zeros((2, 2), f"{short.dtype.kind}9")
    assert ndpad.stack([short, long], constant_values=-100, out=out)[1, 1] == letters("-100")
    with pytest.raises(TypeError, match="out has dtype"):
        ndpad.stack([short, long], out=out.astype(short.dtype))
    with pytest.raises(TypeError, match="convert them to one dtype"):
        ndpad.stack([short, np.arange(2)])
