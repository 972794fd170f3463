"""The default network: gated convolutions that look both ways."""

import torch
from torch import Tensor
from torch.nn import functional

from earwise.bounds import Depth
from earwise.networks.conv_stack import STEM_CONTEXT, ConvSettings, ConvStack


class GatedConvSettings(ConvSettings, frozen=True, tag_field="kind", tag="gated-conv"):
    passes: Depth = 1

    def build(self, inputs: int, classes: int) -> GatedConv:
        return GatedConv(self, inputs, classes)


class GatedConv(ConvStack):
    def __init__(self, settings: GatedConvSettings, inputs: int, classes: int) -> None:
        stem_frames, reach = settings.stride + 2 * STEM_CONTEXT, settings.reach
        super().__init__(settings, inputs, classes, stem_frames, span=2 * reach + 1, padding=reach)
        passes = min(settings.passes, settings.stride)
        self._delays = [number * settings.stride // passes for number in range(passes)]

    def forward(self, features: Tensor) -> Tensor:
        """(batch, frames, inputs) to (batch, frames, classes)."""
        frames = features.shape[1]
        padding = 0, 0, STEM_CONTEXT, STEM_CONTEXT + self.stride
        steps = self._steps(functional.pad(self._scaled(features), padding), frames)
        return self._logits(self.blocks(steps))[:, :frames]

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
