"""Rooms, noises and what was heard before, put around clips as mel power.

In that form they cost little, so that every batch has new ones.
"""

import numpy as np
import torch
from torch import Tensor

from earwise.networks.front_ends import FLOOR_BELOW_SPEECH, FrontEndSettings, live_normalised
from earwise.networks.kaldi import MelPower
from earwise.training.frames import Frames
from earwise.training.hardware import sent
from earwise.training.keywords.household import household_noise
from earwise.training.surroundings import Surroundings
from earwise.units import FRAME_SAMPLES, HOP_SAMPLES

_NOISES, _OWN_NOISES, _ROOMS, _ECHO_FRAMES = 200, 100, 32, 60
_ROOM_SHARE, _NOISE_SHARE, _DIGITAL_SILENCE_SHARE = 0.3, 0.65, 0.1
_NOISE_DECIBELS_BELOW, _HISS_DECIBELS_BELOW = (-3, 24), (35, 80)
_PAST_STRIDE, _MOST_PASTS = 4, 2.5


def power_of(features: Tensor) -> Tensor:
    """From level-log-mel features."""
    return (features.exp() - FLOOR_BELOW_SPEECH).clamp(min=0)


def as_streamed(features: Tensor, front_end: FrontEndSettings) -> Tensor:
    """Level-log-mel features, as a stream that begins with them would have them."""
    power = power_of(features)
    fresh = power.new_zeros(*power.shape[:-2], 1, 1 + power.shape[-1])
    return live_normalised(power, fresh, front_end.keeps_colour)[0]


def chosen(share: float, count: int) -> Tensor:
    return torch.rand(count, 1, 1) < share


def gains(decibels_below: tuple[float, float], count: int) -> Tensor:
    return 10 ** (-torch.empty(count, 1, 1).uniform_(*decibels_below) / 10)


class Acoustics:
    """`own` holds the user's recordings of no keyword, which serve as noises too."""

    def __init__(
        self, surroundings: Surroundings, own: list[Frames], frames: int, keeps_colour: bool
    ) -> None:
        self._keeps_colour = keeps_colour
        chance, mel_power = np.random.default_rng(0), MelPower(own[0].width)
        samples, self._device = (frames - 1) * HOP_SAMPLES + FRAME_SAMPLES, own[0].device
        makers = household_noise, surroundings.noise if surroundings.has_noises else household_noise
        sounds = (makers[number % 2](samples, chance) for number in range(_NOISES))
        noises = [mel_power(torch.from_numpy(sound)).to(self._device) for sound in sounds]
        for each in (each for each in own if each.count):
            picks = chance.choice(len(each.starts), _OWN_NOISES, p=each.lengths / each.count)
            offsets = chance.integers(each.lengths[picks])[:, None] + np.arange(frames)
            places = each.starts[picks, None] + offsets % each.lengths[picks, None]
            noises += power_of(each.features_at(torch.from_numpy(places)))
        self._noises = torch.stack([noise / (noise.mean() + 1e-20) for noise in noises])
        white = mel_power(torch.from_numpy(chance.standard_normal(8 * samples, np.float32)))
        self._flutter = (white / white.mean(dim=0)).to(self._device)
        lags = torch.arange(frames)[:, None] - torch.arange(frames)
        echoes = torch.stack([_echo(surroundings.room(chance)) for _ in range(_ROOMS)])
        self._rooms = (echoes[:, lags.clamp(0, _ECHO_FRAMES)] * (lags >= 0)).to(self._device)

    def __call__(self, power: Tensor, level: Tensor, harshness: float) -> Tensor:
        """(scenes, frames, bands) and each one's mean power in speech, to a stream's features."""
        count, frames, _ = power.shape
        flutter = self._flutter[
            self._sent(
                torch.randint(len(self._flutter) - frames, (count, 1)) + torch.arange(frames)
            )
        ]
        echoing = self._sent(chosen(harshness * _ROOM_SHARE, count)[:, 0, 0].nonzero()[:, 0])
        rooms = self._rooms[self._sent(torch.randint(_ROOMS, (len(echoing),)))]
        power = power.index_add(0, echoing, (rooms @ power[echoing]) * flutter[echoing])
        noise = self._noises[self._sent(torch.randint(len(self._noises), (count,)))]
        loud = chosen(harshness * _NOISE_SHARE, count) * gains(_NOISE_DECIBELS_BELOW, count)
        faint = ~chosen(_DIGITAL_SILENCE_SHARE, count) * gains(_HISS_DECIBELS_BELOW, count)
        noise = level * (noise * self._sent(loud) + flutter * self._sent(faint))
        power = power + noise
        return live_normalised(power, self._pasts(power, noise), self._keeps_colour)[0]

    def _pasts(self, power: Tensor, noise: Tensor) -> Tensor:
        """The front end's state: fresh, or after the noise alone, or after another's speech."""
        count, _, bands = power.shape
        past = noise[:, ::_PAST_STRIDE].where(
            self._sent(chosen(0.6, count)), power[:, ::_PAST_STRIDE].roll(1, 0)
        )
        _, sums = live_normalised(past, past.new_zeros(count, 1, 1 + bands), self._keeps_colour)
        lengths = chosen(0.6, count) * torch.rand(count, 1, 1) * _PAST_STRIDE * _MOST_PASTS
        return sums[:, None] * self._sent(lengths)

    def _sent(self, values: Tensor) -> Tensor:
        return sent(values, self._device)


def _echo(response: np.ndarray) -> Tensor:
    """A room's energy in each frame after the direct sound, and then a 0."""
    energy = np.zeros((_ECHO_FRAMES + 1) * HOP_SAMPLES, np.float32)
    tail = response[1 : _ECHO_FRAMES * HOP_SAMPLES]
    energy[: len(tail)] = tail**2
    return torch.from_numpy(energy.reshape(-1, HOP_SAMPLES).sum(axis=1))
