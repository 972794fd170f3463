"""What the training loop asks of a task."""

from typing import NamedTuple, Protocol

from torch import Tensor, nn


class Batch(NamedTuple):
    inputs: tuple[Tensor, ...]
    targets: Tensor


class Score(NamedTuple):
    loss: float
    accuracy: float


class Task(Protocol):
    @property
    def steps_per_epoch(self) -> int: ...

    def batch(self, step: int, progress: float) -> Batch:
        """`progress` runs from 0 to 1. PyTorch's generator is seeded anew before each call."""

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    def score(self, network: nn.Module) -> tuple[Score, Score | None]:
        """Scores on a sample of the training data, and on the validation data if there is any."""
