"""Dropout that is cheap on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor, nn

_LEAST_POOL = 1 << 21


class Dropout(nn.Dropout):
    """On a CPU, drawing a mask is the slow part, so each is cut at random from one long pool.

    Units of one batch are still dropped independently, and a row meets any of a million masks.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        if input.device.type != "cpu":
            return super().forward(input)
        units = input.numel()
        pool = _pool(self.p, input.dtype, max(_LEAST_POOL, 2 << (units - 1).bit_length()))
        start = int(torch.randint(len(pool) - units, ()))
        return input * pool[start : start + units].view(input.shape)


@lru_cache(maxsize=8)
def _pool(share: float, dtype: torch.dtype, size: int) -> Tensor:
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= share
    return kept.to(dtype).div_(1 - share)
