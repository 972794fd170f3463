"""The courses' network: dense layers on a window of frames."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Literal

import torch
from msgspec import Meta
from torch import Tensor, nn

from earwise.bounds import Settings, Share, Size
from earwise.networks.dropout import Dropout

Stage = Literal["activation", "norm", "dropout"]
_ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "silu": nn.SiLU, "sigmoid": nn.Sigmoid}
_NORMS = {"none": nn.Identity, "batch": nn.BatchNorm1d, "layer": nn.LayerNorm}


class MlpSettings(Settings, frozen=True, tag_field="kind", tag="mlp"):
    context: Annotated[int, Meta(ge=0, le=200)] = 0
    padding: Literal["edge", "zeros"] = "edge"
    widths: Annotated[tuple[Size, ...], Meta(max_length=100)] | None = None
    activation: Literal["relu", "gelu", "silu", "sigmoid"] = "relu"
    norm: Literal["none", "batch", "layer"] = "none"
    input_norm: bool = False
    dropout: Share | tuple[Share, ...] = 0.0
    order: tuple[Stage, ...] = ("activation", "norm", "dropout")

    def __post_init__(self) -> None:
        if isinstance(self.dropout, tuple) and len(self.dropout) != len(self.widths or ()):
            raise ValueError("dropout must be one number, or one for each of the widths")
        if sorted(self.order) != ["activation", "dropout", "norm"]:
            raise ValueError("order must name activation, norm and dropout once each")

    def build(self, inputs: int, classes: int) -> Mlp:
        return Mlp(self, inputs, classes)


class Mlp(nn.Module):
    def __init__(self, settings: MlpSettings, inputs: int, classes: int) -> None:
        super().__init__()
        assert settings.widths is not None
        self.settings = settings
        widths = [inputs * (2 * settings.context + 1), *settings.widths]
        given = settings.dropout
        dropouts = given if isinstance(given, tuple) else (given,) * len(settings.widths)
        self.input_norm = nn.BatchNorm1d(widths[0]) if settings.input_norm else nn.Identity()
        self.blocks = nn.Sequential()
        for (before, width), dropout in zip(pairwise(widths), dropouts, strict=True):
            stages: dict[Stage, nn.Module] = {
                "activation": _ACTIVATIONS[settings.activation](),
                "norm": _NORMS[settings.norm](width),
                "dropout": Dropout(dropout),
            }
            self.blocks.extend([nn.Linear(before, width), *map(stages.__getitem__, settings.order)])
        self.head = nn.Linear(widths[-1], classes)

    def forward(self, windows: Tensor) -> Tensor:
        """(batch, 2 * context + 1, inputs) to (batch, classes)."""
        logits: Tensor = self.head(self.blocks(self.input_norm(windows.flatten(1))))
        return logits

    def utterance_logits(self, features: Tensor) -> Tensor:
        places = torch.arange(features.shape[0], device=features.device)[:, None]
        return self.forward(self.windows(features.__getitem__, places, places[:1], places[-1:]))

    def windows(
        self, fetch: Callable[[Tensor], Tensor], centres: Tensor, first: Tensor, last: Tensor
    ) -> Tensor:
        """The frames around each centre, padded past its utterance's first and last frames."""
        context = self.settings.context
        wanted = centres + torch.arange(-context, context + 1, device=centres.device)
        inside = torch.minimum(torch.maximum(wanted, first), last)
        if self.settings.padding == "edge":
            return fetch(inside)
        frames = fetch(inside)
        return frames * (inside == wanted).unsqueeze(2).to(frames, non_blocking=frames.is_cuda)
