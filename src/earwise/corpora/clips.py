"""Clips that each have one class, a person or a word, as a corpus."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import some_of
from earwise.corpora.track import Track
from earwise.errors import EarwiseError
from earwise.timeline.segment import NO_SPEECH, UNKNOWN

LabelKind = Literal["speaker", "word", "phone", "text"]
MOST_PEOPLE = 30_000
_MOST_CLASSES = {"speaker": MOST_PEOPLE, "word": 300}


class Listing(NamedTuple):
    layout: str
    clips: list[Utterance]
    labels: list[str | None]
    faults: list[EarwiseError]


def identity(name: str) -> str:
    """Letter case, spacing and the way that accents are stored do not make another class."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def corpus_of_clips(
    layout: str,
    root: Path,
    clips: Sequence[Utterance],
    faults: Iterable[EarwiseError] = (),
    words: Sequence[str | None] | None = None,
) -> Corpus:
    """A clip's class is its word, or else its speaker. `_unknown_` stands for any other."""
    kind, labels = ("speaker", [c.speaker for c in clips]) if words is None else ("word", words)
    spellings = Counter(filter(None, labels))
    names = {UNKNOWN: UNKNOWN, NO_SPEECH: NO_SPEECH}
    for spelling, _ in spellings.most_common():
        names.setdefault(identity(spelling), unicodedata.normalize("NFC", spelling).strip())
    meant = {spelling: names[identity(spelling)] for spelling in spellings}
    classes = sorted(set(meant.values()))
    if len(classes) > _MOST_CLASSES[kind]:
        raise EarwiseError(
            f"{root}: names {len(classes):,} {kind}s, and the limit is {_MOST_CLASSES[kind]:,}. "
            "Give fewer."
        )
    tracks = {name: Track.throughout(number) for number, name in enumerate(classes)}
    utterances = [
        replace(clip, speaker=clip.speaker if words else meant[label], track=tracks[meant[label]])
        if label
        else clip
        for clip, label in zip(clips, labels, strict=True)
    ]
    findings = {
        f"Recordings without a {kind} (a split's name, such as val or dev, is none)": [
            clip.name for clip in utterances if not clip.track and clip.part != "test"
        ],
        f"Other spellings of a name, taken as the same {kind}": [
            spelling for spelling, name in meant.items() if spelling != name
        ],
    }
    notes = [f"{finding}: {some_of(found)}." for finding, found in findings.items() if found]
    return Corpus(layout, root, tuple(classes), utterances, faults=list(faults), notes=notes)


def class_of(clip: Utterance, corpus: Corpus) -> str | None:
    return corpus.classes[clip.track.classes[0]] if clip.track else None
