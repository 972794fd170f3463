"""Timed labels for a corpus that has only transcripts."""

import hashlib
import logging
from dataclasses import replace

import numpy as np

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.track import UNLABELLED, Track
from earwise.corpora.transcripts import Transcripts
from earwise.errors import EarwiseError, reading
from earwise.parallel import map_files
from earwise.runtime.built_in import ENGLISH
from earwise.timeline.timeline import Timeline
from earwise.units import FRAME_RATE, SAMPLE_RATE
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
    if corpus.contents == "audio" and not corpus.labelled() and not corpus.faults:
        transcripts = Transcripts()
        if any(transcripts.find(utterance.source.path) for utterance in corpus.utterances):
            corpus = _aligned(corpus, transcripts, {} if known is None else known)
    if corpus.labelled():
        return corpus
    if corpus.faults:
        raise corpus.faults[0]
    raise EarwiseError(
        f"{corpus.root}: no recording has timed labels or a transcript. Put a .TextGrid, .phn, "
        ".lab or .txt file of the same name beside each, or one .ctm file in the folder."
    )


def _aligned(corpus: Corpus, transcripts: Transcripts, known: Alignments) -> Corpus:
    log.info("%s has transcripts but no timed labels: aligning them as English.", corpus.root)
    model = load(ENGLISH)
    aligner = Aligner(model, None, warns=False)

    def labelled(utterance: Utterance) -> Utterance:
        path = utterance.source.path
        text = transcripts.of(path)
        with reading(path), path.open("rb") as file:
            mark = hashlib.file_digest(file, lambda: hashlib.sha256(text.encode())).hexdigest()[:20]
        if mark not in known:
            known[mark] = _runs(aligner.align(path, text, SAMPLE_RATE, None), model.labels)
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
        faults=[result for result in results if isinstance(result, EarwiseError)],
    )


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
