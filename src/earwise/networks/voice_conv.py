"""The default speaker network: gated convolutions, attentive pooling and a margin."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn

from earwise.bounds import Depth, Share, Size
from earwise.networks.conv_stack import GatedBlock
from earwise.networks.voice import (
    AttentivePooling,
    CosineHead,
    MarginSettings,
    VoiceNetwork,
    stacked,
)

_POOLED_WIDTHS = 3
_LOUDNESS_EXPONENT = 0.4


class VoiceConvSettings(MarginSettings, frozen=True, tag_field="kind", tag="voice-conv"):
    width: Size | None = None
    blocks: Depth | None = None
    reach: Annotated[int, Meta(ge=1, le=15)] = 2
    stride: Annotated[int, Meta(ge=1, le=8)] = 3
    dropout: Share = 0.0
    centre: Share = 0.0

    def build(self, inputs: int, classes: int) -> "VoiceConv":
        return VoiceConv(self, inputs, classes)


class VoiceConv(VoiceNetwork):
    def __init__(self, settings: VoiceConvSettings, inputs: int, classes: int) -> None:
        super().__init__(inputs)
        width, reach, self._stride = settings.width, settings.reach, settings.stride
        self._centre = settings.centre
        assert width and settings.blocks
        self.stem = nn.Sequential(
            nn.Linear(inputs * self._stride, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        self.blocks = nn.ModuleList(
            GatedBlock(width, 2 * reach + 1, reach, settings.dropout)
            for _ in range(settings.blocks)
        )
        self.pooling = AttentivePooling(width, _POOLED_WIDTHS * width, settings.embedding)
        self.head = CosineHead(settings, classes)

    def _embed(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        if self._centre:
            scaled = self._centred(scaled, is_real)
        steps, is_real = stacked(scaled, is_real, self._stride)
        hidden = self.stem(steps)
        for block in self.blocks:
            hidden = block(hidden, is_real)
        embedding: Tensor = self.pooling(hidden, is_real)
        return embedding

    def _centred(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        """Less a share of the speech's mean spectrum, which is part voice and part microphone."""
        loudness = _LOUDNESS_EXPONENT * (scaled * self.deviation).mean(dim=2, keepdim=True)
        if is_real is not None:
            loudness = loudness.masked_fill(~is_real, -torch.inf)
        centred = scaled - self._centre * (loudness.softmax(dim=1) * scaled).sum(1, keepdim=True)
        return centred if is_real is None else centred * is_real
