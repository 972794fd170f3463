"""A bidirectional LSTM on whole utterances."""

import torch
from torch import Tensor, nn

from earwise.bounds import Depth, Settings, Share, Size
from earwise.networks.dropout import Dropout


class BiLstmSettings(Settings, frozen=True, tag_field="kind", tag="bilstm"):
    width: Size = 256
    layers: Depth = 3
    dropout: Share = 0.2

    def build(self, inputs: int, classes: int) -> BiLstm:
        return BiLstm(self, inputs, classes)


class BiLstm(nn.Module):
    """Each direction is its own LSTM, as packed sequences miss the fast CPU kernels.

    The backward one reads every utterance reversed within its own length, so that padding always
    comes last and reaches no real frame.
    """

    def __init__(self, settings: BiLstmSettings, inputs: int, classes: int) -> None:
        super().__init__()
        sizes = [inputs] + [2 * settings.width] * (settings.layers - 1)
        self.onward, self.backward = (
            nn.ModuleList(nn.LSTM(size, settings.width, batch_first=True) for size in sizes)
            for _ in range(2)
        )
        self.dropout = Dropout(settings.dropout)
        self.head = nn.Linear(2 * settings.width, classes)

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        """(batch, frames, inputs) to (batch, frames, classes)."""

        def reversed_in_time(values: Tensor) -> Tensor:
            if lengths is None:
                return values.flip(1)
            frames = values.shape[1]
            order = (lengths[:, None] - 1 - torch.arange(frames, device=lengths.device)) % frames
            return values.gather(1, order[..., None].expand_as(values))

        if torch.is_autocast_enabled("cpu"):
            features = features.bfloat16()  # so that PyTorch picks a kernel that this CPU has
        for layer, (onward, backward) in enumerate(zip(self.onward, self.backward, strict=True)):
            features = self.dropout(features) if layer else features
            from_future = reversed_in_time(backward(reversed_in_time(features))[0])
            features = torch.cat([onward(features)[0], from_future], dim=2)
        logits: Tensor = self.head(features)
        return logits

    def utterance_logits(self, features: Tensor) -> Tensor:
        return self.forward(features[None])[0]
