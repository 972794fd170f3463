"""Top-1, top-5, equal error rate, open-set error and the most confused people."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from earwise.timeline.segment import UNKNOWN
from earwise.units import Floats

_PAIRS_SHOWN, _CURVE_POINTS = 10, 60
# Scores are counted on a grid of nats, so that memory does not grow with clips times people.
_WIDEST_SCORE, _BINS_A_NAT = 80, 200


@dataclass(frozen=True)
class Mistaken:
    truth: str
    answer: str
    clips: int
    share: float
    """Of the clips of `truth`."""


def most_mistaken(answers: Counter[tuple[str, str]]) -> list[Mistaken]:
    """`answers` counts clips by their truth and their answer."""
    totals = Counter[str]()
    for (truth, _), clips in answers.items():
        totals[truth] += clips
    mistakes = [
        Mistaken(truth, answer, clips, clips / totals[truth])
        for (truth, answer), clips in answers.most_common()
        if truth != answer
    ]
    return mistakes[:_PAIRS_SHOWN]


@dataclass(frozen=True)
class SpeakerScores:
    scored: str
    """Which part of the data these figures are for."""
    clips: int
    strangers: int
    """Clips of people whom the model lacks."""
    top_1: float | None
    top_5: float | None
    equal_error_rate: float | None
    open_set_error: float
    most_confused: list[Mistaken]
    det_curve: list[tuple[float, float]]
    """The shares of false accepts and of false rejects, from a low threshold to a high one."""


class SpeakerTally:
    """Adds up clips. Where `labels` end in `_unknown_`, its score is the threshold."""

    def __init__(self, labels: list[str]) -> None:
        self._labels, self._people = labels, len(labels) - (UNKNOWN in labels)
        self._ranks: list[int] = []
        self._answers: Counter[tuple[str, str]] = Counter()
        self._same, self._other = np.zeros((2, 2 * _WIDEST_SCORE * _BINS_A_NAT + 1), np.int64)

    def add(self, person: int | None, scores: Floats) -> None:
        """`person` is None for a stranger, and `scores` are log probabilities."""
        truth = UNKNOWN if person is None else self._labels[person]
        self._answers[truth, self._labels[int(scores.argmax())]] += 1
        leads = scores[: self._people] - scores[self._people :].sum()
        bins = ((leads.clip(-_WIDEST_SCORE, _WIDEST_SCORE) + _WIDEST_SCORE) * _BINS_A_NAT).astype(
            int
        )
        if person is not None:
            self._ranks.append(int(np.sum(leads >= leads[person])))
            self._same[bins[person]] += 1
            bins = np.delete(bins, person)
        np.add.at(self._other, bins, 1)

    def scores(self, scored: str) -> SpeakerScores:
        ranks, answers = np.array(self._ranks), self._answers
        equal_error_rate, curve = self._trade_off()
        return SpeakerScores(
            scored=scored,
            clips=answers.total(),
            strangers=sum(clips for (truth, _), clips in answers.items() if truth == UNKNOWN),
            top_1=float(np.mean(ranks <= 1)) if len(ranks) else None,
            top_5=float(np.mean(ranks <= 5)) if len(ranks) else None,
            equal_error_rate=equal_error_rate,
            open_set_error=sum(n for (truth, answer), n in answers.items() if truth != answer)
            / answers.total(),
            most_confused=most_mistaken(answers),
            det_curve=curve,
        )

    def _trade_off(self) -> tuple[float | None, list[tuple[float, float]]]:
        if not (self._same.any() and self._other.any()):
            return None, []
        rejects = np.r_[0, self._same.cumsum()] / self._same.sum()
        accepts = 1 - np.r_[0, self._other.cumsum()] / self._other.sum()
        corners = np.flatnonzero(self._same)
        # Denser where few are rejected, as the plot's axes are.
        chosen = np.unique(np.geomspace(1, len(corners), _CURVE_POINTS).round().astype(int) - 1)
        curve = [(float(accepts[place]), float(rejects[place])) for place in corners[chosen]]
        return float(np.interp(0, rejects - accepts, rejects)), curve
