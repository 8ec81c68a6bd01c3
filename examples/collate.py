"""A DataLoader whose samples differ in size: images with captions."""

from typing import Any

import torch
from torch.utils.data import DataLoader

import ndpad

PAD_TOKEN = -100


def collate(samples: list[tuple[torch.Tensor, torch.Tensor]]) -> dict[str, Any]:
    images, captions = zip(*samples, strict=True)
    # Height and width go up to a multiple of 32, and the mask leaves out the channels.
    pixels, mask = ndpad.stack(images, multiple=(32, 32), return_mask=True, along=(1, 2))
    tokens, lengths = ndpad.stack(captions, constant_values=PAD_TOKEN, return_lengths=True)
    return {"pixels": pixels, "mask": mask, "tokens": tokens, "lengths": lengths}


def main() -> None:
    torch.manual_seed(0)
    sizes = torch.randint(20, 200, (12, 3)).tolist()
    samples = [(torch.rand(3, h, w), torch.randint(1000, (words // 10,))) for h, w, words in sizes]
    for batch in DataLoader(samples, batch_size=4, collate_fn=collate, num_workers=2):
        print(
            f"images {tuple(batch['pixels'].shape)}, {batch['mask'].float().mean():.0%} of it data;"
            f" tokens {tuple(batch['tokens'].shape)} of lengths {batch['lengths'].tolist()}"
        )


if __name__ == "__main__":
    main()
