"""Audio files, decoded block by block."""

import math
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
Span = tuple[Seconds, Seconds]


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


class AudioFile:
    """Iterate for mono 16 kHz blocks. `duration` is what has been decoded so far."""

    def __init__(self, path: Path, channel: int | None = None, span: Span | None = None) -> None:
        self.path, self._channel, self._span = path, channel, span or (0, math.inf)
        self.duration: Seconds = 0.0

    def __iter__(self) -> Iterator[Floats]:
        conformer = None
        for rate, block in self._blocks():
            conformer = conformer or Conformer(rate, self._channel, str(self.path))
            samples = conformer.push(block)
            self.duration = conformer.duration
            yield samples
        if conformer is None:
            if start := self._span[0]:
                raise EarwiseError(
                    f"{self.path}: ends before {start:g} s. Correct the clip's times."
                )
            raise EarwiseError(f"{self.path}: holds no sound. Record or export it again.")
        yield conformer.flush()

    def _blocks(self) -> Blocks:
        if self.path.suffix.lower() not in _CONTAINER_SUFFIXES:
            return _soundfile_blocks(self.path, *self._span)
        return _within(_container_blocks(self.path), *self._span)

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


def _soundfile_blocks(path: Path, start: Seconds = 0, end: Seconds = math.inf) -> Blocks:
    with reading(path):
        path.open("rb").close()  # libsndfile calls a missing file a "system error"
    try:
        with _opened(path) as file:
            if start:
                file.seek(round(min(start * file.samplerate, file.frames)))
            most, left = _BLOCK_VALUES // file.channels, (end - start) * file.samplerate
            while len(
                block := file.read(round(min(most, max(0, left))), "float32", always_2d=True)
            ):
                yield file.samplerate, block
                left -= len(block)
    except soundfile.LibsndfileError as error:
        raise _damaged(path, error.error_string) from error


def _within(blocks: Blocks, start: Seconds, end: Seconds) -> Blocks:
    passed = 0
    for rate, block in blocks:
        first, last = (round(min(len(block), max(0, t * rate - passed))) for t in (start, end))
        if last > first:
            yield rate, block[first:last]
        passed += len(block)
        if passed >= end * rate:
            return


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
