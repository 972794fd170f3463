"""Audio files, decoded block by block."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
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
_LEAST_UNREAD_BYTES, _UNKNOWN_FRAMES = 2_000, 1 << 62
_MP3_START = re.compile(rb"(TAG.{125})?(ID3|\xff[\xe0-\xff])", re.DOTALL)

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
            if self.path.stat().st_size > _LEAST_UNREAD_BYTES:
                raise _damaged(self.path, "its header lists no sound, as when a recorder is killed")
            raise EarwiseError(f"{self.path}: holds no sound. Record or export it again.")
        yield conformer.flush()

    def _blocks(self) -> Blocks:
        if _is_longer_than_stated(self.path):
            require("av", extra="video", purpose=f"{self.path}: its header is wrong, so reading it")
        elif self.path.suffix.lower() not in _CONTAINER_SUFFIXES:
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
    with suppress(soundfile.SoundFileError), _opened(path) as file:
        if file.frames < _UNKNOWN_FRAMES and not _is_longer_than_stated(path):
            return float(file.frames / file.samplerate)
    audio = AudioFile(path)
    for _ in audio:
        pass
    return audio.duration


def stated_rate(path: Path) -> int:
    return next(_soundfile_blocks(path), (1, None))[0]


def _is_longer_than_stated(path: Path) -> bool:
    """libsndfile stops at an MP3's stated length, which is a guess, or that of its first part."""
    if path.suffix.lower() == ".mp3":
        with reading(path), path.open("rb") as file, suppress(soundfile.SoundFileError):
            with soundfile.SoundFile(file) as sound:
                sound.seek(max(0, sound.frames - 1))
                sound.read()
                unread = file.read(_LEAST_UNREAD_BYTES)
            return len(unread) == _LEAST_UNREAD_BYTES and bool(_MP3_START.match(unread))
    return False


class _ReadInOrder(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile would seek after every read, which fails in a FLAC file of unknown length."""

    def seekable(self) -> bool:
        return False


def _opened(path: Path) -> soundfile.SoundFile:
    """soundfile cannot encode every POSIX name itself, and on Windows it needs text."""
    return _ReadInOrder(path if os.name == "nt" else os.fsencode(path))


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
            # Each read allocates all that it asks for, which would be most of a short clip's cost.
            most = min(_BLOCK_VALUES // file.channels, file.frames)
            left = (end - start) * file.samplerate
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
