"""Deep KWS's network: an MLP whose window holds more of the past than of the future."""

from collections.abc import Callable
from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor

from earwise.networks.mlp import Mlp, MlpSettings


class DeepKwsSettings(MlpSettings, frozen=True, tag="deep-kws"):
    ahead: Annotated[int, Meta(ge=0, le=50)] = 10
    """Of the window's 2 * context + 1 frames."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ahead > 2 * self.context or not self.context or self.padding != "zeros":
            raise ValueError("deep-kws needs padding = zeros, and a context that holds `ahead`")

    def build(self, inputs: int, classes: int) -> DeepKws:
        return DeepKws(self, inputs, classes)


class DeepKws(Mlp):
    stride = 1

    def __init__(self, settings: DeepKwsSettings, inputs: int, classes: int) -> None:
        super().__init__(settings, inputs, classes)
        self.delay, self._past = settings.ahead, (2 * settings.context, inputs)
        self.state_sizes = [2 * settings.context * inputs]

    def windows(
        self, fetch: Callable[[Tensor], Tensor], centres: Tensor, first: Tensor, last: Tensor
    ) -> Tensor:
        return super().windows(fetch, centres - self.settings.context + self.delay, first, last)

    def frame_logits(self, features: Tensor) -> Tensor:
        return torch.stack(list(map(self.utterance_logits, features)))

    def advance(self, features: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The logits are those of the frames `delay` earlier."""
        padded, past = torch.cat([state[0].view(self._past), features]), self._past[0]
        places = torch.arange(features.shape[0])[:, None] + torch.arange(past + 1)
        return self.forward(padded[places]), [padded[-past:].reshape(-1)]
