"""What the speaker networks share: a clip in, and one embedding and one row of logits out."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.bounds import Positive, Settings, Share, Size

_LEAST_VARIANCE = 1e-4
_ATTENTION_WIDTH, _POOLED_WIDTHS = 64, 3


class MarginSettings(Settings, frozen=True):
    """Logits are `scale` times a cosine. Training asks the right one to win by `margin`."""

    embedding: Size = 192
    scale: Positive = 30.0
    margin: Share = 0.2


class VoiceNetwork(nn.Module):
    mean: Tensor
    deviation: Tensor
    head: nn.Module

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("deviation", torch.ones(inputs))

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        """(batch, frames, inputs) to (batch, classes). Frames past a clip's length are padding."""
        logits: Tensor = self.head(self.embed(features, lengths))
        return logits

    def embed(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        scaled = (features - self.mean) / self.deviation
        if lengths is None:
            return self._embed(scaled, None)
        is_real = torch.arange(features.shape[1], device=lengths.device) < lengths[:, None]
        return self._embed(scaled * is_real[..., None], is_real[..., None])

    def _embed(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        """`is_real` is (batch, frames, 1), or None where nothing is padded."""
        raise NotImplementedError


def _stacked(frames: Tensor, is_real: Tensor | None, stride: int) -> tuple[Tensor, Tensor | None]:
    """Every `stride` frames side by side, as one step."""
    steps = (frames.shape[1] + stride - 1) // stride
    padded = functional.pad(frames, (0, 0, 0, stride - 1))[:, : steps * stride]
    is_real = None if is_real is None else is_real[:, ::stride]
    return padded.reshape(frames.shape[0], -1, stride * int(frames.shape[2])), is_real


class AttentivePooling(nn.Module):
    """Steps to one vector, from their weighted mean and deviation."""

    def __init__(self, width: int, pooled_width: int, embedding: int) -> None:
        super().__init__()
        self.norm, self.expand = nn.LayerNorm(width), nn.Linear(width, pooled_width)
        self.attention = nn.Sequential(
            nn.Linear(width, _ATTENTION_WIDTH), nn.Tanh(), nn.Linear(_ATTENTION_WIDTH, 1)
        )
        self.neck = nn.Sequential(
            nn.BatchNorm1d(2 * pooled_width),
            nn.Linear(2 * pooled_width, embedding, bias=False),
            nn.BatchNorm1d(embedding, affine=False),
        )

    def forward(self, hidden: Tensor, is_real: Tensor | None) -> Tensor:
        normed = self.norm(hidden)
        values, interest = functional.relu(self.expand(normed)), self.attention(normed)
        if is_real is not None:
            interest = interest.masked_fill(~is_real, -torch.inf)
        weights = interest.float().softmax(dim=1).transpose(1, 2)
        mean, square = ((weights @ each)[:, 0].float() for each in (values, values * values))
        deviation = ((square - mean * mean).clamp(min=0) + _LEAST_VARIANCE).sqrt()
        embedding: Tensor = self.neck(torch.cat([mean, deviation], dim=1))
        return embedding


class CosineHead(nn.Module):
    def __init__(self, settings: MarginSettings, classes: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            torch.randn(classes, settings.embedding) / settings.embedding**0.5
        )
        self._scale = settings.scale

    def forward(self, embedding: Tensor) -> Tensor:
        unit, people = functional.normalize(embedding), functional.normalize(self.weight)
        return functional.linear(self._scale * unit, people)


class PooledNetwork(VoiceNetwork):
    """A stem that reads `stride` frames a step, masked blocks, pooling and a cosine head."""

    def __init__(
        self,
        settings: MarginSettings,
        inputs: int,
        classes: int,
        width: int,
        stride: int,
        stem: nn.Module,
        blocks: Iterable[nn.Module],
    ) -> None:
        super().__init__(inputs)
        self._stride, self.stem, self.blocks = stride, stem, nn.ModuleList(blocks)
        self.pooling = AttentivePooling(width, _POOLED_WIDTHS * width, settings.embedding)
        self.head = CosineHead(settings, classes)

    def _embed(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        steps, is_real = _stacked(scaled, is_real, self._stride)
        hidden = self.stem(steps)
        for block in self.blocks:
            hidden = block(hidden, is_real)
        embedding: Tensor = self.pooling(hidden, is_real)
        return embedding
