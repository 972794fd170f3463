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
from earwise.networks.voice import MarginSettings, PooledNetwork

_FEED_FORWARD_WIDTHS = 2


class ConformerSettings(MarginSettings, frozen=True, tag_field="kind", tag="conformer"):
    width: Size = 128
    blocks: Depth = 2
    heads: Depth = 4
    reach: Annotated[int, Meta(ge=1, le=15)] = 3
    stride: Annotated[int, Meta(ge=1, le=8)] = 3
    dropout: Share = 0.0

    def __post_init__(self) -> None:
        check_heads(self.width, self.heads)

    def build(self, inputs: int, classes: int) -> Conformer:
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


class Conformer(PooledNetwork):
    def __init__(self, settings: ConformerSettings, inputs: int, classes: int) -> None:
        stem = nn.Linear(inputs * settings.stride, settings.width)
        blocks = [_Block(settings) for _ in range(settings.blocks)]
        super().__init__(settings, inputs, classes, settings.width, settings.stride, stem, blocks)
