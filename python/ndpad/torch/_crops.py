"""``RandomCrop``."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ndpad._calls.errors import REFUSALS, refusal, rename
from ndpad._calls.windows import WindowRequest, read_size, windows_shape
from ndpad._windows import windows

_NAME = "RandomCrop"
_BYTES = ("uint8", 1)


class RandomCrop(torch.nn.Module):
    """Crop as torchvision's ``v2.RandomCrop`` does, but each item of a batch at its own position.

    A tensor of four axes or more is a batch along its first. No padded copy is made.

    Parameters
    ----------
    size
        The crop's (height, width), or one number for both.
    padding
        One number, (left and right, top and bottom), or (left, top, right, bottom).
    pad_if_needed
        Whether to add to both sides of an axis what it lacks of ``size``.
    fill
        A number, or one for each channel, for the mode ``constant``.
    padding_mode
        ``constant``, ``edge``, ``reflect``, ``symmetric`` or ``wrap``.

    Examples
    --------
    >>> import torch, ndpad.torch
    >>> crop = ndpad.torch.RandomCrop(32, padding=4, padding_mode="reflect")
    >>> crop(torch.rand(128, 3, 32, 32)).shape
    torch.Size([128, 3, 32, 32])
    """

    def __init__(
        self,
        size: int | Sequence[int],
        padding: int | Sequence[int] | None = None,
        pad_if_needed: bool = False,
        fill: float | Sequence[float] | None = 0,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__()
        try:
            self.size = _repeated(size, "size", 2)
            self.padding = _repeated(0 if padding is None else padding, "padding", 4)
            if not isinstance(pad_if_needed, bool):
                raise refusal(TypeError, f"pad_if_needed must be a bool, not {pad_if_needed!r}")
            # The core checks the size and the mode.
            windowing = WindowRequest(self.size, (0, 1), None, padding_mode, {}).parsed(_BYTES, 2)
            windows_shape(_BYTES, (1, 1), (2,), windowing)
        except REFUSALS as error:
            rename(error, _NAME)
            raise
        self.pad_if_needed, self.fill, self.padding_mode = pad_if_needed, fill, padding_mode

    def forward(self, images: Tensor) -> Tensor:
        if not isinstance(images, Tensor):
            kind = type(images).__name__
            raise refusal(TypeError, f"takes a Tensor, not a {kind}; convert it first", _NAME)
        if images.ndim < 2:
            shape = tuple(images.shape)
            raise refusal(ValueError, f"got shape {shape}, which has no height and width", _NAME)
        is_batch = images.ndim > 3
        items = images.shape[:1] if is_batch else ()
        left, top, right, bottom = self.padding
        rows = self._draw(images, items, 0, top, bottom)
        starts = torch.stack([rows, self._draw(images, items, 1, left, right)], -1)
        options: dict[str, Any] = {"axes": (-2, -1), "batch_axis": 0 if is_batch else None}
        if self.padding_mode in ("constant", "zeros") and self.fill is not None:
            fill = self.fill
            if not isinstance(fill, tuple | list):
                options["constant_values"] = fill
            elif len(fill) == 1:
                options["constant_values"] = fill[0]
            else:
                options.update(fill=fill, channel_axis=-3)
        crops: Tensor = windows(images, starts, self.size, self.padding_mode, **options)
        return crops

    def _draw(self, images: Tensor, items: Any, axis: int, before: int, after: int) -> Tensor:
        """It draws what torchvision draws, so one image and one seed give the same crop."""
        room = images.shape[axis - 2] + before + after - self.size[axis]
        if room < 0 and not self.pad_if_needed:
            problem = f"size {self.size} is larger than an image of {tuple(images.shape[-2:])}"
            raise refusal(ValueError, f"{problem} with padding {self.padding}", _NAME)
        if room < 0:
            before, room = before - room, -room
        if room == 0:
            return torch.full(items, -before, dtype=torch.int64, device=images.device)
        return torch.randint(-before, room - before + 1, items, device=images.device)

    def extra_repr(self) -> str:
        names = ("size", "padding", "pad_if_needed", "fill", "padding_mode")
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names)


def _repeated(given: Any, name: str, count: int) -> tuple[int, ...]:
    values = given if isinstance(given, tuple | list) else (given,)
    if not values or count % len(values):
        counts = "1 or 2" if count == 2 else "1, 2 or 4"
        raise refusal(ValueError, f"{name} is {given}, but it must have {counts} values")
    return tuple(read_size(each, name) for each in values) * (count // len(values))
