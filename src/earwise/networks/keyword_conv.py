"""The default keyword network: a streaming encoder, and a head that scores each word's states."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn

from earwise.networks.causal_conv import CausalConv, CausalConvSettings, advanced
from earwise.networks.conv_stack import GatedBlock
from earwise.networks.dropout import Dropout

_HEAD_WIDTH, _HEAD_DROPOUT = 192, 0.25
_FIRST_STATE_LOGIT = -3.0


class KeywordConvSettings(CausalConvSettings, frozen=True, tag="keyword-conv"):
    fixed: bool = False
    """Whether only the head learns."""
    head_blocks: Annotated[int, Meta(ge=0, le=20)] | None = 0

    def build(self, inputs: int, classes: int) -> KeywordConv:
        return KeywordConv(self, inputs, classes)


class KeywordHead(nn.Module):
    """The last two columns are other speech and silence."""

    def __init__(self, settings: KeywordConvSettings, columns: int) -> None:
        super().__init__()
        width, span = settings.width or 0, 2 * settings.reach + 1
        self.dropout = Dropout(_HEAD_DROPOUT * settings.fixed)
        self.blocks = nn.ModuleList(
            GatedBlock(width, span, 0, settings.dropout) for _ in range(settings.head_blocks or 0)
        )
        self.direct = nn.Linear(width, columns)
        self.direct.bias.data[:-2] = _FIRST_STATE_LOGIT
        self.deep = nn.Sequential(
            nn.Linear(width, _HEAD_WIDTH), nn.SiLU(), nn.Linear(_HEAD_WIDTH, columns)
        )
        self._past = span - 1, width

    def forward(self, encoded: Tensor) -> Tensor:
        """(batch, steps, width) to logits, from a fresh state."""
        pasts = [encoded.new_zeros(len(encoded), *self._past)] * len(self.blocks)
        return self.advance(encoded, pasts)[0]

    def advance(self, encoded: Tensor, pasts: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        hidden, latest = advanced(self.blocks, self.dropout(encoded), pasts)
        return self.direct(hidden) + self.deep(hidden), latest


class KeywordConv(CausalConv):
    head: KeywordHead  # type: ignore[assignment]

    def __init__(self, settings: KeywordConvSettings, inputs: int, classes: int) -> None:
        super().__init__(settings, inputs, classes, settings.head_blocks or 0)
        self.requires_grad_(not settings.fixed)
        self.head, self.fixed = KeywordHead(settings, classes), settings.fixed
        self.late_steps = (self.stride // 2 + self.delay) // self.stride
        """Before the one that answers for the middle of the first step."""

    def forward(self, features: Tensor) -> Tensor:
        """Logits for each step. Where the encoder is fixed, give its outputs instead."""
        logits: Tensor = self.head(features if self.fixed else self.encoded(features))
        return logits[:, self.late_steps :]

    def frame_logits(self, features: Tensor) -> Tensor:
        return super().forward(features)

    def utterance_logits(self, features: Tensor) -> Tensor:
        return self.frame_logits(features[None])[0]

    def _advance(self, scaled: Tensor, pasts: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        own = 1 + len(self.blocks)
        hidden, latest = self._encode(scaled, pasts[:own])
        logits, head_latest = self.head.advance(self.norm(hidden), pasts[own:])
        repeated = torch.cat([logits] * self.stride, dim=-1)
        return repeated.reshape(*logits.shape[:-2], -1, self._classes), latest + head_latest
