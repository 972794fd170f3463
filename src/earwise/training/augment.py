"""Changes to features that imitate other speakers, speeds and microphones."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor
from torch.nn import functional

from earwise.bounds import Settings, Share
from earwise.corpora.corpus import Contents
from earwise.networks.front_ends import LIBRIPHONE_BANDS, FrontEndSettings
from earwise.networks.kaldi import cosine_basis

_FRAMES_A_WOBBLE = 12
_LONGEST_MASK_FRAMES = 10
# How the deviation of a cepstral coefficient of speech falls with its number.
_CEPSTRAL_DECAY = 1.1
_LOWEST_CUTOFF = 0.68  # of the bands: 3.4 kHz, a telephone's limit


class AugmentSettings(Settings, frozen=True):
    """All but `band_limit` are multiplied by `strength`."""

    strength: Annotated[float, Meta(ge=0, le=3)] | None = 0.0
    stretch: Share = 0.12
    wobble: Share = 0.25
    warp: Share = 0.02
    colour: Share = 0.15
    mix: Share = 0.11
    time_masks: Share = 0.0
    band_limit: Share = 0.0


def _uniform(*shape: int) -> Tensor:
    return torch.rand(shape) * 2 - 1


class Augmenter:
    """Random numbers are drawn on the CPU, so that a seed means the same on every device."""

    def __init__(
        self,
        settings: AugmentSettings,
        front_end: FrontEndSettings,
        contents: Contents,
        mean: Tensor,
        deviation: Tensor,
    ) -> None:
        self._settings, self._strength = settings, settings.strength or 0.0
        self._mean, self._deviation = mean, deviation
        self._is_log_mel = contents == "audio" and front_end.kind == "log-mel"
        width = len(mean)
        self._to_bands = self._from_bands = torch.eye(width)
        self._can_warp = self._is_log_mel
        if not self._is_log_mel and width <= LIBRIPHONE_BANDS and contents != "stored features":
            self._can_warp = True
            basis = cosine_basis(LIBRIPHONE_BANDS, width)
            deviations = (1 + torch.arange(width)) ** -_CEPSTRAL_DECAY
            self._to_bands, self._from_bands = (basis * deviations).T, basis / deviations

    def frame_offsets(self, slices: int, frames: int) -> Tensor:
        """Where each frame of a slice is read from: the tempo varies between and within slices."""
        knots = max(2, frames // _FRAMES_A_WOBBLE)
        tempo = self._settings.stretch * _uniform(slices, 1, 1)
        tempo = tempo + self._settings.wobble * _uniform(slices, 1, knots)
        steps = functional.interpolate((self._strength * tempo).exp(), frames, mode="linear")[:, 0]
        return (steps.cumsum(dim=1) - steps[:, :1]).round().long()

    def __call__(self, features: Tensor) -> Tensor:
        """(slices, frames, width). Warp, colour and mix are one affine map for each slice."""
        slices, frames, width = features.shape
        settings, strength = self._settings, self._strength
        colour = strength * settings.colour
        matrix = torch.diag_embed(1 + colour / 2 * self._smooth_noise(slices, width))
        matrix += strength * settings.mix / width**0.5 * torch.randn(slices, width, width)
        if self._can_warp:
            matrix = self._warp(slices) @ matrix
        affine = torch.cat([matrix, colour * self._smooth_noise(slices, width)[:, None]], dim=1)
        if self._is_log_mel and settings.band_limit:
            cutoffs = width * (_LOWEST_CUTOFF + (1 - _LOWEST_CUTOFF) * torch.rand(slices, 1, 1))
            limited = torch.rand(slices, 1, 1) < settings.band_limit
            affine *= ~(limited & (torch.arange(width) > cutoffs))
        affine = affine.to(features.device, non_blocking=True)
        scaled = (features - self._mean) / self._deviation
        scaled = torch.baddbmm(affine[:, width:], scaled, affine[:, :width])
        if masks := round(strength * settings.time_masks * frames / (_LONGEST_MASK_FRAMES / 2)):
            since = torch.arange(frames) - torch.randint(frames, (slices, masks, 1))
            masked = (since >= 0) & (
                since < torch.randint(_LONGEST_MASK_FRAMES, (slices, masks, 1))
            )
            scaled = scaled * ~masked.any(dim=1)[..., None].to(scaled.device, non_blocking=True)
        return torch.addcmul(self._mean, scaled, self._deviation)

    def _smooth_noise(self, slices: int, width: int) -> Tensor:
        """Unit noise a column. Neighbouring mel bands move together, as under a real filter."""
        if not self._is_log_mel:
            return torch.randn(slices, width)
        return functional.interpolate(torch.randn(slices, 1, 6), width, mode="linear")[:, 0]

    def _warp(self, slices: int) -> Tensor:
        """A longer or shorter vocal tract: on the mel scale, a shift that fades out low down."""
        count = self._to_bands.shape[1]
        bands = torch.arange(float(count))
        shifts = self._strength * self._settings.warp * count * _uniform(slices, 1)
        sources = (bands + shifts * (1 - torch.exp(-4 * bands / count))).clamp(0, count - 1)
        moves = (1 - (sources[:, None, :] - bands[:, None]).abs()).clamp(min=0)
        return self._to_bands @ moves @ self._from_bands
