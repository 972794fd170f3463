"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """On a CPU, drawing the mask is the slow part, so each 64-bit draw decides four units."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        if input.device.type != "cpu":
            return super().forward(input)
        draws = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(1 << 63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        # Integer arithmetic gives the 0 or 1 several times faster than a comparison does.
        last_dropped = round(self.p * (_LEVELS - 2)) - _LEVELS // 2
        kept = levels.clamp_(last_dropped, last_dropped + 1).sub_(last_dropped)
        return input * kept.to(input.dtype).div_(1 - self.p)
