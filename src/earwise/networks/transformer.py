"""The course's speaker classifier: Transformer layers with no positions, then a mean over time."""

from torch import Tensor, nn

from earwise.bounds import Depth, Settings, Share, Size
from earwise.networks.attention import SelfAttention, check_heads
from earwise.networks.dropout import Dropout
from earwise.networks.voice import VoiceNetwork


class TransformerSettings(Settings, frozen=True, tag_field="kind", tag="transformer"):
    width: Size = 80
    heads: Depth = 2
    layers: Depth = 1
    feed_forward: Size = 256
    dropout: Share = 0.1
    head_norm: bool = False

    def __post_init__(self) -> None:
        check_heads(self.width, self.heads)

    def build(self, inputs: int, classes: int) -> Transformer:
        return Transformer(self, inputs, classes)


class _Layer(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        width, self.dropout = settings.width, Dropout(settings.dropout)
        self.attention = SelfAttention(width, settings.heads, settings.dropout)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, settings.feed_forward),
            nn.ReLU(),
            self.dropout,
            nn.Linear(settings.feed_forward, width),
        )
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, hidden: Tensor, is_real: Tensor | None) -> Tensor:
        hidden = self.first_norm(hidden + self.dropout(self.attention(hidden, is_real)))
        normed: Tensor = self.second_norm(hidden + self.dropout(self.feed_forward(hidden)))
        return normed


class Transformer(VoiceNetwork):
    def __init__(self, settings: TransformerSettings, inputs: int, classes: int) -> None:
        super().__init__(inputs)
        width = settings.width
        self.stem = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.layers))
        norm = nn.BatchNorm1d(width) if settings.head_norm else nn.Identity()
        self.neck = nn.Sequential(nn.Linear(width, width), norm)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(width, classes))

    def _embed(self, scaled: Tensor, is_real: Tensor | None) -> Tensor:
        hidden = self.stem(scaled)
        for layer in self.layers:
            hidden = layer(hidden, is_real)
        mean = hidden.mean(1) if is_real is None else (hidden * is_real).sum(1) / is_real.sum(1)
        embedding: Tensor = self.neck(mean)
        return embedding
