"""negate=, which changes the sign of cells beyond a pole."""

import dask.array as da
import numpy as np
import pytest
from numpy_lowering import lowered
from support import assert_same, scattered

import ndpad
from ndpad._core import Rules

FIELDS = np.arange(1.0, 49).reshape(4, 3, 4)  # Channels, latitudes and longitudes.
POLE = {"lon_axis": -1, "channel_axis": 0}


@pytest.mark.parametrize("mode", ["pole", "pole_reflect"])
def test_a_wind_goes_on_across_the_pole(mode):
    """The formulas for a wind that blows over both poles hold beyond them too."""

    def wind(width):
        rows = np.arange(-width, 6 + width)[:, None]
        lat = np.pi / 2 - (np.pi * (rows + 0.5) / 6 if mode == "pole" else np.pi * rows / 5)
        lon = np.pi / 4 * np.arange(-width, 8 + width)
        east, north, height = np.sin(lat) * np.cos(lon), -np.sin(lon), np.cos(lat) * np.cos(lon)
        return np.stack(np.broadcast_arrays(east, height, north))

    padded = ndpad.pad(wind(0), 20, mode, negate=[0, -1], **POLE)
    np.testing.assert_allclose(padded, wind(20), atol=1e-12)
    padded = ndpad.pad(wind(0)[0], 2, mode, negate=True, lon_axis=1)
    np.testing.assert_allclose(padded, wind(2)[0], atol=1e-12)


def test_constants_keep_their_sign():
    modes = {0: ("pole", "constant"), 1: "constant"}
    padded = ndpad.pad([[1, 2]], 1, modes, lon_axis=1, negate=True, constant_values=7)
    assert padded.tolist() == [[7, -2, -1, 7], [7, 1, 2, 7], [7, 7, 7, 7]]


@pytest.mark.parametrize(
    ("negate", "same"),
    [
        (False, []),
        (np.True_, range(4)),
        (True, [0, 1, 2, 3]),
        (np.array([3, 1]), (1, -1, 3)),
    ],
)
def test_spellings(negate, same):
    assert_same(*(ndpad.pad(FIELDS, 2, "pole", negate=each, **POLE) for each in (negate, same)))


def random_call(rng):
    lat, lon, channels, other = rng.permutation(4).tolist()
    shape = rng.choice([1, 2, 3], 4)
    shape[lon], shape[channels] = 2 * shape[lon], 4
    widths = {axis: rng.choice([0, 1, 2, 7], 2).tolist() for axis in (lat, lon, other)}
    modes = {
        lat: rng.permutation(["pole", rng.choice(["pole_reflect", "wrap", "constant"])]).tolist(),
        lon: rng.choice(["wrap", "wrap", "edge", "constant", "maximum"], 2).tolist(),
        other: rng.choice(["constant", "reflect", "dirichlet", "minimum", "empty"], 2).tolist(),
    }
    negate = rng.permutation(4)[: rng.integers(1, 4)].tolist() if rng.random() < 0.7 else True
    options = {"lon_axis": lon, "channel_axis": channels, "negate": negate}
    if any("constant" in pair for pair in modes.values()):
        options["fill"] = (1, 2, 3, 4)
    return rng.integers(1, 99, shape).astype(np.float32), widths, modes, options


def test_the_routes_agree():
    rng = np.random.default_rng(0)
    for _ in range(40):
        array, widths, modes, options = random_call(rng)
        modes = {i: [each.replace("empty", "edge") for each in pair] for i, pair in modes.items()}
        if rng.random() < 0.3:
            widths[rng.choice(list(widths)).item()] = (5, -2)
        expected = ndpad.pad(scattered(rng, array), widths, modes, **options)
        assert np.array_equal(ndpad.pad(array.astype(object), widths, modes, **options), expected)
        assert_same(lowered("pad", array, widths, modes, options, symbolic="sizes"), expected)
        if expected.size < 800:
            lazy = ndpad.pad(da.from_array(array, chunks=3), widths, modes, **options)
            assert_same(lazy.compute(scheduler="sync"), expected)
        np.testing.assert_allclose(
            lowered("pad_vjp", expected, widths, modes, options, array),
            ndpad.pad_vjp(array, expected, widths, modes, **options),
            atol=0.1,
            rtol=1e-5,
        )


def test_fill_halo_agrees_with_assignments():
    """Objects are padded and assigned, also where a pole extends a border in mode `empty`."""
    rng = np.random.default_rng(1)
    for _ in range(150):
        array, widths, modes, options = random_call(rng)
        lat, lon, other = modes
        if lon < other < lat:  # No border there can be left alone.
            modes[other] = [each.replace("empty", "edge") for each in modes[other]]
        grid = ndpad.pad(array, widths, "symmetric") + 1
        expected = ndpad.fill_halo(grid.astype(object), widths, modes, **options)
        assert np.array_equal(ndpad.fill_halo(grid, widths, modes, **options), expected)


def test_large_batches_keep_their_channels_apart():
    array = np.random.default_rng(0).normal(size=(2, 40, 32, 64)).astype(np.float32)
    chosen = [3, 4, 5, 20, 39]
    expected = ndpad.pad(array, {2: 2, 3: 2}, "pole", lon_axis=3)
    for rows in (slice(2), slice(-2, None)):
        expected[:, chosen, rows] *= -1
    actual = ndpad.pad(array, {2: 2, 3: 2}, "pole", lon_axis=3, channel_axis=1, negate=chosen)
    assert_same(actual, expected)


def test_masks_cross_the_pole():
    array = np.ma.array([[1, 2]], mask=[[True, False]])
    padded = ndpad.pad(array, {0: (1, 0)}, "pole", lon_axis=1, negate=True)
    assert padded.tolist() == [[-2, None], [None, 2]]


def test_dask_tells_the_signs_apart():
    array = da.from_array(FIELDS)
    choices = (False, True, [0], [1])
    assert len({ndpad.pad(array, 1, "pole", negate=each, **POLE).name for each in choices}) == 4


@pytest.mark.parametrize(
    ("text", "negation"),
    [
        ("pole@negate pole wrap@lon wrap", (None, ())),
        ("pole pole edge@negate=0,-1 edge wrap@lon wrap", (1, (0, -1))),
    ],
)
def test_the_stored_text(text, negation):
    rules = Rules.from_text(text, ("float32", 4))
    assert (rules.text, rules.negate) == (text, negation)


@pytest.mark.parametrize(
    ("dtype", "widths", "options", "error", "message"),
    [
        ("f4", 1, {"negate": [4]}, ValueError, "index 4, but channel_axis 0 has size 4"),
        ("f4", 1, {"negate": [-5]}, ValueError, "index -5"),
        ("f4", 1, {"negate": 1}, TypeError, "True, False or a list of indices"),
        ("f4", 1, {"negate": "no"}, TypeError, "True, False or a list of indices"),
        ("f4", 1, {"negate": [True, False]}, TypeError, "must hold integers"),
        ("f4", {1: 1}, {"negate": [0], "channel_axis": None}, ValueError, "needs channel_axis"),
        ("f4", {1: 1}, {"negate": [0], "channel_axis": 2}, ValueError, "must differ"),
        ("f4", {0: 1}, {"negate": [0]}, ValueError, "cannot be padded"),
        ("f4", 1, {"negate": True, "mode": "wrap", "lon_axis": None}, ValueError, "does not apply"),
        ("u1", 1, {"negate": True}, TypeError, "signed type"),
        ("?", 1, {"negate": [0]}, TypeError, "signed type"),
        ("U4", 1, {"negate": True}, TypeError, "cannot change the sign"),
    ],
)
def test_refusals(dtype, widths, options, error, message):
    for array in (FIELDS.astype(dtype), da.from_array(FIELDS.astype(dtype))):
        with pytest.raises(error, match=f"^pad: .*{message}"):
            ndpad.pad(array, widths, **{"mode": "pole", **POLE, **options})
