"""Public models with random weights, small enough for a CPU. Nothing is downloaded.

Each builder returns a model and its inputs, and imports the model's library itself. ``size`` is
the side of an image.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

Network = tuple[nn.Module, tuple[Tensor, ...]]


def resnet18(size: int = 64, batch: int = 2) -> Network:
    """Its convolutions and its pooling have their own zeros, so it never calls a pad."""
    import timm

    return timm.create_model("resnet18", num_classes=10), (torch.rand(batch, 3, size, size),)


def efficientnet(size: int = 64, batch: int = 2) -> Network:
    """TensorFlow's "same" padding, by ``F.pad`` before each strided convolution."""
    import timm

    model = timm.create_model("tf_efficientnet_b0", num_classes=10)
    return model, (torch.rand(batch, 3, size, size),)


def autoencoder(size: int = 32, batch: int = 2) -> Network:
    """Stable Diffusion's VAE. Its halves are ``encoder`` and ``decoder``, with 4 latents."""
    import diffusers

    model = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
        block_out_channels=(16, 32, 32),
        norm_num_groups=8,
    )
    return model, (torch.rand(batch, 3, size, size),)


def video_autoencoder(size: int = 32, batch: int = 1) -> Network:
    """Wan's VAE on five frames, whose causal convolutions all call ``F.pad``."""
    import diffusers

    model = diffusers.AutoencoderKLWan(
        base_dim=8, z_dim=4, num_res_blocks=1, latents_mean=[0.0] * 4, latents_std=[1.0] * 4
    )
    return model, (torch.rand(batch, 3, 5, size, size),)


class UNet(nn.Module):
    """Two levels, down by pooling and up by transposed convolutions."""

    def __init__(self, padding_mode: str = "zeros", width: int = 8) -> None:
        super().__init__()

        def stage(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode=padding_mode),
                nn.ReLU(),
                nn.Conv2d(outputs, outputs, 3, padding=1, padding_mode=padding_mode),
                nn.ReLU(),
            )

        self.first = stage(3, width)
        self.downs = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(3, 2, 1), stage(each, 2 * each))
            for each in (width, 2 * width)
        )
        self.ups = nn.ModuleList(
            [
                nn.ConvTranspose2d(4 * width, 2 * width, 4, 2, padding=1),
                nn.ConvTranspose2d(2 * width, width, 3, 2, padding=1, output_padding=1),
            ]
        )
        self.joins = nn.ModuleList(stage(2 * each, each) for each in (2 * width, width))
        self.last = nn.Conv2d(width, 3, 1)

    def forward(self, image: Tensor) -> Tensor:
        skipped, features = [], self.first(image)
        for down in self.downs:
            skipped.append(features)
            features = down(features)
        for up, join in zip(self.ups, self.joins, strict=True):
            features = join(torch.cat([skipped.pop(), up(features)], 1))
        return self.last(features)


def unet(size: int = 32, batch: int = 2, padding_mode: str = "zeros") -> Network:
    return UNet(padding_mode), (torch.rand(batch, 3, size, size),)


class Listener(nn.Module):
    """Whisper's encoder behind a log spectrogram, whose ``torch.stft`` pads in PyTorch's C++."""

    def __init__(self, frames: int) -> None:
        from transformers.models.whisper import modeling_whisper as whisper

        super().__init__()
        self.register_buffer("window", torch.hann_window(400))
        self.register_buffer("bands", torch.rand(80, 201))
        sizes = {"d_model": 64, "encoder_ffn_dim": 128, "max_source_positions": frames // 2}
        config = whisper.WhisperConfig(encoder_layers=2, encoder_attention_heads=2, **sizes)
        self.encoder = whisper.WhisperEncoder(config)

    def forward(self, sound: Tensor) -> Any:
        spectrum = torch.stft(sound, 400, 160, window=self.window, return_complex=True)
        return self.encoder((self.bands @ spectrum[..., :-1].abs().square()).log10())


def whisper(size: int = 200, batch: int = 2) -> Network:
    """Here ``size`` counts frames of 10 ms."""
    return Listener(size), (torch.randn(batch, 160 * size),)


def swin(size: int = 64, batch: int = 2) -> Network:
    """It pads each layer's features to whole windows, often by nothing."""
    import transformers

    config = transformers.SwinConfig(image_size=size, embed_dim=24, depths=[2, 2], num_heads=[2, 4])
    return transformers.SwinModel(config), (torch.rand(batch, 3, size, size),)


NETWORKS: dict[str, Callable[..., Network]] = {
    "ResNet-18": resnet18,
    "tf_efficientnet_b0": efficientnet,
    "AutoencoderKL": autoencoder,
    "Wan VAE": video_autoencoder,
    "U-Net": unet,
    "Whisper": whisper,
    "Swin": swin,
}


def main_output(result: Any) -> Tensor:
    """The libraries return records, whose first field is the tensor."""
    return next(iter(result.values())) if isinstance(result, Mapping) else result
