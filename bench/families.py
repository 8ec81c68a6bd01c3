"""Random pads of the kinds that programs really make."""

from collections.abc import Callable
from random import Random

Pair = tuple[int, int]
Draw = tuple[tuple[int, ...], str, str, tuple[Pair, ...], str]  # Shape, dtype, mode, widths, layout

_NONE = (0, 0)
_FRAMES = ((224, 224), (360, 640), (480, 854), (720, 1280))
_PHOTOGRAPHS = ((480, 640), (683, 1024), (1080, 1920), (1365, 2048), (3024, 4032))


def _up_to(size: int, multiple: int, *, centred: bool) -> Pair:
    extra = -size % multiple
    return (extra // 2, extra - extra // 2) if centred else (0, extra)


def _features(chance: Random) -> Draw:
    """Before a convolution, in a network whose channels grow as its planes shrink."""
    side = chance.choice((7, 13, 14, 16, 19, 28, 32, 38, 56, 64, 75, 112, 128))
    channels = chance.choice((16, 24, 32, 48)) * max(1, 112 // side)
    widths = chance.choice(((1, 1), (1, 1), (1, 1), (0, 1), (2, 2), (3, 3)))
    return (
        (chance.choice((1, 4, 8, 16, 32)), channels, side, side),
        chance.choice(("float32", "float32", "float16")),
        chance.choice(("constant", "reflect", "edge", "wrap")),
        (_NONE, _NONE, widths, widths),
        chance.choice(("C", "C", "C", "channels_last")),
    )


def _video(chance: Random) -> Draw:
    """Decoded frames up to whole blocks, or a latent before a causal convolution."""
    height, width = chance.choice(_FRAMES)
    frames = chance.choice((5, 9, 16, 17, 33))
    mode = chance.choice(("constant", "edge"))
    if chance.random() < 0.5:
        rows, columns = (_up_to(size, 64, centred=True) for size in (height, width))
        return (frames, height, width, 3), "uint8", mode, (_NONE, rows, columns, _NONE), "C"
    shape = (1, chance.choice((16, 96, 128)), frames, height // 8, width // 8)
    dtype = chance.choice(("float32", "float16"))
    return shape, dtype, mode, (_NONE, _NONE, (2, 0), (1, 1), (1, 1)), "C"


def _audio(chance: Random) -> Draw:
    """Clips before a centred STFT, or spectrograms up to a fixed length."""
    batch = chance.choice((2, 8, 16, 32, 64))
    if chance.random() < 0.6:
        samples = int(chance.choice((16000, 22050, 44100)) * chance.uniform(1, 10))
        half = chance.choice((200, 256, 512, 1024))
        dtype = chance.choice(("float32", "float32", "int16"))
        return (batch, samples), dtype, "reflect", (_NONE, (half, half)), "C"
    shape = (batch, chance.choice((80, 128)), chance.randint(200, 1500))
    return shape, "float32", "constant", (_NONE, _NONE, _up_to(shape[2], 500, centred=False)), "C"


def _scan(chance: Random) -> Draw:
    """A volume up to a multiple for a U-Net, or with a halo. NIfTI files are in Fortran order."""
    side = chance.choice((96, 160, 182, 240, 256))
    shape = (side, side + chance.choice((0, 0, 36)), chance.randint(30, 180))
    halo = chance.choice((0, 0, 2, 8))
    return (
        shape,
        chance.choice(("int16", "float32", "uint8")),
        chance.choice(("constant", "edge", "reflect")),
        tuple((halo, halo) if halo else _up_to(size, 32, centred=True) for size in shape),
        chance.choice(("C", "F")),
    )


def _photograph(chance: Random) -> Draw:
    """A letterbox or a filter's border, on pixels or on planes."""
    height, width = chance.sample(chance.choice(_PHOTOGRAPHS), 2)
    if chance.random() < 0.4:
        mode, side = "constant", max(height, width)
        rows, columns = (_up_to(size, side, centred=True) for size in (height, width))
    else:
        mode = chance.choice(("reflect", "symmetric", "edge"))
        radius = chance.choice((1, 2, 3, 7, 16, 32))
        rows = columns = (radius, radius)
    if chance.random() < 0.6:
        return (height, width, 3), "uint8", mode, (rows, columns, _NONE), "C"
    return (3, height, width), "float32", mode, (_NONE, rows, columns), "C"


def _fft(chance: Random) -> Draw:
    """Zeros up to a power of two, or up to twice the size for a linear convolution."""
    rank = chance.randint(1, 3)
    sizes = [round(2 ** (chance.uniform(13, 21) / rank)) for _ in range(rank)]
    doubles = chance.random() < 0.4
    widths = [(0, (2 * size if doubles else 1 << size.bit_length()) - size) for size in sizes]
    dtype = chance.choice(("float32", "float64", "complex64"))
    return (chance.choice((1, 4, 16)), *sizes), dtype, "constant", (_NONE, *widths), "C"


FAMILIES: dict[str, Callable[[Random], Draw]] = {
    "features": _features,
    "video": _video,
    "audio": _audio,
    "scan": _scan,
    "photograph": _photograph,
    "fft": _fft,
}
