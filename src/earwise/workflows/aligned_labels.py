"""Timed labels for a corpus that has only transcripts."""

import logging
from dataclasses import replace

import numpy as np

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.track import UNLABELLED, Track
from earwise.corpora.transcripts import Transcripts
from earwise.errors import EarwiseError
from earwise.runtime.built_in import ENGLISH
from earwise.timeline.timeline import Timeline
from earwise.units import FRAME_RATE
from earwise.workflows.align import Aligner
from earwise.workflows.mismatch import POOR_SCORE
from earwise.workflows.model import load

log = logging.getLogger(__name__)


def with_labels(corpus: Corpus) -> Corpus:
    """The corpus as it is if it has any timed labels, and else aligned by the built-in model."""
    if corpus.contents == "audio" and not corpus.labelled() and not corpus.faults:
        transcripts = Transcripts()
        if any(transcripts.find(utterance.source.path) for utterance in corpus.utterances):
            corpus = _aligned(corpus)
    if corpus.labelled():
        return corpus
    if corpus.faults:
        raise corpus.faults[0]
    raise EarwiseError(
        f"{corpus.root}: no recording has timed labels or a transcript. Put a .TextGrid, .phn, "
        ".lab or .txt file of the same name beside each, or one .ctm file in the folder."
    )


def _aligned(corpus: Corpus) -> Corpus:
    log.info("%s has transcripts but no timed labels: aligning them as English.", corpus.root)
    model = load(ENGLISH)
    paths = [utterance.source.path for utterance in corpus.utterances]
    results = Aligner(model, None, warns=False).align_all(paths, None, None)
    utterances: list[Utterance] = []
    faults = []
    for utterance, result in zip(corpus.utterances, results, strict=True):
        if isinstance(result, EarwiseError):
            faults.append(result)
        else:
            utterances.append(replace(utterance, track=_track(result, model.labels)))
    return Corpus(
        "audio with transcripts",
        corpus.root,
        tuple(model.labels),
        utterances,
        model.metadata.silence,
        faults=faults,
    )


def _track(timeline: Timeline, labels: list[str]) -> Track:
    """Words that fit poorly may not be what was said, so they teach nothing."""
    phones = timeline.tiers["phones"]
    numbers = {label: number for number, label in enumerate(labels)}
    classes = np.array([numbers.get(phone.label, UNLABELLED) for phone in phones], np.int16)
    starts = np.array([phone.start for phone in phones])
    for word in timeline.tiers["words"]:
        if word.score < POOR_SCORE:
            classes[slice(*starts.searchsorted([word.start, word.end]))] = UNLABELLED
    ends = np.array([round(phone.end * FRAME_RATE) for phone in phones], np.int32)
    return Track(classes, ends.clip(min=1), UNLABELLED)
