"""The default network: gated depthwise convolutions at a third of the frame rate."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from earwise.bounds import Depth, Settings, Share, Size
from earwise.networks.dropout import Dropout

_STEM_CONTEXT = 4
_FIRST_BLOCK_GAIN = 0.3


class GatedConvSettings(Settings, frozen=True, tag_field="kind", tag="gated-conv"):
    width: Size | None = None
    blocks: Depth | None = None
    reach: Annotated[int, Meta(ge=1, le=15)] = 3
    stride: Annotated[int, Meta(ge=1, le=8)] = 3
    passes: Depth = 1
    dropout: Share = 0.0

    def build(self, inputs: int, classes: int) -> "GatedConv":
        return GatedConv(self, inputs, classes)


class GatedConv(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: GatedConvSettings, inputs: int, classes: int) -> None:
        super().__init__()
        assert settings.width and settings.blocks
        width, self._stride, self._classes = settings.width, settings.stride, classes
        passes = min(settings.passes, settings.stride)
        self._delays = [number * settings.stride // passes for number in range(passes)]
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("deviation", torch.ones(inputs))
        self.stem = nn.Sequential(
            nn.Linear(inputs * (self._stride + 2 * _STEM_CONTEXT), 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, width),
        )
        self.blocks = nn.Sequential(
            *(_Block(width, settings.reach, settings.dropout) for _ in range(settings.blocks))
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, self._stride * classes)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, frames, inputs) to (batch, frames, classes)."""
        batch, frames = features.shape[0], features.shape[1]
        scaled = (features - self.mean) / self.deviation
        padded = functional.pad(scaled, (0, 0, _STEM_CONTEXT, _STEM_CONTEXT + self._stride))
        starts = torch.arange(0, frames, self._stride, device=features.device)[:, None]
        places = starts + torch.arange(self._stride + 2 * _STEM_CONTEXT, device=features.device)
        stacked = padded.index_select(1, places.flatten()).reshape(batch, places.shape[0], -1)
        logits: Tensor = self.head(self.norm(self.blocks(self.stem(stacked))))
        return logits.reshape(batch, -1, self._classes)[:, :frames]

    def utterance_logits(self, features: Tensor) -> Tensor:
        """The mean over several places of the stride's grid, each of which errs differently."""
        frames, delays = features.shape[0], self._delays
        shifted = [
            functional.pad(features - self.mean, (0, 0, delay, delays[-1] - delay))
            for delay in delays
        ]
        logits = self.forward(torch.stack(shifted) + self.mean)
        aligned = [logits[number, delay:][:frames] for number, delay in enumerate(delays)]
        return torch.stack(aligned).mean(dim=0)


class _Block(nn.Module):
    def __init__(self, width: int, reach: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.value, self.gate, self.out = (nn.Linear(width, width) for _ in range(3))
        # Time runs down the height of a channels-last image: nothing is copied, and oneDNN's
        # gradient is twice as fast as along the width.
        self.across_time = nn.Conv2d(
            width, width, (2 * reach + 1, 1), padding=(reach, 0), groups=width
        )
        self.dropout = Dropout(dropout)
        self.out.weight.data *= _FIRST_BLOCK_GAIN

    def forward(self, hidden: Tensor) -> Tensor:
        normed = self.norm(hidden)
        image = self.value(normed).unsqueeze(2).permute(0, 3, 1, 2)
        values = self.across_time(image).permute(0, 2, 3, 1).squeeze(2)
        return torch.add(
            hidden, self.dropout(self.out(values * functional.silu(self.gate(normed))))
        )
