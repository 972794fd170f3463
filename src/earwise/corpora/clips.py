"""Clips that each hold one person's voice, as a corpus."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import some_of
from earwise.corpora.track import Track
from earwise.errors import EarwiseError
from earwise.timeline.segment import UNKNOWN

MOST_PEOPLE = 30_000


def identity(name: str) -> str:
    """Letter case, spacing and the way that accents are stored do not make another person."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def corpus_of_clips(
    layout: str, root: Path, clips: Sequence[Utterance], faults: Iterable[EarwiseError] = ()
) -> Corpus:
    """Each clip's speaker is its class. The `_unknown_` speaker stands for any stranger."""
    spellings = Counter(clip.speaker for clip in clips if clip.speaker)
    names = {UNKNOWN: UNKNOWN}
    for spelling, _ in spellings.most_common():
        names.setdefault(identity(spelling), unicodedata.normalize("NFC", spelling).strip())
    people = {spelling: names[identity(spelling)] for spelling in spellings}
    classes = sorted(set(people.values()))
    if len(classes) > MOST_PEOPLE:
        raise EarwiseError(
            f"{root}: names {len(classes):,} people, and the limit is {MOST_PEOPLE:,}. Give fewer."
        )
    tracks = {name: Track.throughout(number) for number, name in enumerate(classes)}
    utterances = [
        replace(clip, speaker=people[clip.speaker], track=tracks[people[clip.speaker]])
        if clip.speaker
        else clip
        for clip in clips
    ]
    findings = {
        "Recordings without a speaker (a split's name, such as val or dev, is nobody's)": [
            clip.name for clip in clips if not clip.speaker and clip.part != "test"
        ],
        "Other spellings of a name, taken as the same person": [
            spelling for spelling, name in people.items() if spelling != name
        ],
    }
    notes = [f"{finding}: {some_of(found)}." for finding, found in findings.items() if found]
    return Corpus(layout, root, tuple(classes), utterances, faults=list(faults), notes=notes)
