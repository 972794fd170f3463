"""Samples in, segments out: the one path for files, arrays and live audio."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from earwise.audio.conform import Conformer
from earwise.runtime.model_file import ModelFile
from earwise.runtime.phone_decoder import PhoneDecoder, Run
from earwise.runtime.scorers import scorer_for
from earwise.runtime.spotter import KeywordStream
from earwise.runtime.turns import TurnStream
from earwise.runtime.voices import speaker_of_keyword
from earwise.timeline.segment import Segment
from earwise.units import FRAME_RATE, SAMPLE_RATE, Floats, Seconds

Tiers = dict[str, list[Segment]]
_REMEMBERED_SAMPLES, _MARGIN_SAMPLES = 8 * SAMPLE_RATE, SAMPLE_RATE // 10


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


def _run_stream(model: ModelFile) -> RunStream | TurnStream | KeywordStream:
    if model.metadata.task == "keywords":
        return KeywordStream(model)
    return TurnStream(model) if model.metadata.task == "speakers" else RunStream(model)


class TierStream:
    """Mono 16 kHz samples to the tiers of several models. `voices` names who says each keyword."""

    def __init__(self, models: Sequence[ModelFile], voices: ModelFile | None = None) -> None:
        self._streams = [(model, _run_stream(model)) for model in models]
        has_keywords = any(model.metadata.task == "keywords" for model in models)
        self._voices = voices if has_keywords else None
        self._recent, self._heard_samples = np.zeros(0, np.float32), 0

    def push(self, samples: Floats) -> Tiers:
        self._remember(samples)
        return self._tiers([stream.push(samples) for _, stream in self._streams], None)

    def flush(self, samples: Floats, duration: Seconds) -> Tiers:
        """With the last samples."""
        self._remember(samples)
        return self._tiers([stream.run_through([samples]) for _, stream in self._streams], duration)

    def _remember(self, samples: Floats) -> None:
        if self._voices:
            self._recent = np.concatenate([self._recent[-_REMEMBERED_SAMPLES:], samples])
            self._heard_samples += len(samples)

    def _tiers(self, found: list[list[Run]], duration: Seconds | None) -> Tiers:
        tiers: Tiers = {}
        for (model, _), runs in zip(self._streams, found, strict=True):
            task = model.metadata.task
            # Phones tile a recording to its end; turns and events do not.
            end = duration if task == "phones" else None
            tiers.setdefault(task, []).extend(segments_of(runs, model.metadata.labels, end))
        if events := tiers.get("keywords"):
            tiers["keywords"] = sorted(map(self._with_speaker, events), key=lambda each: each.end)
        return tiers

    def _with_speaker(self, event: Segment) -> Segment:
        if not self._voices:
            return event
        forgotten = self._heard_samples - len(self._recent)
        start, end = (round(time * SAMPLE_RATE) - forgotten for time in (event.start, event.end))
        sound = self._recent[max(0, start - _MARGIN_SAMPLES) : end + _MARGIN_SAMPLES]
        return replace(event, speaker=speaker_of_keyword(self._voices, sound))


class Stream:
    """Takes chunks of any size, and gives the same segments as for the whole recording."""

    def __init__(
        self,
        models: Sequence[ModelFile],
        rate: int = SAMPLE_RATE,
        channel: int | None = None,
        voices: ModelFile | None = None,
    ) -> None:
        self._models, self._rate, self._channel, self._voices = models, rate, channel, voices
        self.reset()

    def reset(self) -> None:
        """Forget what has been heard, and count time from 0 again."""
        self._conformer = Conformer(self._rate, self._channel)
        self._tiers = TierStream(self._models, self._voices)

    def push(self, chunk: ArrayLike) -> list[Segment]:
        """The segments that this chunk settles."""
        return [segment for tier in self.push_tiers(chunk).values() for segment in tier]

    def flush(self) -> list[Segment]:
        """The remaining segments. The stream is then as new."""
        return [segment for tier in self.flush_tiers().values() for segment in tier]

    def push_tiers(self, chunk: ArrayLike) -> Tiers:
        return self._tiers.push(self._conformer.push(chunk))

    def flush_tiers(self) -> Tiers:
        tiers = self._tiers.flush(self._conformer.flush(), self._conformer.duration)
        self.reset()
        return tiers
