"""Scoring a speaker model on clips of its people, and of strangers."""

import logging

from earwise.corpora.clips import identity
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import skip_or_stop, some_of
from earwise.errors import EarwiseError
from earwise.evaluation.speaker_metrics import SpeakerScores, SpeakerTally
from earwise.timeline.segment import UNKNOWN
from earwise.workflows.answers import voices
from earwise.workflows.model import Model

log = logging.getLogger(__name__)


def score_speakers(
    model: Model, corpus: Corpus, scored: str, clips: list[Utterance]
) -> SpeakerScores:
    people = {identity(name): number for number, name in enumerate(model.labels) if name != UNKNOWN}
    if not people:
        raise EarwiseError(f"{model.path}: knows nobody. Make a model with `earwise enroll`.")
    strangers = sorted({str(c.speaker) for c in clips if identity(str(c.speaker)) not in people})
    if not clips or (
        not model.metadata.enrolment and len(strangers) == len({c.speaker for c in clips})
    ):
        raise EarwiseError(
            f"{corpus.root}: has no labelled clip of the people in {model.path} "
            f"({', '.join(model.labels[:3])}, ...). Give a folder with a folder for each."
        )
    if named := [name for name in strangers if name != UNKNOWN]:
        log.warning("People whom the model lacks, counted as strangers: %s.", some_of(named))
    tally, faults = SpeakerTally(model.labels), []
    for clip, voice in voices(model, corpus, clips):
        if isinstance(voice, EarwiseError):
            faults.append(voice)
        else:
            tally.add(people.get(identity(str(clip.speaker))), voice.scores)
    skip_or_stop([*corpus.faults, *faults], len(clips) - len(faults))
    return tally.scores(scored)
