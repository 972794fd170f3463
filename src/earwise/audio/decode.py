"""Audio files, decoded block by block."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from earwise.audio.conform import Conformer
from earwise.errors import EarwiseError, reading, require
from earwise.units import Floats, Seconds

_SOUNDFILE_SUFFIXES = (
    ".wav .wave .flac .mp3 .ogg .oga .opus .aif .aiff .aifc .au .caf .sph .nist .w64 .rf64"
)
_CONTAINER_SUFFIXES = {".m4a", ".aac", ".webm", ".mp4", ".mkv", ".mov", ".wma", ".3gp", ".amr"}
_SUFFIXES = {*_SOUNDFILE_SUFFIXES.split(), *_CONTAINER_SUFFIXES}
_BLOCK_VALUES = 1 << 19

Blocks = Iterator[tuple[int, Floats]]


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


class AudioFile:
    """Iterate for mono 16 kHz blocks. `duration` is what has been decoded so far."""

    def __init__(self, path: Path, channel: int | None = None) -> None:
        self.path, self._channel = path, channel
        self.duration: Seconds = 0.0

    def __iter__(self) -> Iterator[Floats]:
        in_container = self.path.suffix.lower() in _CONTAINER_SUFFIXES
        conformer = None
        for rate, block in (_container_blocks if in_container else _soundfile_blocks)(self.path):
            conformer = conformer or Conformer(rate, self._channel, str(self.path))
            samples = conformer.push(block)
            self.duration = conformer.duration
            yield samples
        if conformer is None:
            raise EarwiseError(f"{self.path}: holds no sound. Record or export it again.")
        yield conformer.flush()

    def excerpt(self, start: int, end: int) -> Floats:
        """The 16 kHz samples from `start` to `end`. Nothing past them is decoded."""
        pieces = []
        for block in self:
            pieces.append(block[max(0, start) : end].copy())
            start, end = start - len(block), end - len(block)
            if end <= 0:
                break
        return np.concatenate(pieces)


def stated_duration(path: Path) -> Seconds:
    """The header's duration, which is quick to read. Decodes the file where there is none."""
    try:
        with _opened(path) as file:
            return float(file.frames / file.samplerate)
    except soundfile.SoundFileError:
        audio = AudioFile(path)
        for _ in audio:
            pass
        return audio.duration


def stated_rate(path: Path) -> int:
    return next(_soundfile_blocks(path), (1, None))[0]


def _opened(path: Path) -> soundfile.SoundFile:
    """soundfile cannot encode every POSIX name itself, and on Windows it needs text."""
    return soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path))


def _damaged(path: Path, cause: object) -> EarwiseError:
    return EarwiseError(
        f"{path}: damaged, or not audio ({str(cause).strip(' .')}). Export it again as WAV or FLAC."
    )


def _soundfile_blocks(path: Path) -> Blocks:
    with reading(path):
        path.open("rb").close()  # libsndfile calls a missing file a "system error"
    try:
        with _opened(path) as file:
            length = _BLOCK_VALUES // file.channels
            while len(block := file.read(length, dtype="float32", always_2d=True)):
                yield file.samplerate, block
    except soundfile.LibsndfileError as error:
        raise _damaged(path, error.error_string) from error


def _container_blocks(path: Path) -> Blocks:
    require("av", extra="video", purpose=f"{path}: this kind of file")
    import av

    with reading(path), path.open("rb") as file:
        try:
            with av.open(file, "r") as container:
                to_floats = av.AudioResampler(format="fltp")
                for stream in container.streams.audio[:1]:
                    for frame in container.decode(stream):
                        for block in to_floats.resample(frame):
                            yield block.sample_rate, np.asarray(block.to_ndarray(), np.float32).T
        except av.FFmpegError as error:
            raise _damaged(path, error.strerror) from error
