"""What a run found out about its best model, kept so that a report needs only the run's folder."""

import msgspec

from earwise.evaluation.keyword_metrics import KeywordScores
from earwise.evaluation.phone_metrics import PhoneScores
from earwise.evaluation.speaker_metrics import SpeakerScores

Span = tuple[str, int, int]
"""A label with its start and end, in frames from the example's start."""


class Example(msgspec.Struct):
    name: str
    start_seconds: float
    frames: int
    accuracy: float
    truth: list[Span]
    answer: list[Span]
    picture_png: bytes
    sound_wav: bytes | None


class Findings(msgspec.Struct):
    scores: PhoneScores
    labels: list[str]
    confusions: list[list[int]]
    """Frames, by true class and then by answer."""
    examples: list[Example]
    parameters: int
    best_step: int
    interrupted: bool


class SpeakerFindings(msgspec.Struct):
    scores: SpeakerScores
    people: int
    parameters: int
    best_step: int
    interrupted: bool


class KeywordFindings(msgspec.Struct):
    scores: KeywordScores
    words: int
    negatives: str
    """What the false alarms were counted in."""
    sounds: list[bytes | None]
    """A WAV file for each of the worst mistakes."""
    parameters: int
    best_step: int
    interrupted: bool


Scores = PhoneScores | SpeakerScores | KeywordScores
AnyFindings = Findings | SpeakerFindings | KeywordFindings
_KINDS: dict[str, type[AnyFindings]] = {"people": SpeakerFindings, "words": KeywordFindings}


def findings_in(content: bytes) -> AnyFindings:
    fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    kind = next((kind for field, kind in _KINDS.items() if field in fields), Findings)
    return msgspec.json.decode(content, type=kind)
