"""What stands between samples, or stored features, and a network."""

from typing import Annotated, Literal

import torch
from msgspec import Meta
from torch import Tensor, nn

from earwise.bounds import Settings, Size
from earwise.corpora.corpus import Contents
from earwise.networks.kaldi import LEAST_POWER, MelPower, cepstral_matrix

LIBRIPHONE_BANDS, LIBRIPHONE_COEFFICIENTS = 23, 13
FLOOR_BELOW_SPEECH = 1e-6
_LOUDNESS_EXPONENT = 0.25
_QUIET_LEVEL, _USUAL_LEVEL = 0.005, 0.05
_LIVE_MEMORY_FRAMES, _LIVE_LOUDNESS_EXPONENT, _LIVE_FLOOR = 300, 1 / 3, -14.0


class FrontEndSettings(Settings, frozen=True):
    kind: Literal[
        "log-mel", "level-log-mel", "live-log-mel", "live-level-log-mel", "mfcc", "libriphone"
    ] = "log-mel"
    bands: Annotated[int, Meta(ge=8, le=128)] = 40
    coefficients: Size = 13
    normalise: bool = True
    columns: Size | None = None

    def __post_init__(self) -> None:
        if self.kind == "mfcc" and self.coefficients > self.bands:
            raise ValueError("there cannot be more coefficients than bands")
        if self.is_live and not self.normalise:
            raise ValueError(f"{self.kind} always normalises")

    @property
    def is_live(self) -> bool:
        return self.kind.startswith("live-")

    @property
    def keeps_colour(self) -> bool:
        return self.kind.endswith("level-log-mel")


class LogMel(nn.Module):
    """Normalising removes the level and the microphone's colour, whatever the share of pauses.

    A voice is partly in that colour, so for speakers only the level goes.
    """

    def __init__(self, bands: int, normalise: bool, keeps_colour: bool = False) -> None:
        super().__init__()
        self.mel_power, self.normalise = MelPower(bands), normalise
        self._keeps_colour = keeps_colour

    def forward(self, samples: Tensor) -> Tensor:
        power: Tensor = self.mel_power(samples)
        if not self.normalise:
            return power.clamp(min=LEAST_POWER).log()
        power = power + LEAST_POWER**2
        loudness = power.mean(dim=1, keepdim=True)
        weights = loudness**_LOUDNESS_EXPONENT
        weights = weights / weights.sum()
        speech_level = (weights * loudness.log()).sum().exp()
        logs = (power + FLOOR_BELOW_SPEECH * speech_level).log()
        return logs - (speech_level.log() if self._keeps_colour else (weights * logs).sum(dim=0))


class LiveLogMel(nn.Module):
    """Normalises by the last few seconds alone, weighted towards speech.

    The mean spectrum of one short word is its vowel, so a network for such words keeps the colour.
    """

    def __init__(self, bands: int, keeps_colour: bool = False) -> None:
        super().__init__()
        self.mel_power, self.state_size = MelPower(bands), 1 + bands
        self._keeps_colour = keeps_colour

    def forward(self, samples: Tensor) -> Tensor:
        return self.advance(samples, samples.new_zeros(self.state_size))[0]

    def advance(self, samples: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
        return live_normalised(self.mel_power(samples), sums, self._keeps_colour)


def live_normalised(power: Tensor, sums: Tensor, keeps_colour: bool) -> tuple[Tensor, Tensor]:
    """`sums` holds the fading total of the weights, then those of the weighted bands."""
    power = power + LEAST_POWER**2
    loudness = power.mean(dim=-1, keepdim=True)
    logs = (power + FLOOR_BELOW_SPEECH * loudness).log()
    # Weighting later frames up is fading earlier ones, and needs no loop.
    growth = (torch.ones_like(loudness).cumsum(dim=-2) / _LIVE_MEMORY_FRAMES).exp()
    weights = growth * loudness**_LIVE_LOUDNESS_EXPONENT
    totals = sums + torch.cat([weights, weights * logs], dim=-1).cumsum(dim=-2)
    means = totals[..., 1:] / totals[..., :1]
    normalised = logs - (means.mean(dim=-1, keepdim=True) if keeps_colour else means)
    return normalised.clamp(min=_LIVE_FLOOR), totals[..., -1, :] / growth[..., -1, :]


class Mfcc(nn.Module):
    cepstra: Tensor

    def __init__(self, bands: int, coefficients: int, normalise: bool) -> None:
        super().__init__()
        self.log_mel = LogMel(bands, normalise)
        self.register_buffer("cepstra", cepstral_matrix(bands, coefficients))

    def forward(self, samples: Tensor) -> Tensor:
        return torch.matmul(self.log_mel(samples), self.cepstra)


class Libriphone(nn.Module):
    """The course's features. Its deltas run across coefficients, not time, so they add no rank."""

    with_deltas: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.mfcc = Mfcc(LIBRIPHONE_BANDS, LIBRIPHONE_COEFFICIENTS, normalise=False)
        same = torch.eye(LIBRIPHONE_COEFFICIENTS)
        places = torch.arange(LIBRIPHONE_COEFFICIENTS)
        steps = [
            step / 10 * same[:, (places + step).clamp(0, len(places) - 1)] for step in range(-2, 3)
        ]
        delta = torch.stack(steps).sum(dim=0)
        self.register_buffer("with_deltas", torch.cat([same, delta, delta @ delta], dim=1))

    def forward(self, samples: Tensor) -> Tensor:
        # Kaldi's floor would swallow a very quiet recording. Ordinary ones are left as they are.
        level = (samples - samples.mean()).square().mean().sqrt().clamp(min=LEAST_POWER)
        samples = samples * torch.where(level < _QUIET_LEVEL, _USUAL_LEVEL / level, 1.0)
        features: Tensor = self.mfcc(samples) @ self.with_deltas
        features = features - features[:1]  # so that constant input gives exact zeros
        centred = features - features.mean(dim=0)
        frames = torch.ones_like(centred[:, :1]).sum()
        variance = (centred * centred).sum(dim=0) / (frames - 1).clamp(min=1)
        return centred / variance.sqrt().clamp(min=1e-3)


class FrontEnd(nn.Module):
    """`extract` is None where nobody knows how the stored features were made."""

    def __init__(self, settings: FrontEndSettings, contents: Contents) -> None:
        super().__init__()
        self.settings = settings
        bands, keeps_colour = settings.bands, settings.keeps_colour
        self._centre = settings.normalise and contents == "stored features" and not keeps_colour
        self.extract: nn.Module | None = None
        if contents in ("audio", "libriphone features"):
            self.extract = {
                "log-mel": lambda: LogMel(bands, settings.normalise, keeps_colour),
                "live-log-mel": lambda: LiveLogMel(bands, keeps_colour),
                "mfcc": lambda: Mfcc(bands, settings.coefficients, settings.normalise),
                "libriphone": Libriphone,
            }[settings.kind.replace("level-", "") if contents == "audio" else "libriphone"]()

    def forward(self, features: Tensor) -> Tensor:
        """Extracted or stored (frames, width) features, as the network takes them."""
        features = features[:, : self.settings.columns]
        return features - features.mean(dim=0) if self._centre else features
