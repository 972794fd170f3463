"""A Conformer (Gulati et al. 2020) for speakers, with attentive pooling and a margin."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from earwise.bounds import Depth, Share, Size
from earwise.networks.attention import SelfAttention, check_heads
from earwise.networks.conv_stack import across_time, time_convolution
from earwise.networks.dropout import Dropout
from earwise.networks.voice import (
    AttentivePooling,
    CosineHead,
    MarginSettings,
    VoiceNetwork,
    stacked,
)

_FEED_FORWARD_WIDTHS, _POOLED_WIDTHS = 2, 3


class ConformerSettings(MarginSettings, frozen=True, tag_field="kind", tag="conformer"):
    width: Size = 128
    blocks: Depth = 2
    heads: Depth = 4
    reach: Annotated[int, Meta(ge=1, le=15)] = 3
    stride: Annotated[int, Meta(ge=1, le=8)] = 3
    dropout: Share = 0.0

    def __post_init__(self) -> None:
        check_heads(self.width, self.heads)

    def build(self, inputs: int, classes: int) -> "Conformer":
        return Conformer(self, inputs, classes)


def _feed_forward(width: int) -> nn.Module:
    inner = _FEED_FORWARD_WIDTHS * width
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, inner), nn.SiLU(), nn.Linear(inner, width)
    )


class _Block(nn.Module):
    """The convolution gives the order in time. It has a LayerNorm, which padding cannot skew."""

    def __init__(self, settings: ConformerSettings) -> None:
        super().__init__()
        width, self.dropout = settings.width, Dropout(settings.dropout)
        self.before, self.after = _feed_forward(width), _feed_forward(width)
        self.attention_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = SelfAttention(width, settings.heads, 0.0)
        self.gates = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.across_time = time_convolution(width, 2 * settings.reach + 1, settings.reach)
        self.out = nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, hidden: Tensor, is_real: Tensor | None) -> Tensor:
        hidden = torch.add(hidden, self.dropout(self.before(hidden)), alpha=0.5)
        hidden = hidden + self.dropout(self.attention(self.attention_norm(hidden), is_real))
        gated = functional.glu(self.gates(hidden))
        hidden = hidden + self.dropout(self.out(across_time(self.across_time, gated, is_real)))
        normed: Tensor = self.norm(torch.add(hidden, self.dropout(self.after(hidden)), alpha=0.5))
        return normed


class Conformer(VoiceNetwork):
    def __init__(self, settings: ConformerSettings, inputs: int, classes: int) -> None:
        super().__init__(inputs)
        width, self._stride = settings.width, settings.stride
        self.stem = nn.Linear(inputs * settings.stride, width)
        self.blocks = nn.ModuleList(_Block(settings) for _ in range(settings.blocks))
        self.pooling = AttentivePooling(width, _POOLED_WIDTHS * width, settings.embedding)
        self.head = CosineHead(settings, classes)

    def _embed(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        steps, is_real = stacked(scaled, is_real, self._stride)
        hidden = self.stem(steps)
        for block in self.blocks:
            hidden = block(hidden, is_real)
        embedding: Tensor = self.pooling(hidden, is_real)
        return embedding
