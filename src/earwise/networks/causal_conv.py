"""Gated convolutions for live audio: a short look ahead, and a state for all that came before."""

import math
from collections.abc import Iterable
from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from earwise.networks.conv_stack import STEM_CONTEXT, ConvSettings, ConvStack, GatedBlock


class CausalConvSettings(ConvSettings, frozen=True, tag_field="kind", tag="causal-conv"):
    ahead: Annotated[int, Meta(ge=0, le=50)] = 11

    def build(self, inputs: int, classes: int) -> CausalConv:
        return CausalConv(self, inputs, classes)


class CausalConv(ConvStack):
    def __init__(
        self, settings: CausalConvSettings, inputs: int, classes: int, head_blocks: int = 0
    ) -> None:
        past_frames, past_steps = STEM_CONTEXT + settings.ahead, 2 * settings.reach
        stem_frames = past_frames + settings.stride
        super().__init__(settings, inputs, classes, stem_frames, span=past_steps + 1, padding=0)
        self.delay, self._past_frames = settings.ahead, past_frames
        self._stem_past, self._block_past = (
            (past_frames, inputs),
            (past_steps, self.head.in_features),
        )
        self._block_count = len(self.blocks) + head_blocks
        self.state_sizes = [past_frames * inputs, self._block_count * math.prod(self._block_past)]

    def forward(self, features: Tensor) -> Tensor:
        """(batch, frames, inputs) to (batch, frames, classes), from a fresh state."""
        frames = features.shape[1]
        padding = self.delay + (-frames - self.delay) % self.stride
        padded = functional.pad(self._scaled(features), (0, 0, 0, padding))
        return self._advance(padded, self._fresh(features))[0][:, self.delay :][:, :frames]

    def encoded(self, features: Tensor) -> Tensor:
        """Whole steps to what the head reads, from a fresh state."""
        hidden, _ = self._encode(self._scaled(features), self._fresh(features))
        encoded: Tensor = self.norm(hidden)
        return encoded

    def _fresh(self, features: Tensor) -> list[Tensor]:
        shapes = self._stem_past, *[self._block_past] * self._block_count
        return [features.new_zeros(features.shape[0], *shape) for shape in shapes]

    def utterance_logits(self, features: Tensor) -> Tensor:
        return self.forward(features[None])[0]

    def advance(self, features: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Whole steps of one stream. The logits are those of the frames `delay` earlier."""
        block_pasts = state[1].view(-1, self._block_past[1]).split(self._block_past[0])
        pasts = [state[0].view(self._stem_past), *block_pasts]
        logits, pasts = self._advance(self._scaled(features), pasts)
        return logits, [pasts[0].reshape(-1), torch.cat(pasts[1:]).view(-1)]

    def _advance(self, scaled: Tensor, pasts: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        hidden, latest = self._encode(scaled, pasts)
        return self._logits(hidden), latest

    def _encode(self, scaled: Tensor, pasts: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        padded = torch.cat([pasts[0], scaled], dim=-2)
        hidden = self._steps(padded, scaled.shape[scaled.ndim - 2])
        hidden, latest = advanced(self.blocks, hidden, pasts[1:])
        return hidden, [padded[..., -self._past_frames :, :], *latest]


def advanced(
    blocks: Iterable[nn.Module], hidden: Tensor, pasts: list[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    latest = []
    for block, past in zip(blocks, pasts, strict=False):
        assert isinstance(block, GatedBlock)
        hidden, values = block.advance(hidden, past)
        latest.append(values)
    return hidden, latest
