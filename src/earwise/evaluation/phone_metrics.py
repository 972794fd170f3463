"""Frame accuracy, phone error rate, boundary error and confusions."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from earwise.corpora.track import UNLABELLED, Track
from earwise.runtime.phone_decoder import Run
from earwise.units import FRAME_RATE

_CLOSE_BOUNDARY_MS = 20
_PAIRS_SHOWN = 10


@dataclass(frozen=True)
class Confusion:
    truth: str
    answer: str
    frames: int
    share: float
    """Of the frames of `truth`."""


@dataclass(frozen=True)
class PhoneScores:
    scored: str
    """Which part of the data these figures are for."""
    utterances: int
    frames: int
    frame_accuracy: float
    phone_error_rate: float | None
    silence_left_out: bool
    boundary_error_ms: float | None
    boundaries_within_20_ms: float | None
    most_confused: list[Confusion]


def track_of(runs: list[Run]) -> Track:
    labels, _, ends, _ = zip(*runs, strict=True)
    return Track(np.array(labels, np.int16), np.array(ends, np.int32))


class PhoneTally:
    """Adds up utterances. `in_order` is False where neighbouring frames are unrelated."""

    def __init__(self, labels: list[str], silence: int | None, in_order: bool = True) -> None:
        self.labels, self._silence, self._in_order = labels, silence, in_order
        self.confusions = np.zeros((len(labels), len(labels)), np.int64)
        self.utterances = 0
        self._phones = self._edits = 0
        self._boundaries = self._close_boundaries = self._boundary_ms = 0

    def add(self, truth: Track, answer: Track) -> float:
        """Returns this utterance's frame accuracy."""
        true_frames, answered = truth.per_frame(), answer.per_frame()
        labelled = true_frames != UNLABELLED
        np.add.at(self.confusions, (true_frames[labelled], answered[labelled]), 1)
        self.utterances += 1
        if self._in_order:
            self._add_phones(self._phones_of(truth, labelled), self._phones_of(answer, labelled))
        return int(np.sum(true_frames == answered)) / max(1, int(labelled.sum()))

    def _phones_of(self, track: Track, labelled: np.ndarray) -> np.ndarray:
        """Rows of label, start and end, without silence and what lies in unlabelled speech."""
        rows = np.stack([track.classes, track.ends - track.durations, track.ends], axis=1)
        middles = (rows[:, 1] + rows[:, 2]) // 2
        kept: np.ndarray = rows[labelled[middles] & (track.classes != self._silence)]
        return kept

    def _add_phones(self, truth: np.ndarray, answer: np.ndarray) -> None:
        edits = Levenshtein.editops(truth[:, 0].tolist(), answer[:, 0].tolist())
        self._phones += len(truth)
        self._edits += len(edits)
        matched = [
            (block.a + step, block.b + step)
            for block in edits.as_matching_blocks()
            for step in range(block.size)
        ]
        in_truth, in_answer = np.array(matched, int).reshape(-1, 2).T
        # As one expression, this takes mypy many seconds.
        true_edges, answered_edges = truth[in_truth, 1:], answer[in_answer, 1:]
        errors = true_edges - answered_edges
        errors_ms = np.abs(errors) * (1000 // FRAME_RATE)
        self._boundaries += errors_ms.size
        self._close_boundaries += int(np.sum(errors_ms <= _CLOSE_BOUNDARY_MS))
        self._boundary_ms += int(errors_ms.sum())

    def scores(self, scored: str) -> PhoneScores:
        frames = int(self.confusions.sum())
        return PhoneScores(
            scored=scored,
            utterances=self.utterances,
            frames=frames,
            frame_accuracy=int(self.confusions.trace()) / max(1, frames),
            phone_error_rate=_ratio(self._edits, self._phones),
            silence_left_out=self._silence is not None,
            boundary_error_ms=_ratio(self._boundary_ms, self._boundaries),
            boundaries_within_20_ms=_ratio(self._close_boundaries, self._boundaries),
            most_confused=self._most_confused(),
        )

    def _most_confused(self) -> list[Confusion]:
        errors = self.confusions - np.diag(self.confusions.diagonal())
        worst = np.argsort(-errors, axis=None, kind="stable")[:_PAIRS_SHOWN]
        return [
            Confusion(self.labels[row], self.labels[column], count, count / int(total))
            for row, column in zip(*np.unravel_index(worst, errors.shape), strict=True)
            if (count := int(errors[row, column])) and (total := self.confusions[row].sum())
        ]


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
