"""Gradients taken at slightly wrong weights, which steers a long run away from memorising."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import torch
from torch import Tensor, nn

_LEAST_POOL = 1 << 21


@contextmanager
def noisy_weights(network: nn.Module, share: float) -> Iterator[None]:
    """`share` is the noise's deviation over that of each matrix or kernel."""
    if not share:
        yield
        return
    weights = [weight.data for weight in network.parameters() if weight.ndim > 1]
    # Drawing is slow on a CPU, so the noise is cut at random from one long pool.
    pool = _pool(max(_LEAST_POOL, 2 * max(map(Tensor.numel, weights))), weights[0].device)
    starts = torch.randint(len(pool) // 2, (len(weights),)).tolist()
    noises = [
        pool[start : start + weight.numel()].view(weight.shape) * (share * weight.std())
        for weight, start in zip(weights, starts, strict=True)
    ]
    torch._foreach_add_(weights, noises)
    try:
        yield
    finally:
        torch._foreach_sub_(weights, noises)


@lru_cache(maxsize=2)
def _pool(size: int, device: torch.device) -> Tensor:
    return torch.randn(size, generator=torch.Generator().manual_seed(0)).to(device)
