"""ndpad.torch.RandomCrop against torchvision's."""

import pickle

import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from ndpad.torch import RandomCrop

IMAGE = torch.arange(3 * 6 * 7, dtype=torch.uint8).reshape(3, 6, 7)


@pytest.mark.parametrize(
    "arguments",
    [
        (4,),
        ((6, 3),),
        ([5], [2]),
        (6, 2, False, 9),
        ((5, 8), (1, 3), False, (200, 201, 202)),
        ((5, 8), (0, 1, 2, 3), False, [200], "constant"),
        (6, (3, 1, 0, 2), False, 9, "edge"),
        (6, 3, False, None, "reflect"),
        (4, (-1, 2, 1, 0), False, 0, "reflect"),
        ((9, 5), None, True, 5),
        ((9, 10), 1, True, 0, "symmetric"),
    ],
)
def test_one_image_and_one_seed_give_torchvisions_crop(arguments):
    def crops(transform, image):
        torch.manual_seed(0)
        return torch.stack([transform(image) for _ in range(12)])

    for image in (IMAGE, IMAGE.float(), IMAGE[None], tv_tensors.Image(IMAGE)):
        ours = pickle.loads(pickle.dumps(RandomCrop(*arguments)))
        assert torch.equal(crops(ours, image), crops(v2.RandomCrop(*arguments), image))


@pytest.mark.parametrize("compiles", [False, True])
def test_each_item_gets_its_own_position_and_all_are_drawn(compiles):
    crop = RandomCrop((6, 7), (1, 0, 0, 2), fill=(200, 201, 202))
    crop = torch.compile(crop, backend="aot_eager", fullgraph=True) if compiles else crop
    padded = v2.Pad((1, 0, 0, 2), fill=(200, 201, 202))(IMAGE)
    choices = torch.stack([padded[:, i : i + 6, j : j + 7] for i in range(3) for j in range(2)])
    torch.manual_seed(0)
    clips = crop(IMAGE.expand(600, 2, 3, 6, 7))
    counts = (clips[:, None] == choices[:, None]).flatten(2).all(2).sum(0)
    assert counts.sum() == 600
    assert counts.min() > 70


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: RandomCrop((1, 2, 3)), ValueError, "size is .* 1 or 2 values"),
        (lambda: RandomCrop(-1), ValueError, "size -1 .* is negative"),
        (lambda: RandomCrop(2, (1, 2, 3)), ValueError, "padding is .* 1, 2 or 4 values"),
        (lambda: RandomCrop(2, 1, 255), TypeError, "pad_if_needed must be a bool"),
        (lambda: RandomCrop(2, padding_mode="mirrored"), ValueError, "mirrored"),
        (lambda: RandomCrop(9, 1)(IMAGE), ValueError, r"size \(9, 9\) is larger than an image"),
        (lambda: RandomCrop(2)(IMAGE.numpy()), TypeError, "takes a Tensor, not a ndarray"),
    ],
)
def test_mistakes_name_their_cause(call, error, message):
    with pytest.raises(error, match=f"^RandomCrop: .*{message}"):
        call()
