"""Which frames hold speech, by the built-in phone model."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from earwise.runtime.built_in import ENGLISH
from earwise.runtime.model_file import ModelFile
from earwise.runtime.scorers import scorer_for
from earwise.timeline.segment import SILENCE
from earwise.units import Floats

Flags = NDArray[np.bool_]
_MOST_SILENCE_SCORE = math.log(0.3)


@cache
def _phone_model() -> ModelFile:
    return ModelFile(ENGLISH)


class SpeechDetector:
    """Mono 16 kHz samples, in chunks of any size, to a flag for each frame."""

    def __init__(self) -> None:
        self._scorer = scorer_for(_phone_model())
        self._silence = _phone_model().metadata.labels.index(SILENCE)

    def push(self, samples: Floats) -> Flags:
        return self._flags(self._scorer.push(samples))

    def flush(self) -> Flags:
        return self._flags(self._scorer.flush())

    def _flags(self, blocks: Iterable[Floats]) -> Flags:
        flags = [scores[:, self._silence] < _MOST_SILENCE_SCORE for scores in blocks]
        return np.concatenate([np.zeros(0, bool), *flags])
