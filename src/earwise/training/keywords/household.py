"""Synthetic noises that come and go, as those of a home do."""

import numpy as np

from earwise.training.quiet import coloured_noise
from earwise.units import SAMPLE_RATE, Floats

_PITCH_HZ = 70, 900
_CYCLE_SAMPLES = 512


def household_noise(length: int, chance: np.random.Generator) -> Floats:
    """Of unit level: a hiss or a pitched sound, which is steady, swells, or strikes and fades."""
    sound = (_pitched if chance.random() < 0.4 else _hiss)(length, chance)
    kind = chance.random()
    if kind < 0.35:
        sound = sound * np.exp(1.5 * _wandering(length, chance.uniform(1, 8), chance))
    elif kind < 0.6:
        period = SAMPLE_RATE / chance.uniform(1, 8)
        since = (np.arange(length) + chance.uniform(0, period)) % period
        sound = sound * (0.02 + np.exp(-since / (SAMPLE_RATE * chance.uniform(0.01, 0.15))))
    return np.asarray(sound / (sound.std() + 1e-9), np.float32)


def _hiss(length: int, chance: np.random.Generator) -> np.ndarray:
    return np.resize(_filtered(coloured_noise(SAMPLE_RATE, chance), chance), length)


def _pitched(length: int, chance: np.random.Generator) -> np.ndarray:
    """As an engine, an instrument or a cry."""
    glide = chance.uniform(0, 0.2) * _wandering(length, chance.uniform(1, 6), chance)
    hertz = np.exp(chance.uniform(*np.log(_PITCH_HZ)) + glide)
    harmonics = np.arange(1, max(2, int(SAMPLE_RATE / 2 / hertz.max())))
    strengths = np.r_[0, harmonics ** -chance.uniform(0, 1.5)]
    cycle = _filtered(np.fft.irfft(strengths, 8 * _CYCLE_SAMPLES), chance)
    places = (hertz.cumsum() * len(cycle) / SAMPLE_RATE).astype(int) % len(cycle)
    return np.asarray(cycle[places] / cycle.std() + 0.1 * _hiss(length, chance))


def _filtered(sound: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    spectrum = np.fft.rfft(sound)
    octaves = np.log2(np.arange(1, len(spectrum) + 1))
    gains = np.exp(np.interp(octaves, np.arange(0, 14, 0.7), chance.standard_normal(20)))
    filtered = np.fft.irfft(spectrum * gains, len(sound))
    return np.asarray(filtered / filtered.std())


def _wandering(length: int, turns_a_second: float, chance: np.random.Generator) -> np.ndarray:
    times = np.arange(length) * turns_a_second / SAMPLE_RATE
    turns = int(times[-1]) + 2
    return np.asarray(np.interp(times, np.arange(turns), chance.standard_normal(turns)))
