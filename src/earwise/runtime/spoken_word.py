"""What a keyword model makes of a whole clip."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from earwise.runtime.matchers import Matcher
from earwise.runtime.metadata import Spotting
from earwise.runtime.model_file import ModelFile
from earwise.runtime.scorers import scores_of
from earwise.runtime.spotter import Steps, lead_of, leads_of, quiet_rows, score_of
from earwise.timeline.segment import NO_SPEECH, UNKNOWN
from earwise.units import Floats

_LEAST_SPEECH_FRAMES = 9


class Heard(NamedTuple):
    fits: np.ndarray
    """The best for each word."""
    speech_frames: int

    def answer(self, labels: list[str], spotting: Spotting) -> tuple[str, float]:
        """`_unknown_` and `_silence_` are answers only where `labels` has them."""
        leads = leads_of(self.fits, spotting)
        word = int(leads.argmax())
        score = score_of(leads[word])
        is_quiet = self.speech_frames < _LEAST_SPEECH_FRAMES
        other = NO_SPEECH if is_quiet and NO_SPEECH in labels else UNKNOWN
        if leads[word] < lead_of(spotting.threshold) and other in labels:
            return other, 1 - score
        return labels[word], score


def heard_in(blocks: Iterable[Floats], matcher: Matcher, spotting: Spotting) -> Heard:
    """Of a clip's frame scores."""
    steps, earlier, speech = Steps(spotting.step_frames), None, 0
    best = np.full(len(spotting.bars), -np.inf)
    for rows in filter(len, map(steps, blocks)):
        speech += int(np.sum(rows[:, spotting.silence_column] < math.log(0.5)))
        if earlier is None:
            quiet = quiet_rows(matcher.history_steps, rows.shape[1], spotting)
            rows = np.concatenate([quiet, rows])
        fits, earlier = matcher.fits(rows[None], earlier)
        best = np.maximum(best, fits[:, 0].max(axis=1))
    return Heard(best, speech * spotting.step_frames)


def word_in(model: ModelFile, blocks: Iterable[Floats]) -> Heard:
    return heard_in(scores_of(model, blocks), model.matcher, model.spotting)
