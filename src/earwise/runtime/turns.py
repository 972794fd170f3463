"""Who speaks when: speech is cut where the voice changes, and each turn is then named whole."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from earwise.runtime.model_file import ModelFile
from earwise.runtime.phone_decoder import Run
from earwise.runtime.speech import Flags, SpeechDetector
from earwise.units import FRAME_SAMPLES, HOP_SAMPLES, Floats

_PAUSE_FRAMES = 70
# Speech with no such pause is looked at in stretches, whose last part waits for the next one.
_STRETCH_FRAMES, _WAITING_FRAMES = 900, 300
_LEAST_SPEECH_FRAMES = 15
_CELL_FRAMES, _CELL_MARGIN_FRAMES, _LEAST_TURN_CELLS = 20, 10, 4
_CHANGE_COST = 1.6


class TurnStream:
    """Mono 16 kHz samples to runs of frames, the same whatever the chunks. Pauses have none."""

    def __init__(self, model: ModelFile) -> None:
        model.require_audio()
        self._model, self._detector = model, SpeechDetector()
        self._first_frame = 0
        self._samples, self._speech = np.zeros(0, np.float32), np.zeros(0, bool)

    def push(self, samples: Floats) -> list[Run]:
        self._samples = np.concatenate([self._samples, samples])
        return list(self._settled(self._detector.push(samples), last=False))

    def run_through(self, blocks: Iterable[Floats]) -> list[Run]:
        """The remaining runs of a recording that ends with these blocks."""
        runs = [run for block in blocks for run in self.push(block)]
        return runs + list(self._settled(self._detector.flush(), last=True))

    def _settled(self, flags: Flags, *, last: bool) -> Iterator[Run]:
        self._speech = np.concatenate([self._speech, flags])
        while self._speech.any():
            self._drop(int(self._speech.argmax()))
            stretch = self._speech[:_STRETCH_FRAMES]
            ends = np.flatnonzero(stretch) + 1
            paused = ends[np.diff(ends, append=len(stretch) + 1) > _PAUSE_FRAMES]
            goes_on = not len(paused) and len(stretch) == _STRETCH_FRAMES
            if not (len(paused) or goes_on or last):
                return
            bounds = self._changes(int(paused[0] if len(paused) else ends[-1]))
            if goes_on:
                bounds[-1] -= _WAITING_FRAMES
                bounds = bounds[:-1] if len(bounds) > 2 else bounds
            yield from self._named(bounds)
            self._drop(bounds[-1])
        self._drop(len(self._speech))

    def _drop(self, frames: int) -> None:
        self._first_frame += frames
        self._samples, self._speech = self._samples[frames * HOP_SAMPLES :], self._speech[frames:]

    def _sound(self, start: int, end: int) -> Floats:
        return self._samples[start * HOP_SAMPLES : (end - 1) * HOP_SAMPLES + FRAME_SAMPLES]

    def _changes(self, frames: int) -> list[int]:
        """The bounds of the turns within which the cells' voices add up best."""
        edges = [*range(0, frames, _CELL_FRAMES), frames]
        if len(edges) <= 2 * _LEAST_TURN_CELLS:
            return [0, frames]
        cells = [
            self._speech[start:end].mean()
            * self._model.voice(
                samples=self._sound(
                    max(0, start - _CELL_MARGIN_FRAMES), min(frames, end + _CELL_MARGIN_FRAMES)
                )
            ).embedding
            for start, end in pairwise(edges)
        ]
        sums = np.cumsum([0 * cells[0], *cells], axis=0)
        gains, starts = np.r_[0, np.full(len(cells), -np.inf)], np.zeros(len(edges), int)
        for end in range(_LEAST_TURN_CELLS, len(edges)):
            count = end - _LEAST_TURN_CELLS + 1
            options = gains[:count] + np.linalg.norm(sums[end] - sums[:count], axis=1)
            gains[end], starts[end] = options.max() - _CHANGE_COST, options.argmax()
        bounds = [len(cells)]
        while bounds[-1]:
            bounds.append(starts[bounds[-1]])
        return [edges[bound] for bound in reversed(bounds)]

    def _named(self, bounds: list[int]) -> Iterator[Run]:
        turns = []
        for start, end in pairwise(bounds):
            if self._speech[start:end].sum() >= _LEAST_SPEECH_FRAMES:
                scores = self._model.voice(samples=self._sound(start, end)).scores
                turns.append(Run(int(scores.argmax()), start, end, float(np.exp(scores.max()))))
        for label, group in groupby(turns, lambda turn: turn.label):
            same = list(group)
            score = sum(turn.score for turn in same) / len(same)
            yield Run(
                label, self._first_frame + same[0].start, self._first_frame + same[-1].end, score
            )
