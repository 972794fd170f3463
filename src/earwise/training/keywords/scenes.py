"""Batches of made-up scenes: the takes, near misses cut from them, and sounds that are no word."""

from typing import NamedTuple

import torch
from torch import Tensor

from earwise.training.augment import Augmenter
from earwise.training.batches import Batches
from earwise.training.frames import Frames
from earwise.training.hardware import sent
from earwise.training.keywords.acoustics import Acoustics, chosen, gains, power_of
from earwise.training.keywords.material import Material
from earwise.training.task import Batch

_NEAR_MISS_SHARE, _OTHER_SHARE, _EMPTY_SHARE = 0.25, 0.2, 0.05
_KEPT_OF_A_CUT = 0.35, 0.6
# Half of a shorter word is too often another way to say it.
_LEAST_CUT_FRAMES = 45
_NEIGHBOUR_SHARE, _NEIGHBOUR_DECIBELS_BELOW = 0.25, (-3, 12)
_CLEAR_FRAMES = 12
_BABBLE_SHARE, _SYLLABLE_FRAMES = 0.2, (8, 26)
NO_WORD, OTHER_SPEECH, SILENT, NOT_A_WORD, UNTOLD = -1, -2, -3, -4, -5


class _Cut(NamedTuple):
    power: Tensor
    level: Tensor
    along: Tensor
    """For each frame: how far through the word it is, from 0 to 1, or else what it holds."""


class SceneBatches(Batches):
    """Targets are a row a scene: its word or NO_WORD, and then `along` for each frame."""

    def __init__(
        self,
        material: Material,
        acoustics: Acoustics,
        augmenter: Augmenter,
        size: int,
        frames: int,
        late_frames: int,
        seed: int,
    ) -> None:
        super().__init__(material.takes, max(size, len(material.extents)), size, seed)
        self._material, self._acoustics, self._augmenter = material, acoustics, augmenter
        self._length, self._latest_end = frames, frames - late_frames
        self.harshness = 1.0
        self.has_other_speech = True
        """Without it, babble stands in, and a word is learnt only between pauses."""

    def _cut(self, items: Tensor) -> Batch:
        material, count = self._material, len(items)
        takes = (items + self._epoch * self._items) % len(material.extents)
        cuts = [self._takes(takes, near=False)]
        cuts.append(self._takes(takes[: max(1, round(_NEAR_MISS_SHARE * count))], near=True))
        if not self.has_other_speech:
            cuts.append(self._babble(max(1, round(_BABBLE_SHARE * count))))
        others = {OTHER_SPEECH: material.unknown, SILENT: material.quiet}
        for holds, frames in (*others.items(), (NOT_A_WORD, material.negatives)):
            share = _EMPTY_SHARE if holds == SILENT else _OTHER_SHARE
            if frames.count:
                cuts.append(self._others(frames, max(1, round(share * count)), holds))
        power, level, along = map(torch.cat, zip(*cuts, strict=True))
        emptied = slice(count, count + round(_EMPTY_SHARE * count))
        power[emptied], along[emptied] = 0, SILENT
        power, along = self._with_neighbours(power, level, along)
        words = torch.full((len(power), 1), NO_WORD)
        words[:count, 0] = torch.from_numpy(material.takes.first_targets)[takes]
        features = self._augmenter(self._acoustics(power, level, self.harshness))
        return Batch((features,), torch.cat([sent(words, along.device), along], dim=1))

    def _takes(self, takes: Tensor, *, near: bool) -> _Cut:
        frames, count = self._frames, len(takes)
        start, end = torch.from_numpy(self._material.extents)[takes].T[..., None]
        span, offsets = end - start, self._augmenter.frame_offsets(count, self._length)
        earliest = torch.searchsorted(offsets, span.float()).clamp(max=self._latest_end)
        ends_at = earliest + (torch.rand(count, 1) * (self._latest_end - earliest)).long()
        along = 1 + (offsets - offsets.gather(1, ends_at)) / span
        read = _near_misses(along, span) if near else along
        power = _power_at(frames, takes, start + read * span)
        is_speech = (read >= 0) & (read < 1)
        weights = sent(is_speech / is_speech.sum(1, keepdim=True).clamp(min=1), frames.device)
        level = (power.mean(dim=2) * weights).sum(dim=1)[:, None, None] + 1e-3
        is_clear = (read * span < -_CLEAR_FRAMES) | ((read - 1) * span > _CLEAR_FRAMES)
        holds = torch.where(is_clear, SILENT, UNTOLD if near else NOT_A_WORD).float()
        if near:  # played backwards, it is speech and holds no part of the word
            holds[is_speech & (read[:, :1] > read[:, -1:])] = OTHER_SPEECH
        else:
            holds = along.where(is_speech, holds)
        return _Cut(power, level, sent(holds, frames.device))

    def _babble(self, count: int) -> _Cut:
        """Pieces of the takes, forwards or backwards, with no pause between."""
        frames, lengths = self._frames, torch.randint(*_SYLLABLE_FRAMES, (count, 1))
        times = torch.arange(self._length) + torch.randint(_SYLLABLE_FRAMES[1], (count, 1))
        pieces, within = times // lengths, times % lengths
        takes = torch.randint(len(frames.starts), (count, int(pieces.max()) + 1)).gather(1, pieces)
        share, way = torch.rand(2, count, int(pieces.max()) + 1).gather(2, pieces.expand(2, -1, -1))
        start, end = torch.from_numpy(self._material.extents)[takes].unbind(dim=2)
        read = start + share * (end - start - lengths) + within.where(way < 0.6, lengths - within)
        power = _power_at(frames, takes.flatten(), read.view(-1, 1)).view(*takes.shape, -1)
        along = torch.full_like(power[..., 0], NOT_A_WORD)
        return _Cut(power, power.mean(dim=(1, 2), keepdim=True) + 1e-3, along)

    def _others(self, frames: Frames, count: int, holds: int) -> _Cut:
        """A short recording is drawn more often than its length would have it."""
        lengths = torch.from_numpy(frames.lengths)
        picks = torch.multinomial(lengths.float().sqrt(), count, replacement=True)
        lengths, offsets = lengths[picks, None], self._augmenter.frame_offsets(count, self._length)
        starts = torch.rand(count, 1) * (lengths - self._latest_end)
        power = _power_at(frames, picks, starts + offsets)
        loudness = power.mean(dim=2)
        along = torch.full_like(loudness, holds)
        if holds == OTHER_SPEECH:
            along[loudness < 0.1 * loudness.amax(dim=1, keepdim=True)] = NOT_A_WORD
        return _Cut(power, loudness.mean(dim=1)[:, None, None] + 1e-3, along)

    def _with_neighbours(
        self, power: Tensor, level: Tensor, along: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Other scenes, played backwards, stand for the speech just before and after a word."""
        count, shift = len(power), int(torch.randint(self._length, ()))
        backwards = (power / level).flip(1).roll((1, shift), (0, 1))
        loud = chosen(self.harshness * _NEIGHBOUR_SHARE, count)
        gain = sent(loud * gains(_NEIGHBOUR_DECIBELS_BELOW, count), power.device)
        around = (along == SILENT) | ((along == NOT_A_WORD) & self.has_other_speech)
        along = along.masked_fill(around & (gain[..., 0] > 0), NOT_A_WORD)
        return power + level * gain * backwards * around[..., None], along


def _power_at(frames: Frames, clips: Tensor, times: Tensor) -> Tensor:
    """There is none beyond a clip's ends."""
    starts, lengths = (torch.from_numpy(n)[clips, None] for n in (frames.starts, frames.lengths))
    times = times.round().long()
    inside = sent((times >= 0) & (times < lengths), frames.device)
    return power_of(frames.features_at(starts + times % lengths)) * inside[..., None]


def _near_misses(along: Tensor, span: Tensor) -> Tensor:
    """Where to read instead, for a word's beginning, end, halves swapped, or whole reversed."""
    kind = torch.randint(4, span.shape).where(span >= _LEAST_CUT_FRAMES, 3)
    kept = torch.empty(span.shape).uniform_(*_KEPT_OF_A_CUT)
    beginning = along + (1 - kept) * (along >= kept)
    ending = along - (1 - kept) * (along < 1 - kept)
    swapped = along.where((along < 0) | (along >= 1), (along + kept) % 1)
    ways = torch.stack([beginning, ending, swapped, 1 - along])
    return ways[kind[:, 0], torch.arange(len(along))]
