"""Timed labels for a corpus that has only transcripts."""

import hashlib
import logging
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from earwise.audio.decode import AudioFile
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.phones import has_transcripts
from earwise.corpora.sources import Recording
from earwise.corpora.track import UNLABELLED, Track
from earwise.corpora.transcripts import Transcripts
from earwise.errors import EarwiseError, reading
from earwise.parallel import map_files
from earwise.runtime.built_in import ENGLISH
from earwise.timeline.timeline import Timeline
from earwise.units import FRAME_RATE
from earwise.workflows.align import Aligner
from earwise.workflows.mismatch import POOR_SCORE
from earwise.workflows.model import load

log = logging.getLogger(__name__)

Alignments = dict[str, tuple[bytes, bytes]]
"""By a hash of the recording and its words, the classes and the ends of its phones."""


def with_labels(corpus: Corpus, known: Alignments | None = None) -> Corpus:
    """The corpus as it is if it has any timed labels, and else aligned by the built-in model.

    Alignments that are `known` are not made again, and new ones are added there.
    """
    may_have_labels = corpus.labelled() or (corpus.faults and corpus.classes)
    if corpus.contents == "audio" and not may_have_labels and has_transcripts(corpus):
        corpus = _aligned(corpus, {} if known is None else known)
    if corpus.labelled():
        return corpus
    if corpus.faults:
        raise corpus.faults[0]
    raise EarwiseError(
        f"{corpus.root}: no recording has timed labels or a transcript. Put a .TextGrid, .phn, "
        ".lab or .txt file of the same name beside each, or one .ctm file or table in the folder."
    )


def _aligned(corpus: Corpus, known: Alignments) -> Corpus:
    log.info("%s has transcripts but no timed labels: aligning them as English.", corpus.root)
    model = load(ENGLISH)
    aligner, transcripts = Aligner(model, None, warns=False), Transcripts()
    digest_of_file = cache(partial(_digest, text=""))  # many stretches may share one

    def labelled(utterance: Utterance) -> Utterance:
        assert isinstance(utterance.source, Recording)
        path, span = utterance.source.path, utterance.source.span
        text = utterance.text or transcripts.of(path)
        if span:
            mark = hashlib.sha256(f"{digest_of_file(path)} {span} {text}".encode()).hexdigest()[:20]
        else:
            mark = _digest(path, text)
        if mark not in known:
            known[mark] = _runs(aligner.align_sound(AudioFile(path, span=span), text), model.labels)
        classes, ends = known[mark]
        track = Track(np.frombuffer(classes, "<i2"), np.frombuffer(ends, "<i4"), UNLABELLED)
        return replace(utterance, track=track, mark=mark)

    results = [result for _, result in map_files(labelled, corpus.utterances)]
    return Corpus(
        "audio with transcripts",
        corpus.root,
        tuple(model.labels),
        [result for result in results if isinstance(result, Utterance)],
        model.metadata.silence,
        faults=corpus.faults + [result for result in results if isinstance(result, EarwiseError)],
    )


def _digest(path: Path, text: str) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(text.encode())).hexdigest()[:20]


def _runs(timeline: Timeline, labels: list[str]) -> tuple[bytes, bytes]:
    """Words that fit poorly may not be what was said, so they teach nothing."""
    phones = timeline.tiers["phones"]
    numbers = {label: number for number, label in enumerate(labels)}
    classes = np.array([numbers.get(phone.label, UNLABELLED) for phone in phones], "<i2")
    starts = np.array([phone.start for phone in phones])
    for word in timeline.tiers["words"]:
        if word.score < POOR_SCORE:
            classes[slice(*starts.searchsorted([word.start, word.end]))] = UNLABELLED
    ends = np.array([max(1, round(phone.end * FRAME_RATE)) for phone in phones], "<i4")
    return classes.tobytes(), ends.tobytes()
