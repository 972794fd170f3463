"""Sound as it arrives, from a microphone or a pipe."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np

from earwise.errors import EarwiseError, require
from earwise.units import SAMPLE_RATE

log = logging.getLogger(__name__)

_MOST_PIPE_BYTES = 1 << 18
_FILE_MARKS = b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS"
_MICROPHONE_CHUNK_SECONDS = 0.04


class LiveAudio(NamedTuple):
    rate: int
    chunks: Iterator[np.ndarray]
    """Each of shape (samples, channels)."""


def live_audio(
    name: str | None, rate: int | None, channels: int
) -> AbstractContextManager[LiveAudio]:
    return standard_input(rate, channels) if name == "-" else microphone(name, rate, channels)


@contextmanager
def standard_input(rate: int | None, channels: int) -> Iterator[LiveAudio]:
    assert isinstance(sys.stdin.buffer, io.BufferedIOBase)
    yield LiveAudio(SAMPLE_RATE if rate is None else rate, pcm_chunks(sys.stdin.buffer, channels))


def pcm_chunks(pipe: io.BufferedIOBase, channels: int) -> Iterator[np.ndarray]:
    """Raw 16-bit little-endian samples. A read may end anywhere, even inside one."""
    held = pipe.read(4)
    if held in _FILE_MARKS:  # its rate and sample size would be misread
        raise EarwiseError(
            "Standard input holds an audio file, not raw samples. Give the file to `earwise "
            "label`, or have the recorder write raw 16-bit samples."
        )
    while arrived := pipe.read1(_MOST_PIPE_BYTES):
        held += arrived
        whole = len(held) - len(held) % (2 * channels)
        yield np.frombuffer(held[:whole], "<i2").reshape(-1, channels)
        held = held[whole:]


def _sounddevice() -> Any:
    require("sounddevice", extra="microphone", purpose="A microphone")
    try:
        import sounddevice
    except OSError as error:
        raise EarwiseError(
            f"A microphone needs PortAudio ({error}). Install it, as in: apt install libportaudio2"
        ) from error
    return sounddevice


def microphones() -> dict[int, str]:
    """Each one's number and name."""
    devices = _sounddevice().query_devices()
    return {each["index"]: each["name"] for each in devices if each["max_input_channels"]}


@contextmanager
def microphone(name: str | None, rate: int | None, channels: int) -> Iterator[LiveAudio]:
    """`name` is a device's number or part of its name. The device's own rate is the default."""
    sounddevice = _sounddevice()

    def chunks(stream: Any) -> Iterator[np.ndarray]:
        while True:
            samples, overflowed = stream.read(round(_MICROPHONE_CHUNK_SECONDS * stream.samplerate))
            if overflowed:
                log.warning("Some sound was lost, so later times are early. Is the computer busy?")
            yield samples

    def unusable(error: Exception) -> EarwiseError:
        names = ", ".join(f"{number} ({name})" for number, name in microphones().items())
        remedy = f"Give --input one of: {names}." if names else "Connect one, or pipe sound to -."
        return EarwiseError(f"The microphone cannot be used ({error}). {remedy}")

    device = int(name) if name and name.isdecimal() else name
    try:
        stream = sounddevice.InputStream(rate, device=device, channels=channels, dtype="float32")
    except (sounddevice.PortAudioError, ValueError) as error:
        raise unusable(error) from error
    try:
        with stream:
            yield LiveAudio(round(stream.samplerate), chunks(stream))
    except sounddevice.PortAudioError as error:
        raise unusable(error) from error
