"""Accuracy on clips, misses against false alarms an hour, and the worst mistakes."""

import heapq
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwise.corpora.corpus import Utterance
from earwise.corpora.sources import Recording
from earwise.evaluation.speaker_metrics import Mistaken, most_mistaken
from earwise.files import printable
from earwise.runtime.metadata import Spotting
from earwise.runtime.phone_decoder import Run
from earwise.runtime.spoken_word import Heard
from earwise.runtime.spotter import leads_of, score_of
from earwise.timeline.segment import NOT_WORDS, UNKNOWN
from earwise.units import FRAME_RATE, Seconds

LOWEST_THRESHOLD = 1e-5
_FALSE_ALARM_COUNTS = 0, 1, 2, 5, 10, 20, 50, 100
_MISTAKES_OF_A_KIND = 4


@dataclass(frozen=True)
class TradeOff:
    threshold: float
    missed: float | None
    """The share of the words' clips that score no more, or are taken for another word."""
    false_alarms: int
    false_alarms_per_hour: float | None


@dataclass(frozen=True)
class Mistake:
    file: str
    start: Seconds
    end: Seconds | None
    truth: str
    answer: str
    score: float
    """Of the right word where there is one, and else of the answer."""


@dataclass(frozen=True)
class KeywordScores:
    scored: str
    """Which part of the data these figures are for."""
    clips: int
    accuracy: float
    negative_hours: float
    at_threshold: TradeOff
    trade_off: list[TradeOff]
    """The lowest thresholds that give at most so many false alarms."""
    most_confused: list[Mistaken]
    worst_mistakes: list[Mistake]


class KeywordTally:
    def __init__(self, labels: list[str], spotting: Spotting) -> None:
        self._labels, self._spotting = labels, spotting
        self._answers: Counter[tuple[str, str]] = Counter()
        self._found: list[float] = []
        self._alarms: list[float] = []
        self._misses: list[Mistake] = []
        self._false: list[Mistake] = []
        self._negative_seconds = 0.0

    def add_clip(self, clip: Utterance, truth: str, heard: Heard) -> None:
        answer, score = heard.answer(self._labels, self._spotting)
        leads = leads_of(heard.fits, self._spotting)
        if is_word := truth not in NOT_WORDS:
            score = score_of(leads[word := self._labels.index(truth)])
            self._found.append(score if leads.argmax() == word else -1)
        elif truth not in self._labels:  # the model has one answer for both
            truth = UNKNOWN
        self._answers[truth, answer] += 1
        if answer != truth:
            assert isinstance(clip.source, Recording)
            start, end = clip.source.span or (0, np.inf)
            place = printable(str(clip.source.path)), start, end if np.isfinite(end) else None
            (self._misses if is_word else self._false).append(Mistake(*place, truth, answer, score))

    def add_negative(self, path: Path | None, events: list[Run], seconds: Seconds) -> None:
        """The events down to LOWEST_THRESHOLD, in sound that holds no keyword."""
        self._negative_seconds += seconds
        self._alarms += [event.score for event in events]
        for label, start, end, score in events:
            if path and score >= self._spotting.threshold:
                place = printable(str(path)), start / FRAME_RATE, end / FRAME_RATE
                self._false.append(Mistake(*place, UNKNOWN, self._labels[label], score))

    def scores(self, scored: str) -> KeywordScores:
        alarms = [*sorted(self._alarms, reverse=True), LOWEST_THRESHOLD]
        counts = [n for n in _FALSE_ALARM_COUNTS if n < len(alarms) and self._negative_seconds]
        right = sum(clips for (truth, answer), clips in self._answers.items() if truth == answer)
        return KeywordScores(
            scored=scored,
            clips=self._answers.total(),
            accuracy=right / self._answers.total(),
            negative_hours=float(self._negative_seconds / 3600),
            at_threshold=self._at(self._spotting.threshold),
            trade_off=[self._at(float(np.nextafter(alarms[count], 2))) for count in counts],
            most_confused=most_mistaken(self._answers),
            worst_mistakes=heapq.nsmallest(_MISTAKES_OF_A_KIND, self._misses, lambda m: m.score)
            + heapq.nlargest(_MISTAKES_OF_A_KIND, self._false, lambda m: m.score),
        )

    def _at(self, threshold: float) -> TradeOff:
        missed = float(np.mean(np.array(self._found) < threshold)) if self._found else None
        alarms, hours = sum(s >= threshold for s in self._alarms), self._negative_seconds / 3600
        return TradeOff(threshold, missed, alarms, float(alarms / hours) if hours else None)
