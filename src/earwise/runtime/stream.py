"""Samples in, segments out: the one path for files, arrays and live audio."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from earwise.audio.conform import Conformer
from earwise.runtime.model_file import ModelFile
from earwise.runtime.phone_decoder import PhoneDecoder, Run
from earwise.runtime.scorers import scorer_for
from earwise.runtime.turns import TurnStream
from earwise.timeline.segment import Segment
from earwise.units import FRAME_RATE, SAMPLE_RATE, Floats, Seconds


class RunStream:
    """Mono 16 kHz samples to runs of frames."""

    def __init__(self, model: ModelFile) -> None:
        self._scorer, self._decoder = scorer_for(model), PhoneDecoder(model.metadata.decoding)

    def push(self, samples: Floats) -> list[Run]:
        return self._decode(self._scorer.push(samples))

    def run_through(self, blocks: Iterable[Floats]) -> list[Run]:
        """The remaining runs of a recording that ends with these blocks."""
        runs = [run for block in blocks for run in self.push(block)]
        return runs + self._decode(self._scorer.flush()) + self._decoder.flush()

    def _decode(self, blocks: Iterable[Floats]) -> list[Run]:
        return [run for scores in blocks for run in self._decoder.push(scores)]


def run_stream(model: ModelFile) -> RunStream | TurnStream:
    return TurnStream(model) if model.metadata.task == "speakers" else RunStream(model)


def last_segments(runs: list[Run], model: ModelFile, duration: Seconds) -> list[Segment]:
    """Phones tile a recording to its end, and turns do not."""
    tiles = model.metadata.task == "phones"
    return segments_of(runs, model.metadata.labels, duration if tiles else None)


def segments_of(runs: list[Run], labels: list[str], end: Seconds | None = None) -> list[Segment]:
    """With `end`, the last segment reaches it: a recording's final 15 to 25 ms start no frame."""
    return [
        Segment(
            run.start / FRAME_RATE,
            end if end is not None and run is runs[-1] else run.end / FRAME_RATE,
            labels[run.label],
            run.score,
        )
        for run in runs
    ]


class Stream:
    """Takes chunks of any size, and gives the same segments as for the whole recording."""

    def __init__(
        self, model: ModelFile, rate: int = SAMPLE_RATE, channel: int | None = None
    ) -> None:
        self._model, self._rate, self._channel = model, rate, channel
        self.reset()

    def reset(self) -> None:
        """Forget what has been heard, and count time from 0 again."""
        self._conformer = Conformer(self._rate, self._channel)
        self._runs = run_stream(self._model)

    def push(self, chunk: ArrayLike) -> list[Segment]:
        """The segments that this chunk settles."""
        runs = self._runs.push(self._conformer.push(chunk))
        return segments_of(runs, self._model.metadata.labels)

    def flush(self) -> list[Segment]:
        """The remaining segments. The stream is then as new."""
        runs = self._runs.run_through([self._conformer.flush()])
        duration = self._conformer.duration
        self.reset()
        return last_segments(runs, self._model, duration)
