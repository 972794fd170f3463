"""The noises and room responses that disturb the training recordings, and a keyword's negatives."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np

from earwise.audio.decode import AudioFile
from earwise.audio.find import find_recordings
from earwise.corpora.faults import skip_or_stop
from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.parallel import map_files
from earwise.training.quiet import coloured_noise
from earwise.units import SAMPLE_RATE, Floats

_MOST_FILES = 1_000
_MOST_NOISE_SAMPLES = 3_600 * SAMPLE_RATE
_RESPONSE_SAMPLES = SAMPLE_RATE
_SYNTHETIC_SHARE = 0.3
_DIRECT_SAMPLES = 40


class Surroundings:
    """Synthetic noises and rooms stand in where none are given, and add variety where some are."""

    def __init__(
        self, noise: PathLike | None, rooms: PathLike | None, negatives: PathLike | None = None
    ) -> None:
        found = {} if negatives is None else find_recordings([negatives])
        self.negatives, self._negative_names = list(map(Recording, found)), found.values()
        self.has_noises = noise is not None
        noise_files, room_files = _files(noise), _files(rooms)
        self._noises = _sounds(noise_files, _MOST_NOISE_SAMPLES // max(1, len(noise_files)))
        self._rooms = list(map(_from_arrival, _sounds(room_files, 2 * _RESPONSE_SAMPLES)))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(str(len(self._noises)).encode())
        for sound in (*self._noises, *self._rooms):
            digest.update(sound.tobytes())
        for name in self._negative_names:
            digest.update(ascii(name.as_posix()).encode())
        return digest.hexdigest()[:20]

    def noise(self, length: int, chance: np.random.Generator) -> Floats:
        if not self._noises or chance.random() < _SYNTHETIC_SHARE:
            return np.resize(coloured_noise(min(length, 2 * SAMPLE_RATE), chance), length)
        pieces = []
        while length > 0:
            sound = self._noises[chance.integers(len(self._noises))]
            pieces.append(sound[chance.integers(len(sound)) :][:length])
            length -= len(pieces[-1])
        return np.concatenate(pieces)

    def room(self, chance: np.random.Generator) -> Floats:
        """A response that starts with the direct sound, so that labels keep their times."""
        if self._rooms and chance.random() >= _SYNTHETIC_SHARE:
            echoes = self._rooms[chance.integers(len(self._rooms))].copy()
        else:
            decay_samples = chance.uniform(0.15, 0.8) * SAMPLE_RATE  # to fall by 60 dB
            envelope = 10 ** (-3 * np.arange(_RESPONSE_SAMPLES) / decay_samples)
            echoes = (envelope * chance.standard_normal(_RESPONSE_SAMPLES)).astype(np.float32)
        # One room serves for every distance from the microphone, by the echoes' share.
        echoes[:_DIRECT_SAMPLES] = 0
        echoes *= 10 ** (chance.uniform(-15, 3) / 20) / (np.linalg.norm(echoes) + 1e-9)
        echoes[0] = 1
        return echoes


def _files(audio: PathLike | None) -> list[Path]:
    files = [] if audio is None else list(find_recordings([audio]))
    return files[:: 1 + len(files) // _MOST_FILES]


def _sounds(files: list[Path], most_samples: int) -> list[Floats]:
    def read(path: Path) -> Floats:
        sound = AudioFile(path).excerpt(0, most_samples)
        if not len(sound) or not sound.std():
            raise EarwiseError(f"{path}: is silent. Give recordings of noise or of rooms.")
        return np.asarray((sound - sound.mean()) / sound.std())

    results = [result for _, result in map_files(read, files)]
    sounds = [result for result in results if not isinstance(result, EarwiseError)]
    skip_or_stop([result for result in results if isinstance(result, EarwiseError)], len(sounds))
    return sounds


def _from_arrival(response: Floats) -> Floats:
    return response[np.abs(response).argmax() :][:_RESPONSE_SAMPLES]
