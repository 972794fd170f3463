"""Self-attention that ignores padding. PyTorch's own module exports for one length only."""

from torch import Tensor, nn
from torch.nn import functional


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.project, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self._heads, self._head_width, self._dropout = heads, width // heads, dropout
        nn.init.xavier_uniform_(self.project.weight)
        for layer in (self.project, self.out):
            nn.init.zeros_(layer.bias)

    def forward(self, hidden: Tensor, is_real: Tensor | None) -> Tensor:
        batch = hidden.shape[0]
        parts = self.project(hidden).reshape(batch, -1, 3, self._heads, self._head_width)
        queries, keys, values = parts.permute(2, 0, 3, 1, 4).unbind()
        mask = None if is_real is None else is_real[:, None, None, :, 0]
        dropout = self._dropout if self.training else 0.0
        mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, dropout)
        attended: Tensor = self.out(mixed.transpose(1, 2).reshape(batch, -1, self.out.in_features))
        return attended


def check_heads(width: int, heads: int) -> None:
    if width % heads:
        raise ValueError("the width must be a multiple of the heads")
