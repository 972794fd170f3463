"""Arrays that stand in for audio files."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from earwise.audio.conform import Conformer
from earwise.audio.decode import AudioFile
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.units import Floats, Seconds

_BLOCK_SAMPLES = 1 << 19


class AudioArray:
    """Iterate for mono 16 kHz blocks, as over an `AudioFile`."""

    path = ""

    def __init__(self, samples: ArrayLike, rate: int, channel: int | None) -> None:
        self._samples, self._conformer = np.atleast_1d(samples), Conformer(rate, channel)

    @property
    def duration(self) -> Seconds:
        return self._conformer.duration

    def __iter__(self) -> Iterator[Floats]:
        for start in range(0, len(self._samples), _BLOCK_SAMPLES):
            yield self._conformer.push(self._samples[start : start + _BLOCK_SAMPLES])
        yield self._conformer.flush()


def open_audio(
    audio: PathLike | ArrayLike, rate: int, channel: int | None
) -> AudioFile | AudioArray:
    """`rate` is an array's; a file states its own."""
    if isinstance(audio, str | os.PathLike):
        return AudioFile(Path(audio), channel)
    return AudioArray(audio, rate, channel)


def require_sound(sound: AudioFile | AudioArray) -> None:
    """Once it has been read."""
    if not sound.duration:
        raise EarwiseError(f"{sound.path or 'The array'}: holds no sound. Give a longer recording.")
