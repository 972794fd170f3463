"""How a run tells its caller how far it has come."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    stage: str
    done: float
    """From 0 to 1."""
    loss: float | None = None
    valid_accuracy: float | None = None


OnProgress = Callable[[Progress], None]
