"""What the convolutional networks share: gated depthwise blocks at a fraction of the frame rate."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from earwise.bounds import Depth, Settings, Share, Size
from earwise.networks.dropout import Dropout

STEM_CONTEXT = 4
_FIRST_BLOCK_GAIN = 0.3


class ConvSettings(Settings, frozen=True):
    width: Size | None = None
    blocks: Depth | None = None
    reach: Annotated[int, Meta(ge=1, le=15)] = 3
    stride: Annotated[int, Meta(ge=1, le=8)] = 3
    dropout: Share = 0.0


def time_convolution(width: int, span: int, padding: int) -> nn.Conv2d:
    """Time runs down the height of a channels-last image: nothing is copied, and oneDNN's gradient
    is twice as fast as along the width."""
    return nn.Conv2d(width, width, (span, 1), padding=(padding, 0), groups=width)


def across_time(convolution: nn.Conv2d, values: Tensor, is_real: Tensor | None = None) -> Tensor:
    """(..., steps, width), in which the steps that only pad a clip count as zeros."""
    batch, width = values.shape[:-2], convolution.in_channels
    values = values if is_real is None else values * is_real
    mixed: Tensor = convolution(values.reshape(*batch or [1], -1, 1, width).permute(0, 3, 1, 2))
    return mixed.permute(0, 2, 3, 1).reshape(*batch, -1, width)


class GatedBlock(nn.Module):
    def __init__(self, width: int, span: int, padding: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.value, self.gate, self.out = (nn.Linear(width, width) for _ in range(3))
        self.across_time = time_convolution(width, span, padding)
        self.dropout = Dropout(dropout)
        self.out.weight.data *= _FIRST_BLOCK_GAIN

    def forward(self, hidden: Tensor, is_real: Tensor | None = None) -> Tensor:
        normed = self.norm(hidden)
        return self._updated(
            hidden, normed, across_time(self.across_time, self.value(normed), is_real)
        )

    def advance(self, hidden: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        """For a block with no padding, which reads the values of `past` steps instead."""
        normed = self.norm(hidden)
        values = self.value(normed)
        values = torch.cat([past.to(values.dtype), values], dim=-2)
        latest = values[..., 1 - self.across_time.kernel_size[0] :, :]
        return self._updated(hidden, normed, across_time(self.across_time, values)), latest

    def _updated(self, hidden: Tensor, normed: Tensor, mixed: Tensor) -> Tensor:
        return torch.add(hidden, self.dropout(self.out(mixed * functional.silu(self.gate(normed)))))


class ConvStack(nn.Module):
    """A step reads `stem_frames` frames, and answers for `stride` of them.

    The batch dimension is optional: without it, ONNX Runtime adds each bias within its product.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        settings: ConvSettings,
        inputs: int,
        classes: int,
        stem_frames: int,
        span: int,
        padding: int,
    ) -> None:
        super().__init__()
        width = settings.width
        assert width and settings.blocks
        self.stride, self._stem_frames, self._classes = settings.stride, stem_frames, classes
        self._stem_inputs = inputs * stem_frames
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("deviation", torch.ones(inputs))
        self.stem = nn.Sequential(
            nn.Linear(self._stem_inputs, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        self.blocks = nn.Sequential(
            *(GatedBlock(width, span, padding, settings.dropout) for _ in range(settings.blocks))
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, self.stride * classes)

    def _scaled(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.deviation

    def _steps(self, padded: Tensor, frames: int) -> Tensor:
        starts = torch.arange(0, frames, self.stride, device=padded.device)[:, None]
        places = starts + torch.arange(self._stem_frames, device=padded.device)
        stacked = padded.index_select(padded.ndim - 2, places.flatten())
        steps: Tensor = self.stem(stacked.reshape(*padded.shape[:-2], -1, self._stem_inputs))
        return steps

    def _logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.head(self.norm(hidden))
        return logits.reshape(*hidden.shape[:-2], -1, self._classes)
