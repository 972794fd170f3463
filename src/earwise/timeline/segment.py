"""A labelled stretch of time."""

from dataclasses import dataclass

from earwise.units import Seconds

SILENCE = "SIL"
UNKNOWN = "_unknown_"


@dataclass(frozen=True, slots=True)
class Segment:
    start: Seconds
    end: Seconds
    label: str
    score: float = 1.0
