"""The default speaker network: gated convolutions, attentive pooling and a margin."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn

from earwise.bounds import Depth, Share, Size
from earwise.networks.conv_stack import GatedBlock
from earwise.networks.voice import MarginSettings, PooledNetwork

_LOUDNESS_EXPONENT = 0.4


class VoiceConvSettings(MarginSettings, frozen=True, tag_field="kind", tag="voice-conv"):
    width: Size | None = None
    blocks: Depth | None = None
    reach: Annotated[int, Meta(ge=1, le=15)] = 2
    stride: Annotated[int, Meta(ge=1, le=8)] = 3
    dropout: Share = 0.0
    centre: Share = 0.0

    def build(self, inputs: int, classes: int) -> VoiceConv:
        return VoiceConv(self, inputs, classes)


class VoiceConv(PooledNetwork):
    def __init__(self, settings: VoiceConvSettings, inputs: int, classes: int) -> None:
        width, reach, stride = settings.width, settings.reach, settings.stride
        assert width and settings.blocks
        stem = nn.Sequential(
            nn.Linear(inputs * stride, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        blocks = [
            GatedBlock(width, 2 * reach + 1, reach, settings.dropout)
            for _ in range(settings.blocks)
        ]
        super().__init__(settings, inputs, classes, width, stride, stem, blocks)
        self._centre = settings.centre

    def _embed(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        return super()._embed(self._centred(scaled, is_real) if self._centre else scaled, is_real)

    def _centred(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        """Less a share of the speech's mean spectrum, which is part voice and part microphone."""
        loudness = _LOUDNESS_EXPONENT * (scaled * self.deviation).mean(dim=2, keepdim=True)
        if is_real is not None:
            loudness = loudness.masked_fill(~is_real, -torch.inf)
        centred = scaled - self._centre * (loudness.softmax(dim=1) * scaled).sum(1, keepdim=True)
        return centred if is_real is None else centred * is_real
