"""Which axes a goal is for, ``channel_axis``, ``return_widths`` and unknown keywords."""

import inspect
import re

import dask.array as da
import jax.numpy as jnp
import mlx.core as mx
import numpy as np
import pytest
import torch
from support import assert_same

import ndpad

KINDS = [np.asarray, np.ma.array, torch.tensor, jnp.array, mx.array, da.from_array]
IMAGE = np.arange(5 * 6 * 3, dtype="i4").reshape(5, 6, 3)
GOALS = {
    "pad_to shape": lambda x, size, **more: ndpad.pad_to(x, size, **more),
    "pad_to multiple": lambda x, size, **more: ndpad.pad_to(x, multiple=size, **more),
    "stack shape": lambda x, size, **more: ndpad.stack([x], shape=size, **more)[0],
    "stack multiple": lambda x, size, **more: ndpad.stack([x], multiple=size, **more)[0],
}


@pytest.mark.parametrize("make", KINDS)
def test_a_bare_number_is_refused_on_several_axes(make):
    calls = {
        **GOALS,
        "pad_to same": lambda x, size, **more: ndpad.pad_to(x, same=size, **more),
        "stack max_shape": lambda x, size, **more: ndpad.stack([x], max_shape=size, **more),
        "widths_for": lambda x, size, **more: ndpad.widths_for(x.shape, size, **more),
    }
    for name, call in calls.items():
        for size, more in (8, {}), (np.int64(8), {}), (np.array(8), {"channel_axis": 2}):
            with pytest.raises(ValueError, match=rf"^{name.split()[0]}: .*\(8,\).*\(8, 8\)"):
                call(make(IMAGE), size, **more)


@pytest.mark.parametrize("call", GOALS.values(), ids=GOALS)
def test_a_bare_number_where_one_axis_is_left(call):
    assert call(IMAGE[0, 0], 8).shape == (8,)
    assert call(IMAGE[0], 8, channel_axis=-1).shape == (8, 3)
    assert call(IMAGE, -1).shape == IMAGE.shape


@pytest.mark.parametrize("make", KINDS)
def test_a_goal_skips_the_channels(make):
    expected = np.pad(IMAGE, ((0, 3), (0, 2), (0, 0)), "edge")
    for call in GOALS.values():
        found = call(make(IMAGE), (8, 8), channel_axis=-1, mode="edge")
        assert_same(np.asarray(found), expected)


@pytest.mark.parametrize(
    ("channels", "sizes", "shape"),
    [
        (1, (8, 9), (2, 3, 8, 9)),
        (3, (8, 9), (2, 8, 9, 5)),
        (-2, (8, 9), (2, 8, 4, 9)),
        (3, (8, None), (2, 8, 4, 5)),
        (0, (8, 9, ...), (2, 8, 9, 5)),
        (1, (2, 3, 8, 9), (2, 3, 8, 9)),
        (1, (7, None, 8, 9), (7, 3, 8, 9)),
        (1, {0: 7, 1: 3}, (7, 3, 4, 5)),
    ],
)
def test_forms_beside_channels(channels, sizes, shape):
    array = np.ones((2, 3, 4, 5))
    assert ndpad.pad_to(array, sizes, channel_axis=channels).shape == shape
    assert ndpad.stack([array], shape=sizes, channel_axis=channels).shape == (1, *shape)


def test_other_lists_skip_the_channels_too():
    goal = {"same": (3, 5), "stride": (1, 2), "channel_axis": -1}
    assert ndpad.widths_for(IMAGE.shape, **goal) == ((1, 1), (1, 2), (0, 0))
    how = {"align": ("end", "start"), "channel_axis": -1, "fill": (7, 8, 9)}
    expected = ndpad.pad(IMAGE, {0: (3, 0), 1: (0, 2)}, fill=(7, 8, 9), channel_axis=2)
    for call in GOALS.values():
        assert_same(call(IMAGE, (8, 8), **how), expected)


@pytest.mark.parametrize("call", GOALS.values(), ids=GOALS)
def test_the_channels_are_never_resized(call):
    for sizes in (8, 8, 8), {2: 8}:
        with pytest.raises(ValueError, match="channel_axis 2 cannot be padded"):
            call(IMAGE, sizes, channel_axis=-1)
    with pytest.raises(ValueError, match="could count channel_axis 3 or skip it"):
        call(IMAGE[None], (8, 8, None), channel_axis=-1, fill=(7, 8, 9))


def test_items_must_have_the_same_channels():
    for make in np.asarray, np.ma.array:
        with pytest.raises(ValueError, match=r"^stack: item 1: channel_axis 2 .* from 1 to 3"):
            ndpad.stack([make(IMAGE), make(IMAGE[..., :1])], channel_axis=2)


@pytest.mark.parametrize("make", KINDS)
def test_pad_leaves_out_the_channels_without_a_fill(make):
    padded = ndpad.pad(make(IMAGE), 2, "reflect", channel_axis=-1)
    assert_same(np.asarray(padded), np.pad(IMAGE, ((2, 2), (2, 2), (0, 0)), "reflect"))
    assert_same(np.asarray(ndpad.unpad(padded, 2, channel_axis=-1)), IMAGE)


def there_and_back(x):
    padded, widths = ndpad.pad_to(
        x, multiple=(4, 8), channel_axis=-1, align="center", return_widths=True
    )
    return padded, ndpad.unpad(padded, widths)


@pytest.mark.parametrize("make", KINDS)
def test_return_widths(make):
    padded, body = there_and_back(make(IMAGE))
    assert_same(np.asarray(padded), np.pad(IMAGE, ((1, 2), (1, 1), (0, 0))))
    assert_same(np.asarray(body), IMAGE)


def test_return_widths_under_tracers():
    compiled = torch.compile(there_and_back, backend="eager", fullgraph=True, dynamic=True)
    for function in compiled, torch.fx.symbolic_trace(there_and_back):
        for image in torch.randn(5, 6, 3), torch.randn(9, 11, 3):
            torch.testing.assert_close(function(image), there_and_back(image))


def test_a_compiled_goal_keeps_the_channels():
    def like(x, other):
        return ndpad.pad_to(x, other.shape, channel_axis=0)

    compiled = torch.compile(like, backend="eager", dynamic=True)
    assert compiled(torch.ones(3, 4), torch.ones(3, 6)).shape == (3, 6)
    with pytest.raises((ValueError, RuntimeError), match="cannot be padded"):
        compiled(torch.ones(3, 4), torch.ones(5, 6))


CALLS = {
    ndpad.pad: lambda x: (x, 1),
    ndpad.pad_to: lambda x: (x,),  # The misspelling matters more than the goal that is missing.
    ndpad.widths_for: lambda x: (x.shape, 9),
    ndpad.unpad: lambda x: (x, 1),
    ndpad.stack: lambda x: ([x],),
    ndpad.concatenate: lambda x: ([x],),
    ndpad.fill_halo: lambda x: (x, 1),
    ndpad.pad_adjoint: lambda x: (x, 1),
    ndpad.pad_vjp: lambda x: (x, x, 0),
}


@pytest.mark.parametrize("function", CALLS)
@pytest.mark.parametrize("make", [np.ones, torch.ones])
def test_an_unknown_keyword_gets_the_functions_own(function, make):
    start = rf"^{function.__name__}: unknown keyword 'chanel_axis' \(did you mean 'channel_axis'"
    with pytest.raises(TypeError, match=start) as caught:
        function(*CALLS[function](make(5)), chanel_axis=0)
    listed = set(re.split(", ", str(caught.value).split("the keywords are ")[1]))
    assert listed >= inspect.signature(function).parameters.keys() - {"options", "unknown"}
    assert ("multiple" in listed) == (function in (ndpad.pad_to, ndpad.widths_for, ndpad.stack))
    assert ("stat_length" in listed) == (function not in (ndpad.widths_for, ndpad.unpad))
    without_interior = (ndpad.pad_to, ndpad.widths_for, ndpad.fill_halo)
    assert ("interior" in listed) == (function not in without_interior)
