"""A DataLoader whose samples differ in size: images with captions."""

from functools import partial

import torch
from torch.utils.data import DataLoader

import ndpad

collate = partial(
    ndpad.stack,
    multiple={"image": (32, 32)},
    max_shape={"caption": 16},
    constant_values={"caption": -100},
    dtype={"image": torch.float32},
    return_lengths={"caption": True},
    return_mask={"image": True},
    along={"image": (1, 2)},  # The mask leaves out the channels.
)


def main() -> None:
    torch.manual_seed(0)
    sizes = torch.randint(20, 200, (12, 3)).tolist()
    samples = [
        {
            "image": torch.randint(256, (3, height, width), dtype=torch.uint8),
            "caption": list(range(words // 10)),
            "name": f"{height}x{width}.png",
        }
        for height, width, words in sizes
    ]
    for batch, lengths, mask in DataLoader(samples, 4, collate_fn=collate, num_workers=2):
        print(
            f"images {tuple(batch['image'].shape)}, {mask['image'].float().mean():.0%} of it data;"
            f" captions {tuple(batch['caption'].shape)} of lengths {lengths['caption'].tolist()};"
            f" first {batch['name'][0]}"
        )


if __name__ == "__main__":
    main()
