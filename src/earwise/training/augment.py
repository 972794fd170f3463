"""Changes to features that imitate other speakers, speeds and microphones."""

from collections.abc import Callable
from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor
from torch.nn import functional

from earwise.bounds import Settings, Share
from earwise.corpora.corpus import Contents
from earwise.networks.front_ends import LIBRIPHONE_BANDS, FrontEndSettings
from earwise.networks.kaldi import cosine_basis
from earwise.training.hardware import sent

_FRAMES_A_WOBBLE = 12
_LONGEST_MASK_FRAMES = 10
# An MLP's batch has thousands of windows, which share this many maps.
_MOST_MAPS = 128
# Wider features than this hold deltas or stacked frames beside their cepstra.
_MOST_CEPSTRA = 28
# How the deviation of a cepstral coefficient of speech falls with its number.
_CEPSTRAL_DECAY = 1.1
_BANDS_A_KNOT = 6
_LOWEST_CUTOFF = 0.68  # of the bands: 3.4 kHz, a telephone's limit


class AugmentSettings(Settings, frozen=True):
    """`strength` multiplies the shares from `stretch` to `time_masks`."""

    strength: Annotated[float, Meta(ge=0, le=3)] | None = 0.0
    stretch: Share = 0.12
    wobble: Share = 0.25
    blend: bool | None = False
    warp: Share = 0.02
    colour: Share = 0.15
    mix: Share = 0.11
    band_masks: Share = 0.0
    time_masks: Share = 0.0
    band_limit: Share = 0.0
    surroundings: Annotated[float, Meta(ge=0, le=1.5)] | None = 1.0
    """For keywords: multiplies the shares of scenes that have noise, a room or other speech."""
    clean_share: Share = 0.1
    copies: Annotated[int, Meta(ge=0, le=50)] = 0
    speeds: Annotated[tuple[Annotated[float, Meta(ge=0.5, le=2)], ...], Meta(max_length=10)] = ()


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
        self.blends = bool(settings.blend)
        self._mean, self._deviation = mean, deviation
        self._is_log_mel = contents == "audio" and front_end.kind.endswith("log-mel")
        width = len(mean)
        self._to_bands = self._from_bands = torch.eye(width)
        self._can_warp = self._is_log_mel or width <= _MOST_CEPSTRA
        if self._can_warp and not self._is_log_mel:
            basis = cosine_basis(max(LIBRIPHONE_BANDS, width), width)
            deviations = (1 + torch.arange(width)) ** -_CEPSTRAL_DECAY
            self._to_bands, self._from_bands = (basis * deviations).T, basis / deviations

    def follow(self, progress: float) -> None:
        """A run ends on unchanged speech, which is what the model will be given."""
        clean = progress >= 1 - self._settings.clean_share
        self._strength = 0.0 if clean else self._settings.strength or 0.0

    def frame_offsets(self, slices: int, frames: int) -> Tensor:
        """Where each frame of a slice is read from: the tempo varies between and within slices."""
        knots = max(2, frames // _FRAMES_A_WOBBLE)
        tempo = self._settings.stretch * _uniform(slices, 1, 1)
        tempo = tempo + self._settings.wobble * _uniform(slices, 1, knots)
        steps = functional.interpolate((self._strength * tempo).exp(), frames, mode="linear")[:, 0]
        return steps.cumsum(dim=1) - steps[:, :1]

    def __call__(self, features: Tensor) -> Tensor:
        """(slices, frames, width), changed by one affine map a slice, and then masked.

        The maps are of standardised features. Folding that into them spares passes over the batch.
        """
        slices, frames, width = features.shape
        if not self._strength and not self._settings.band_limit:
            return features
        count, mean, deviation = min(slices, _MOST_MAPS), self._mean, self._deviation
        matrices, offsets = (sent(each, features.device) for each in self._maps(count, width))
        apply: Callable[..., Tensor] = torch.addcmul
        if matrices.shape[1] == 1:
            offsets = mean + deviation * offsets - mean * matrices
        else:
            matrices, apply = matrices * (deviation / deviation[:, None]), torch.baddbmm
            offsets = mean + deviation * offsets - mean[None] @ matrices
        if count < slices:
            turns = torch.arange(slices, device=features.device) % count
            matrices, offsets = matrices[turns], offsets[turns]
        changed = apply(offsets, features, matrices)
        masked_frames = self._strength * self._settings.time_masks * frames
        if masks := round(masked_frames / (_LONGEST_MASK_FRAMES / 2)):
            since = torch.arange(frames) - torch.randint(frames, (slices, masks, 1))
            lengths = torch.randint(_LONGEST_MASK_FRAMES + 1, (slices, masks, 1))
            masked = ((since >= 0) & (since < lengths)).any(dim=1).flatten().nonzero()[:, 0]
            changed.view(-1, width)[sent(masked, changed.device)] = mean
        return changed

    def _maps(self, count: int, width: int) -> tuple[Tensor, Tensor]:
        """Matrices and offsets. Where no columns mix, a matrix is one row: its diagonal."""
        settings = self._settings
        colour, warps = self._strength * settings.colour, self._can_warp and settings.warp
        matrices = 1 + colour / 2 * self._smooth_noise(count, width)[:, None]
        if settings.mix or warps:
            leak = self._strength * settings.mix / width**0.5
            matrices = torch.diag_embed(matrices[:, 0]).add_(
                torch.randn(count, width, width), alpha=leak
            )
        if warps:
            matrices = self._warp(count) @ matrices
        if widest := round(self._strength * settings.band_masks * width):
            above = torch.arange(width) - torch.randint(-widest // 2, width, (count, 1, 1))
            matrices *= (above < 0) | (above >= torch.randint(widest + 1, (count, 1, 1)))
        offsets = colour * self._smooth_noise(count, width)[:, None]
        if not (self._is_log_mel and settings.band_limit):
            return matrices, offsets
        cutoffs = width * (_LOWEST_CUTOFF + (1 - _LOWEST_CUTOFF) * torch.rand(count, 1, 1))
        limited = torch.rand(count, 1, 1) < settings.band_limit
        kept = ~(limited & (torch.arange(width) > cutoffs))
        return matrices * kept, offsets * kept

    def _smooth_noise(self, slices: int, width: int) -> Tensor:
        """Unit noise a column. Neighbouring mel bands move together, as under a real filter."""
        if not self._is_log_mel:
            return torch.randn(slices, width)
        return functional.interpolate(
            torch.randn(slices, 1, max(2, width // _BANDS_A_KNOT)), width, mode="linear"
        )[:, 0]

    def _warp(self, slices: int) -> Tensor:
        """A longer or shorter vocal tract: on the mel scale, a shift that fades out low down."""
        count = self._to_bands.shape[1]
        bands = torch.arange(float(count))
        shifts = self._strength * self._settings.warp * count * _uniform(slices, 1)
        sources = (bands + shifts * (1 - torch.exp(-4 * bands / count))).clamp(0, count - 1)
        moves = (sources[:, None, :] - bands[:, None]).abs_().neg_().add_(1).clamp_(min=0)
        return moves if self._is_log_mel else self._to_bands @ moves @ self._from_bands
