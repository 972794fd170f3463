"""A labelled stretch of time."""

from dataclasses import dataclass

from earwise.units import Seconds

SILENCE = "SIL"
UNKNOWN, NO_SPEECH = "_unknown_", "_silence_"
NOT_WORDS = UNKNOWN, NO_SPEECH


@dataclass(frozen=True, slots=True)
class Segment:
    start: Seconds
    end: Seconds
    label: str
    score: float = 1.0
    speaker: str | None = None
    """Of a keyword, where a speaker model listens too."""
