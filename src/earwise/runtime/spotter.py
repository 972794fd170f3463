"""Keywords in a stream: one event an utterance, the same whatever the chunks."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from earwise.runtime.matchers import Matcher
from earwise.runtime.metadata import USUAL_THRESHOLD, Spotting
from earwise.runtime.model_file import ModelFile
from earwise.runtime.phone_decoder import Run
from earwise.runtime.scorers import scorer_for
from earwise.units import HOP_SAMPLES, Floats

# A peak waits this long for a better one, and a weak peak longer.
_HOLD_FRAMES, _WEAK_HOLD_FRAMES = 9, 36
# A call costs nearly the same for a few steps as for one, since it reads all the weights.
_LEAST_CALL_SAMPLES = 9 * HOP_SAMPLES
_LOWEST_ROW = -30.0
_MOST_SHARED = 0.34  # of an event's frames, with the event before


def leads_of(fits: np.ndarray, spotting: Spotting) -> np.ndarray:
    """(words, ...) fits as logits of their scores."""
    return np.asarray(spotting.slope * (fits.T - np.array(spotting.bars))).T


def score_of(lead: float) -> float:
    return 0.5 + 0.5 * math.tanh(lead / 2)


def lead_of(score: float) -> float:
    score = min(max(score, 1e-9), 1 - 1e-9)
    return math.log(score / (1 - score))


class Steps:
    """Blocks of frame scores to one row a step."""

    def __init__(self, step_frames: int) -> None:
        self._step_frames, self._next = step_frames, step_frames // 2

    def __call__(self, scores: Floats) -> np.ndarray:
        rows = scores[self._next :: self._step_frames]
        self._next += len(rows) * self._step_frames - len(scores)
        return np.maximum(rows, _LOWEST_ROW, dtype=np.float64)


def quiet_rows(steps: int, columns: int, spotting: Spotting) -> np.ndarray:
    """What lies before a recording."""
    rows = np.full((steps, columns), _LOWEST_ROW)
    rows[:, spotting.silence_column] = 0
    return rows


class _Peak(NamedTuple):
    lead: float
    word: int
    end: int
    """In steps."""


class EventPicker:
    """Frame scores to events."""

    def __init__(self, matcher: Matcher, spotting: Spotting) -> None:
        self._spotting, self._matcher = spotting, matcher
        self._step_frames = self._spotting.step_frames
        self._least_lead = lead_of(self._spotting.threshold)
        self._steps, self._seen = Steps(self._step_frames), 0
        self._kept_steps = self._matcher.history_steps + _WEAK_HOLD_FRAMES + 1
        self._rows = np.zeros(0)
        self._earlier: object = None
        self._peak: _Peak | None = None
        self._last = Run(0, 0, 0, 0)

    def push(self, scores: Floats) -> list[Run]:
        if not len(rows := self._steps(scores)):
            return []
        if self._earlier is None:
            self._rows = quiet_rows(self._kept_steps, rows.shape[1], self._spotting)
            _, self._earlier = self._matcher.fits(self._rows[None])
        self._rows = np.concatenate([self._rows[-self._kept_steps :], rows])
        fits, self._earlier = self._matcher.fits(rows[None], self._earlier)
        leads, first = leads_of(fits[:, 0], self._spotting), self._seen
        self._seen += len(rows)
        best, events = leads.max(axis=0), []
        for step in np.flatnonzero(best >= self._least_lead).tolist():
            events += self._settled(first + step)
            if not self._peak or best[step] > self._peak.lead + 1e-6:
                self._peak = _Peak(best[step], int(leads[:, step].argmax()), first + step + 1)
        return events + self._settled(self._seen)

    @property
    def holds_peak(self) -> bool:
        return self._peak is not None

    def flush(self) -> list[Run]:
        return self._settled(math.inf)

    def _settled(self, now: float) -> list[Run]:
        if not (peak := self._peak):
            return []
        hold = _HOLD_FRAMES if peak.lead >= 0 else _WEAK_HOLD_FRAMES
        if (now - peak.end) * self._step_frames < hold:
            return []
        self._peak, last = None, self._last
        rows = self._rows[: len(self._rows) - self._seen + peak.end][-self._matcher.history_steps :]
        start = max(0, peak.end - self._matcher.steps_of(peak.word, rows)) * self._step_frames
        end, score = peak.end * self._step_frames, score_of(peak.lead)
        is_repeat = last.end - start > _MOST_SHARED * (end - start)
        # A low threshold lets weak events through, and those must not hide a real one.
        if is_repeat and (last.score >= USUAL_THRESHOLD or score <= last.score + 1e-4):
            return []
        self._last = Run(peak.word, max(start, last.end), end, score)
        return [self._last]


def events_in(scores: Iterable[Floats], matcher: Matcher, spotting: Spotting) -> list[Run]:
    picker = EventPicker(matcher, spotting)
    return [event for block in scores for event in picker.push(block)] + picker.flush()


class KeywordStream:
    """Mono 16 kHz samples to runs of frames."""

    def __init__(self, model: ModelFile) -> None:
        self._scorer, self._picker = scorer_for(model), EventPicker(model.matcher, model.spotting)
        self._waiting = np.zeros(0, np.float32)

    def push(self, samples: Floats, least_samples: int = _LEAST_CALL_SAMPLES) -> list[Run]:
        self._waiting = np.concatenate([self._waiting, samples])
        if len(self._waiting) < least_samples and not self._picker.holds_peak:
            return []
        samples, self._waiting = self._waiting, self._waiting[:0]
        return self._events(self._scorer.push(samples))

    def run_through(self, blocks: Iterable[Floats]) -> list[Run]:
        """The remaining events of a recording that ends with these blocks."""
        events = [event for block in blocks for event in self.push(block)]
        events += self.push(self._waiting[:0], 0)
        return events + self._events(self._scorer.flush()) + self._picker.flush()

    def _events(self, blocks: Iterable[Floats]) -> list[Run]:
        return [event for scores in blocks for event in self._picker.push(scores)]
