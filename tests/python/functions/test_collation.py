"""``ndpad.stack`` of samples that are dicts or tuples, as a DataLoader's ``collate_fn``."""

import itertools
from collections import OrderedDict, UserDict, defaultdict, namedtuple
from functools import partial
from pathlib import Path
from types import MappingProxyType

import dask.array as da
import jax
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, default_collate

import ndpad

Pair = namedtuple("Pair", ["source", "target"])
TOKENS = [{"ids": [1, 2, 3], "labels": [4, 5]}, {"labels": [7], "ids": [6]}]
FILLS = {"ids": 0, "labels": -100}
PADDED = {"ids": [[1, 2, 3], [6, 0, 0]], "labels": [[4, 5], [7, -100]]}


def listed(batch):
    return jax.tree.map(lambda each: np.asarray(each).tolist(), batch)


@pytest.mark.parametrize("make", [np.array, torch.tensor, jnp.array, mx.array, da.asarray])
def test_each_field_keeps_its_kind(make):
    samples = [{key: make(row) for key, row in each.items()} for each in TOKENS]
    batch = ndpad.stack(samples, constant_values=FILLS)
    assert listed(batch) == PADDED
    assert type(batch["ids"]) is type(samples[0]["ids"])


@pytest.mark.parametrize("kind", [dict, OrderedDict, UserDict, MappingProxyType])
def test_a_mapping_keeps_its_type(kind):
    batch = ndpad.stack(map(kind, TOKENS), constant_values=kind(FILLS))
    assert type(batch) is kind
    assert listed(dict(batch)) == PADDED


def test_a_mapping_that_is_not_made_from_a_dict():
    assert (
        listed(ndpad.stack([defaultdict(list, x) for x in TOKENS], constant_values=FILLS)) == PADDED
    )


def test_samples_of_one_size_are_collated_as_pytorch_does():
    def sample(i):
        views = [torch.full((2,), i), torch.full((3,), -i)]
        numbers = {"int": i, "float": i / 2, "bool": i > 0, "numpy": np.float32(i)}
        return {"pair": Pair(torch.full((2, 2), i), torch.tensor(i)), "views": views, **numbers}

    samples = [sample(i) for i in range(3)]
    batch = ndpad.stack(samples)
    torch.testing.assert_close(batch, default_collate(samples))
    assert type(batch["pair"]) is Pair


def test_text_and_other_objects_stay_lists():
    samples = [
        {"name": "a", "words": [], "path": Path("a"), "none": None, "raw": b"x", "label": 1},
        {
            "name": "bc",
            "words": ["b", "c"],
            "path": Path("b"),
            "none": None,
            "raw": b"",
            "label": 2,
        },
    ]
    batch = ndpad.stack(samples, multiple=8, constant_values=-1, axis=1)
    assert batch.pop("label").tolist() == [1, 2]
    assert batch == {key: [each[key] for each in samples] for key in batch}
    words = ndpad.stack(samples, constant_values={"words": "<pad>"})["words"]
    assert words.tolist() == [["<pad>", "<pad>"], ["b", "c"]]


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ([([1, 2], 5), ([3], 6)], ([[1, 2], [3, 0]], [5, 6])),
        ([([1], [2]), ([3], [4])], ([[1], [3]], [[2], [4]])),
        ([((1, 2), 5), ((3,), 6)], ([[1, 2], [3, 0]], [5, 6])),
        ([[np.ones(2), 5], [np.ones(1), 6]], [[[1, 1], [1, 0]], [5, 6]]),
        ([("a", 1), ("b", 2)], (["a", "b"], [1, 2])),
        ([Pair(1, 2), Pair(3, 4)], Pair([1, 3], [2, 4])),
        ([({"a": [1]},), ({"a": []},)], ({"a": [[1], [0]]},)),
    ],
)
def test_what_has_fields(samples, expected):
    batch = ndpad.stack(samples)
    assert type(batch) is type(expected)
    assert listed(batch) == expected


def test_a_sample_that_is_a_list_of_tensors():
    for sizes in ((2, 2), (1, 1)), ((2, 1), (1, 2)):
        samples = [[torch.ones(size) for size in pair] for pair in sizes]
        expected = [pad_sequence(list(field), True) for field in zip(*samples, strict=True)]
        torch.testing.assert_close(ndpad.stack(samples), expected)


@pytest.mark.parametrize("counts", [(2, 2), (2, 1), (1, 0), (0, 1)])
def test_lists_of_records_stay_with_their_samples(counts):
    objects = [[{"bbox": [1.5, 2, 3, 4], "category_id": i} for i in range(n)] for n in counts]
    images, found = ndpad.stack([(torch.ones(3, 2, 2), each) for each in objects])
    assert (images.shape, found) == ((2, 3, 2, 2), objects)


@pytest.mark.parametrize("score", [0.5, [[1, 0.5]], np.float32(0.5), torch.tensor([0.5])])
def test_integers_for_every_field_cut_no_fractions(score):
    samples = [{"ids": [1, 2], "more": {"score": score}}]
    with pytest.raises(TypeError, match=r"\['score'\]: has floats.* dtype as a dict"):
        ndpad.stack(samples, dtype=torch.int64)
    assert 0.5 in ndpad.stack(samples, dtype={"ids": torch.int64})["more"]["score"]
    assert 0 in ndpad.stack(samples, dtype={"more": {"score": torch.int64}})["more"]["score"]


def test_numbers_in_one_compiled_graph():
    def collate(first, second):
        return ndpad.stack([(first, 2**60 + 1, 0.1, True), (second, len(second), 2.0, False)])

    items = torch.ones(3), torch.ones(2)
    compiled = torch.compile(collate, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(*items), collate(*items), rtol=0, atol=0)


def test_what_is_an_array():
    for items in [(1, 2.5), (3,)], [((1, 2),), ((3,),)], [[np.ones(2)], [np.ones(1)]], [("a",), ()]:
        assert isinstance(ndpad.stack(items), np.ndarray)


def test_options_by_key_position_and_axis():
    frames = [np.ones((5, 2)), np.ones((1, 2))]
    dicts = [{"x": each, "pair": (each, each[:, 0])} for each in frames]
    shapes = partial(jax.tree.map, lambda each: str(each.shape[1:]))
    assert shapes(ndpad.stack(dicts, max_shape={0: 3})) == {
        "x": "(3, 2)",
        "pair": ("(3, 2)", "(3,)"),
    }
    batch = ndpad.stack(dicts, max_shape={"x": {0: 3}, "pair": {1: 4}})
    assert shapes(batch) == {"x": "(3, 2)", "pair": ("(5, 2)", "(4,)")}
    pairs = [Pair([1, 2], [3, 4]), Pair([5], [6])]
    for samples, key in (pairs, "target"), (pairs, 1), (list(map(tuple, pairs)), 1):
        batch = ndpad.stack(samples, constant_values={key: -1}, align={key: "end"})
        assert tuple(listed(batch)) == ([[1, 2], [5, 0]], [[3, 4], [-1, 6]])
    by_number = [{7: [1, 2]}, {7: [3]}]
    assert listed(ndpad.stack(by_number, constant_values={7: 9})) == {7: [[1, 2], [3, 9]]}


def test_lengths_and_masks_have_the_samples_structure():
    samples = [{"x": np.ones((n, 2)), "y": [1] * n, "label": n, "name": "a"} for n in (2, 1)]
    _, lengths, mask = ndpad.stack(samples, return_lengths=True, return_mask={"x": True}, along=0)
    assert listed(lengths) == {"x": [2, 1], "y": [2, 1]}
    assert listed(mask) == {"x": [[True, True], [True, False]]}
    _, lengths = ndpad.stack([([1], 0), ([], 1)], return_lengths=True)
    assert listed(lengths) == ([1, 0], None)


def test_dtype_and_out_by_key():
    batch = ndpad.stack(TOKENS, dtype={"ids": torch.int32})
    assert (batch["ids"].dtype, batch["labels"].dtype) == (torch.int32, torch.int64)
    out = np.ones((2, 3), int)
    assert ndpad.stack(TOKENS, out={"ids": out})["ids"] is out
    assert out.tolist() == PADDED["ids"]


@pytest.mark.parametrize(
    ("samples", "how", "words"),
    [
        (
            TOKENS,
            {"constant_values": {"lables": 1}},
            "key 'lables' .*mean 'labels'.* 'ids', 'labels'",
        ),
        ([{"a": TOKENS[0]}], {"shape": {"a": {"id": 4}}}, r"field \['a'\]: shape has the key 'id'"),
        (TOKENS, {"shape": {"ids": 4, 0: 4}}, "key 0.* a dict by axis goes under a field"),
        ([([1], 2)], {"shape": {-1: 4}}, "key -1, but the fields are 0, 1"),
        ([([1], [2])], {"constant_values": (0, -100)}, "as a dict, such as {0: 0, 1: -100}"),
        ([Pair([1], [2])], {"shape": {"source": 4, 0: 5}}, "field 'source' twice"),
        ([[1], [2]], {"shape": {"ids": 4}}, "key 'ids', but axes are integers"),
        ([{"label": 1}], {"max_length": 4}, "'max_length' .did you mean 'max_shape'"),
        (TOKENS, {"out": np.ones((2, 3))}, "out takes a value for each field"),
        (TOKENS, {"along": 0}, "along applies only with"),
        (TOKENS, {"shape": 2}, r"field \['ids'\]: shape gives axis 0 the size 2"),
        ([Pair(np.ones((2, 2)), 1)], {"multiple": 8}, r"field \.source: multiple=8 could mean"),
        ([TOKENS[0], {"ids": [1]}], {}, "item 1 lacks the key 'labels'"),
        ([{"ids": [1]}, TOKENS[0]], {}, "item 1 has the key 'labels'"),
        ([([1], 2), ([1], 2, 3)], {}, "item 1 has 3 fields"),
        ([TOKENS[0], [1]], {}, "item 1 is a list, but item 0 is a dict"),
        ([{"x": None}, {"x": [1]}], {}, r"field \['x'\]: "),
    ],
)
def test_refusals(samples, how, words):
    with pytest.raises((TypeError, ValueError), match=f"^stack: .*{words}"):
        ndpad.stack(samples, **how)


def weighted(first, second):
    samples = [{"x": each, "pair": (each * 2, each.sum())} for each in (first, second)]
    batch, mask = ndpad.stack(samples, max_shape={"x": 3}, constant_values=7, return_mask=True)
    return (batch["x"] * mask["x"]).sum() + batch["pair"][0].sum() + batch["pair"][1].sum()


def test_gradients_and_compilers():
    expected = [[4, 4, 4, 3], [4, 4]]
    compiled = torch.compile(weighted, backend="eager", fullgraph=True)
    for function in weighted, compiled, torch.fx.symbolic_trace(weighted):
        items = [torch.ones(size, requires_grad=True) for size in (4, 2)]
        assert [x.tolist() for x in torch.autograd.grad(function(*items), items)] == expected
    grads = jax.jit(jax.grad(weighted, (0, 1)))(jnp.ones(4), jnp.ones(2))
    assert [each.tolist() for each in grads] == expected


@pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader will create")
@pytest.mark.parametrize("start", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_a_partial_is_a_whole_collate_fn(start):
    samples = [{"ids": torch.arange(n), "labels": list(range(n)), "n": n} for n in range(1, 9)]
    collate = partial(ndpad.stack, constant_values=FILLS, max_shape=6)
    loader = DataLoader(
        samples, 4, collate_fn=collate, num_workers=2, multiprocessing_context=start
    )
    for batch, first in zip(loader, (1, 5), strict=True):
        rows = [torch.arange(min(n, 6)) for n in range(first, first + 4)]
        expected = {key: pad_sequence(rows, True, fill) for key, fill in FILLS.items()}
        torch.testing.assert_close(batch, {**expected, "n": torch.arange(first, first + 4)})


@pytest.mark.slow
def test_against_a_hugging_face_tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BatchEncoding, PreTrainedTokenizerFast

    words = [*"abcdefgh", "[PAD]", "[UNK]"]
    model = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "[UNK]"))
    model.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=model, pad_token="[PAD]")
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(words[:8], size)) for size in (3, 13, 0, 8, 1)]
    samples = [tokenizer(text) for text in texts]
    sides = ["right", "left"]
    for padded, cut, most, multiple, is_fixed in itertools.product(
        sides, sides, [4, 8, 32], [None, 4], [False, True]
    ):
        tokenizer.padding_side, tokenizer.truncation_side = padded, cut
        expected = tokenizer(
            texts,
            padding="max_length" if is_fixed else "longest",
            truncation=True,
            max_length=most,
            pad_to_multiple_of=multiple,
            return_tensors="pt",
        )
        batch, mask = ndpad.stack(
            samples,
            max_shape=most,
            shape=most if is_fixed else None,
            multiple=multiple,
            align="start" if padded == "right" else "end",
            keep="start" if cut == "right" else "end",
            constant_values={"input_ids": tokenizer.pad_token_id},
            dtype=torch.int64,
            return_mask=True,
        )
        assert type(batch) is BatchEncoding
        torch.testing.assert_close(dict(batch), dict(expected))
        assert torch.equal(mask["input_ids"], expected["attention_mask"].bool())
