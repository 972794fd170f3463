"""Synthetic recordings with no speech in them.

Front ends normalise the level, so a recording of an empty room comes out as loud as speech. No
corpus of speech shows the network that case; these do.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwise.units import SAMPLE_RATE, Floats

QUIET_SECONDS = 1
_DIGITAL_SILENCE_EVERY = 4


@dataclass(frozen=True, slots=True)
class QuietSound:
    seed: int

    def blocks(self) -> Iterator[Floats]:
        length = QUIET_SECONDS * SAMPLE_RATE
        if self.seed % _DIGITAL_SILENCE_EVERY == 0:
            yield np.zeros(length, np.float32)
            return
        chance = np.random.default_rng(self.seed)
        yield coloured_noise(length, chance) * 10 ** chance.uniform(-4, -2)


def coloured_noise(length: int, chance: np.random.Generator) -> Floats:
    """Of unit level, and of a colour between white and brown."""
    spectrum = np.fft.rfft(chance.standard_normal(length))
    coloured = spectrum * np.arange(1.0, len(spectrum) + 1) ** -chance.uniform(0, 1)
    noise = np.fft.irfft(coloured, length)
    return np.asarray(noise / noise.std(), np.float32)
