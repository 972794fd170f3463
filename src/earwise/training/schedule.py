"""The learning rate as a function of how far a run has come, which makes resuming exact."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from earwise.bounds import Natural, Positive, Settings, Share

_ANNEALED_SHARE = 0.7
_LAST_RATE = 0.005


class ScheduleSettings(Settings, frozen=True):
    kind: Literal["anneal", "constant", "step", "restarts", "cosine"] = "constant"
    warmup_steps: Natural = 0
    period_epochs: Positive = 10.0
    factor: Share = 0.5
    growth: Annotated[float, Meta(ge=1, le=100)] = 1.0
    floor: Share = 0.0


def rate_share(settings: ScheduleSettings, step: int, epoch: float, progress: float) -> float:
    """The share of the optimiser's rate. `step` and `epoch` count from 0; `progress` ends at 1."""
    warm = min(1.0, (step + 1) / max(1, settings.warmup_steps))
    match settings.kind:
        case "constant":
            return warm
        case "anneal":
            return min(warm, max(_LAST_RATE, (1 - progress) / _ANNEALED_SHARE))
        case "step":
            return warm * settings.factor ** int(epoch / settings.period_epochs)
        case "cosine":
            return warm * _half_cosine(min(1.0, progress), settings.floor)
        case "restarts":
            period = settings.period_epochs
            while epoch >= period:
                epoch, period = epoch - period, period * settings.growth
            return warm * _half_cosine(epoch / period, settings.floor)


def _half_cosine(phase: float, floor: float) -> float:
    return floor + (1 - floor) * (1 + math.cos(math.pi * phase)) / 2
