"""Mono 16 kHz samples, in chunks of any size, to blocks of frame scores."""

from collections.abc import Iterable, Iterator

import numpy as np

from earwise.audio.windows import Window, Windower
from earwise.runtime.metadata import Stepping
from earwise.runtime.model_file import ModelFile
from earwise.units import FRAME_SAMPLES, HOP_SAMPLES, Floats, frame_count

_MOST_STEPS_A_CALL = 400
_OVERLAP_SAMPLES = FRAME_SAMPLES - HOP_SAMPLES


class WindowScorer:
    """For a model that needs whole utterances."""

    def __init__(self, model: ModelFile) -> None:
        self._model, self._windower = model, Windower()

    def push(self, samples: Floats) -> Iterator[Floats]:
        return map(self._score, self._windower.push(samples))

    def flush(self) -> Iterator[Floats]:
        return map(self._score, self._windower.flush())

    def _score(self, window: Window) -> Floats:
        return self._model.score_samples(window.samples)[window.kept_frames]


class StepScorer:
    """For a model that carries a state from step to step."""

    def __init__(self, model: ModelFile, stepping: Stepping) -> None:
        self._model, self._state = model, model.first_state()
        self._step_samples = stepping.step_frames * HOP_SAMPLES
        self._tail_samples = (
            stepping.delay_frames * HOP_SAMPLES + self._step_samples + FRAME_SAMPLES
        )
        self._held, self._next_step_at = np.zeros(0, np.float32), 0
        self._received, self._next_frame = 0, -stepping.delay_frames

    def push(self, samples: Floats) -> Iterator[Floats]:
        self._received += len(samples)
        spent = max(0, self._next_step_at - self._tail_samples)
        self._held = np.concatenate([self._held[spent:], samples])
        self._next_step_at -= spent
        return self._steps()

    def flush(self) -> Iterator[Floats]:
        """The last frames look ahead into a mirror image: a sudden silence would be a click."""
        if self._received:
            self._held = np.pad(self._held, (0, self._tail_samples), "reflect")
            yield from self._steps()

    def _steps(self) -> Iterator[Floats]:
        while (
            ready := len(self._held) - self._next_step_at - _OVERLAP_SAMPLES
        ) >= self._step_samples:
            length = min(ready // self._step_samples, _MOST_STEPS_A_CALL) * self._step_samples
            samples = self._held[self._next_step_at :][: length + _OVERLAP_SAMPLES]
            scores, self._state = self._model.score_steps(samples, self._state)
            first = self._next_frame
            self._next_step_at, self._next_frame = self._next_step_at + length, first + len(scores)
            yield scores[max(0, -first) : max(0, frame_count(self._received) - first)]


def scorer_for(model: ModelFile) -> WindowScorer | StepScorer:
    model.require_audio()
    stepping = model.metadata.stepping
    return StepScorer(model, stepping) if stepping else WindowScorer(model)


def scores_of(model: ModelFile, blocks: Iterable[Floats]) -> Iterator[Floats]:
    scorer = scorer_for(model)
    for block in blocks:
        yield from scorer.push(block)
    yield from scorer.flush()
