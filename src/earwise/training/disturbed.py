"""Copies of recordings as a noisy place, a room or a cheap microphone would give them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr
import torch

from earwise.corpora.corpus import Utterance
from earwise.corpora.sources import Recording
from earwise.training.surroundings import Surroundings
from earwise.units import FRAME_RATE, HOP_SAMPLES, SAMPLE_RATE, Floats

_SHARES = {"pause": 0.5, "room": 0.4, "noise": 0.8, "clipped": 0.1, "narrow": 0.2, "gated": 0.08}
# A pause would be a slice with no voice in it, and a voice is learnt best where it is clear.
_VOICE_SHARES = _SHARES | {"pause": 0, "room": 0.35, "noise": 0.5, "clipped": 0.05, "narrow": 0.07}
_LONGEST_PAUSE_FRAMES = 4 * FRAME_RATE
_NOISE_DECIBELS_BELOW = 3, 25
_NARROW_RATES = 8_000, 8_000, 11_025


@dataclass(frozen=True, slots=True)
class DisturbedCopy:
    """It may begin with a pause, as a live stream does. The rest keeps the recording's times.

    For speakers it has a `speed` instead, and any but 1 makes it another `voice` than the first.
    """

    recording: Recording
    name: str
    number: int
    surroundings: Surroundings
    speed: float | None = None
    voice: int = 0

    def blocks(self) -> Iterator[Floats]:
        chance = np.random.default_rng([zlib.crc32(self.name.encode()), self.number])
        shares = _VOICE_SHARES if self.speed else _SHARES
        chosen = {name for name, share in shares.items() if chance.random() < share}
        pause = HOP_SAMPLES * int(chance.integers(_LONGEST_PAUSE_FRAMES)) * ("pause" in chosen)
        for block in self.recording.blocks():
            if self.voice and self.speed:
                block = soxr.resample(block, SAMPLE_RATE * self.speed, SAMPLE_RATE)
            yield self._disturbed(block, pause, chosen, chance) if len(block) > 1 else block
            pause = 0

    def _disturbed(
        self, speech: Floats, pause: int, chosen: set[str], chance: np.random.Generator
    ) -> Floats:
        sound = speech - speech.mean()
        if "room" in chosen:
            sound = _convolved(sound, self.surroundings.room(chance))
        level = float(sound.std())
        sound = np.pad(sound, (pause, 0))
        if "gated" in chosen:
            return _gated(sound, level * 10 ** (chance.uniform(-35, -22) / 20))
        if "noise" in chosen:
            gain = level * 10 ** (-chance.uniform(*_NOISE_DECIBELS_BELOW) / 20)
            sound += gain * self.surroundings.noise(len(sound), chance)
        if "clipped" in chosen:
            limit = level * chance.uniform(1.5, 4)
            sound = sound.clip(-limit, limit)
        if "narrow" in chosen:
            rate = chance.choice(_NARROW_RATES)
            narrow = soxr.resample(np.pad(sound, (0, HOP_SAMPLES)), SAMPLE_RATE, rate)
            sound = soxr.resample(narrow, rate, SAMPLE_RATE)[: len(sound)]
        return np.asarray(sound, np.float32)


def copies_of(
    utterances: list[Utterance],
    count: int,
    surroundings: Surroundings,
    speeds: Sequence[float] | None = None,
) -> list[DisturbedCopy]:
    """`speeds` is None for phones. For speakers, the copies take them in turn, and then 1."""
    voices = (1.0, *speeds) if speeds is not None else (None,)
    return [
        DisturbedCopy(utterance.source, utterance.name, number, surroundings, voices[voice], voice)
        for utterance in utterances
        if isinstance(utterance.source, Recording)
        for number in range(count)
        for voice in [(number + 1) % len(voices)]
    ]


def _convolved(sound: Floats, response: Floats) -> Floats:
    size = 1 << (len(sound) + len(response)).bit_length()
    first, second = (torch.fft.rfft(torch.from_numpy(each), size) for each in (sound, response))
    return np.asarray(torch.fft.irfft(first * second)[: len(sound)])


def _gated(sound: Floats, threshold: float) -> Floats:
    """Digital silence in place of quiet frames, as calls and speech synthesisers have."""
    frames = np.pad(sound, (0, -len(sound) % HOP_SAMPLES)).reshape(-1, HOP_SAMPLES)
    held_open = np.convolve(frames.std(axis=1) > threshold, np.ones(9))[2 : 2 + len(frames)] > 0
    return np.asarray(sound * held_open.repeat(HOP_SAMPLES)[: len(sound)])
