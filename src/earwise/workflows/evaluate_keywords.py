"""Scoring a keyword model on clips of its words, and on sound that holds none."""

import logging
from functools import partial
from pathlib import Path

from earwise.audio.decode import AudioFile
from earwise.audio.find import find_recordings
from earwise.corpora.clips import class_of, identity
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import skip_or_stop, some_of
from earwise.errors import EarwiseError
from earwise.evaluation.keyword_metrics import LOWEST_THRESHOLD, KeywordScores, KeywordTally
from earwise.files import PathLike
from earwise.parallel import map_models
from earwise.runtime.phone_decoder import Run
from earwise.runtime.spotter import KeywordStream
from earwise.timeline.segment import NOT_WORDS, UNKNOWN
from earwise.units import Seconds
from earwise.workflows.answers import words
from earwise.workflows.model import Model

log = logging.getLogger(__name__)


def score_keywords(
    model: Model, corpus: Corpus, scored: str, clips: list[Utterance], negatives: PathLike | None
) -> KeywordScores:
    known = {_plain(name): name for name in (*model.labels, *NOT_WORDS)}
    truths = {name: known.get(_plain(name)) for name in corpus.classes}
    if not any(truths[str(class_of(clip, corpus))] for clip in clips):
        raise EarwiseError(
            f"{corpus.root}: has no labelled clip of the model's words "
            f"({', '.join(model.labels[:3])}, ...). Give a folder with a folder for each."
        )
    if others := [name for name, truth in truths.items() if not truth]:
        log.warning("Words that the model lacks, counted as %s: %s.", UNKNOWN, some_of(others))
    recordings = [] if negatives is None else list(find_recordings([negatives]))
    tally, faults = KeywordTally(model.labels, model.spotting), []
    for clip, heard in words(model, clips):
        if isinstance(heard, EarwiseError):
            faults.append(heard)
        else:
            tally.add_clip(clip, truths[str(class_of(clip, corpus))] or UNKNOWN, heard)
    skip_or_stop([*corpus.faults, *faults], len(clips) - len(faults))
    _add_negatives(tally, model.with_threshold(LOWEST_THRESHOLD), recordings)
    return tally.scores(scored)


def _plain(name: str) -> str:
    """A folder hey_computer holds the phrase "hey computer"."""
    return name if name in NOT_WORDS else identity(name.replace("_", " ").replace("-", " "))


def _events(model: Model, path: Path) -> tuple[list[Run], Seconds]:
    sound = AudioFile(path)
    return KeywordStream(model).run_through(sound), sound.duration


def _add_negatives(tally: KeywordTally, model: Model, recordings: list[Path]) -> None:
    faults = []
    for path, result in map_models(partial(_events, model), recordings, recordings):
        if isinstance(result, EarwiseError):
            faults.append(result)
        else:
            tally.add_negative(path, *result)
    skip_or_stop(faults, len(recordings) - len(faults))
