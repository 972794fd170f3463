"""The records that every layout is read into."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from earwise.corpora.sources import Source
from earwise.corpora.track import Track
from earwise.errors import EarwiseError

Part = Literal["train", "valid", "test"]
Contents = Literal["audio", "libriphone features", "stored features", "shuffled rows"]


@dataclass(frozen=True)
class StoredFeatures:
    kind: Contents
    width: int

    def __str__(self) -> str:
        return f"{self.kind}, {self.width} wide"


@dataclass(frozen=True, slots=True)
class Utterance:
    name: str
    source: Source
    part: Part = "train"
    speaker: str | None = None
    track: Track | None = None
    mark: str = ""
    """Tells it from others of its name, where its track would not."""
    text: str = ""
    """What is said, where a list gives it."""


@dataclass(frozen=True)
class Course:
    """What a course asks of a submission and of the model behind it."""

    header: tuple[str, str]
    submits_names: bool | None = False
    """None where only the test part is at hand, which does not show the year."""
    most_mlp_parameters: int | None = None
    """Set where the course allows only an MLP."""


@dataclass(frozen=True)
class Corpus:
    layout: str
    root: Path
    classes: tuple[str, ...]
    utterances: list[Utterance]
    silence: str | None = None
    features: StoredFeatures | None = None
    course: Course | None = None
    faults: list[EarwiseError] = field(default_factory=list)
    """One for each recording that was left out because it, or its labels, cannot be read."""
    notes: list[str] = field(default_factory=list)
    """Other things that the data's owner should know."""

    @property
    def contents(self) -> Contents:
        return self.features.kind if self.features else "audio"

    def labelled(self, *parts: Part) -> list[Utterance]:
        """The utterances that have labels, in the given parts or else in all."""
        return [u for u in self.utterances if u.track and (not parts or u.part in parts)]
