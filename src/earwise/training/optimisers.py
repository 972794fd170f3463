"""The optimisers that a recipe can name."""

from typing import Literal

from torch import nn, optim

from earwise.bounds import Amount, Positive, Settings, Share
from earwise.training.soap import Soap

_SOAP_VECTOR_RATE = 0.5


class OptimiserSettings(Settings, frozen=True):
    kind: Literal["soap", "adamw", "adam", "sgd"] = "adamw"
    rate: Positive = 1e-3
    weight_decay: Amount = 0.0
    momentum: Share = 0.0


def build_optimisers(settings: OptimiserSettings, network: nn.Module) -> list[optim.Optimizer]:
    """Weight decay is decoupled for SOAP and AdamW, and an L2 penalty for Adam and SGD."""
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    rate, decay = settings.rate, settings.weight_decay
    if settings.kind == "sgd":
        return [optim.SGD(weights, rate, settings.momentum, weight_decay=decay)]
    if settings.kind == "soap":
        others = [weight for weight in weights if weight.ndim != 2]
        return [
            Soap((weight for weight in weights if weight.ndim == 2), rate, decay),
            optim.Adam(others, _SOAP_VECTOR_RATE * rate, (0.9, 0.99), fused=True),
        ]
    adam = optim.AdamW if settings.kind == "adamw" else optim.Adam
    return [adam(weights, rate, weight_decay=decay, fused=True)]
