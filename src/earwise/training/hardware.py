"""Choosing the device and the number format."""

import time
from collections.abc import Callable
from typing import Literal

import torch

from earwise.errors import EarwiseError
from earwise.training.team import ALONE, Team

Precision = Literal["bfloat16", "float32"]
# Casting and the arithmetic between products eat a smaller gain.
_WORTHWHILE_SPEEDUP = 1.6


def choose_device(name: str) -> torch.device:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    usable = [each for each, present in available.items() if present]
    if name != "auto" and name not in usable:
        raise EarwiseError(f"There is no device '{name}' here. Choose auto or {', '.join(usable)}.")
    return torch.device(usable[0] if name == "auto" else name)


def fastest_precision(device: torch.device) -> Precision:
    """A CPU is timed, since some list bfloat16 instructions that PyTorch does not use."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = device.type == "cpu" and (
            _product_seconds(torch.float32) > _WORTHWHILE_SPEEDUP * _product_seconds(torch.bfloat16)
        )
    return "bfloat16" if fast else "float32"


def _product_seconds(dtype: torch.dtype) -> float:
    left, right = torch.ones(1024, 256, dtype=dtype), torch.ones(256, 256, dtype=dtype)
    return best_seconds(lambda: left @ right.T, left.device, least_repeats=5)


def best_seconds(
    work: Callable[[], object],
    device: torch.device,
    least_repeats: int,
    least_seconds: float = 0,
    team: Team = ALONE,
) -> float:
    """The shortest of a few runs, which leaves out warming up."""
    times: list[float] = []
    while len(times) < least_repeats or sum(times) < least_seconds:
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        times.append(team.highest(time.perf_counter() - start))
    return min(times)


def sent(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """A copy to CUDA does not wait for the work queued there."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def autocast(device: torch.device, precision: Precision | None) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")
