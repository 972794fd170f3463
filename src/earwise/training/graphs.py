"""A front end and a network, joined as the model file runs them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.networks.causal_conv import CausalConv
from earwise.networks.deep_kws import DeepKws
from earwise.networks.front_ends import FrontEnd, LiveLogMel
from earwise.networks.voice import VoiceNetwork
from earwise.runtime.metadata import Stepping
from earwise.training.phones import PhoneNetwork

Network = PhoneNetwork | VoiceNetwork
Stepper = CausalConv | DeepKws


class UtteranceGraph(nn.Module):
    """Where it takes both samples and features, the caller leaves one of them empty."""

    def __init__(self, front_end: FrontEnd, network: Network, inputs: list[str]) -> None:
        super().__init__()
        self.front_end, self.network, self._inputs = front_end, network, inputs

    def forward(self, *values: Tensor) -> tuple[Tensor, ...]:
        """The scores, and for speakers the embedding."""
        extract = self.front_end.extract
        parts = [
            extract(value) if name == "samples" and extract else value
            for name, value in zip(self._inputs, values, strict=True)
        ]
        features = self.front_end(torch.cat(parts))
        if not isinstance(self.network, VoiceNetwork):
            return (self.network.utterance_logits(features).log_softmax(dim=1),)
        embedding = self.network.embed(features[None])
        return self.network.head(embedding).log_softmax(dim=1), functional.normalize(embedding)


class StepGraph(nn.Module):
    def __init__(self, front_end: FrontEnd, network: Network) -> None:
        super().__init__()
        assert isinstance(front_end.extract, LiveLogMel) and isinstance(network, Stepper)
        self.front_end, self.network, self.extract = front_end, network, front_end.extract
        self.state_sizes = [self.extract.state_size, *network.state_sizes]

    def forward(self, samples: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        sums, *pasts = state.split(self.state_sizes)
        features, sums = self.extract.advance(samples, sums)
        logits, pasts = self.network.advance(self.front_end(features), pasts)
        return logits.log_softmax(dim=1), torch.cat([sums, *pasts])


def stepping_of(front_end: FrontEnd, network: Network) -> Stepping | None:
    """None where either part needs whole utterances."""
    if isinstance(front_end.extract, LiveLogMel) and isinstance(network, Stepper):
        return Stepping(network.stride, network.delay)
    return None
