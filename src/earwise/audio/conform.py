"""Samples of any type, rate and channel count to mono 16 kHz floats."""

import numpy as np
import soxr
from numpy.typing import ArrayLike

from earwise.errors import EarwiseError
from earwise.units import SAMPLE_RATE, Floats, Seconds

LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
MOST_CHANNELS = 64
# Float recordings may overshoot full scale, but not by 40 dB.
LOUDEST_FLOAT = 100.0


class Conformer:
    """Converts one recording, chunk by chunk. `channel` counts from 1; None mixes them all."""

    def __init__(self, rate: int, channel: int | None = None, name: str = "the audio") -> None:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise EarwiseError(
                f"{name}: a sample rate of {rate} Hz is outside {LOWEST_RATE} to {HIGHEST_RATE}. "
                "Check the rate, or resample the recording."
            )
        self._rate, self._channel, self._name = rate, channel, name
        self._samples_seen = 0
        self._resampler = (
            None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, num_channels=1)
        )

    @property
    def duration(self) -> Seconds:
        return self._samples_seen / self._rate

    def push(self, chunk: ArrayLike, *, last: bool = False) -> Floats:
        samples = self._mono(self._floats(np.asarray(chunk)))
        self._samples_seen += len(samples)
        if self._resampler is not None:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples), last=last)
        return samples

    def flush(self) -> Floats:
        return self.push(np.zeros(0, np.float32), last=True)

    def _floats(self, samples: np.ndarray) -> Floats:
        if samples.dtype in (np.int16, np.int32):
            return samples.astype(np.float32) / -float(np.iinfo(samples.dtype).min)
        if samples.dtype.kind != "f":
            raise EarwiseError(
                f"{self._name}: samples of type {samples.dtype} have no known scale. "
                "Give int16, int32, or floats in -1..1."
            )
        peak = np.abs(samples).max(initial=0)
        if not np.isfinite(peak):
            raise EarwiseError(f"{self._name}: holds NaN or infinite samples. Export it again.")
        if peak > LOUDEST_FLOAT:
            raise EarwiseError(
                f"{self._name}: float samples reach {peak:.0f}, but must lie in -1..1. "
                "If they are on the 16-bit scale, divide them by 32768."
            )
        return samples.astype(np.float32, copy=False)

    def _mono(self, samples: Floats) -> Floats:
        if samples.ndim == 1:
            return samples
        if samples.ndim != 2 or not 1 <= samples.shape[1] <= MOST_CHANNELS:
            raise EarwiseError(
                f"{self._name}: has the shape {samples.shape}. "
                f"Give (samples,) or (samples, channels), with at most {MOST_CHANNELS} channels."
            )
        channels = samples.shape[1]
        if self._channel is None:
            mixed: Floats = sum(samples.T[1:], samples[:, 0]) / channels
            return mixed
        if not 1 <= self._channel <= channels:
            raise EarwiseError(
                f"{self._name}: has no channel {self._channel}. Choose one from 1 to {channels}."
            )
        return samples[:, self._channel - 1]
