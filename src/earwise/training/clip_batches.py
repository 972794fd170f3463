"""Batches in which each slice has one class."""

import numpy as np
import torch
from torch import Tensor

from earwise.training.augment import Augmenter
from earwise.training.batches import Batches, Line
from earwise.training.frames import Frames
from earwise.training.hardware import sent
from earwise.training.task import Batch

_LENGTH_POWER = 0.75
_LEAST_BATCH = 3  # so that none is too small for a norm


class CropBatches(Batches):
    """One random crop of each clip an epoch. Shorter clips are padded."""

    def __init__(
        self, frames: Frames, size: int, slice_frames: int, augmenter: Augmenter, seed: int
    ) -> None:
        super().__init__(frames, len(frames.starts), max(_LEAST_BATCH, size), seed)
        self._slice_frames, self._augmenter = slice_frames, augmenter

    def _cut(self, items: Tensor) -> Batch:
        starts, whole = (
            torch.from_numpy(each)[items] for each in (self._frames.starts, self._frames.lengths)
        )
        lengths = whole.clamp(max=self._slice_frames)
        starts = starts + (torch.rand(len(items)) * (whole - lengths + 1)).long().minimum(
            whole - lengths
        )
        features = self._augmenter(self._frames.padded_at(starts, lengths))
        return Batch((features, sent(lengths, features.device)), self._frames.targets_at(starts))


class JoinedBatches(Batches):
    """Slices of each class's clips, laid end to end in a ring, so that nothing is padded.

    A class is drawn less than in proportion to its length: those with little speech need turns.
    """

    def __init__(
        self, frames: Frames, size: int, slice_frames: int, augmenter: Augmenter, seed: int
    ) -> None:
        size = max(_LEAST_BATCH, size)
        self._slice_frames = slice_frames
        super().__init__(
            frames, size * max(1, frames.count // self._slice_frames // size), size, seed
        )
        self._augmenter, self._clip_classes = augmenter, frames.first_targets
        self._sizes = torch.bincount(
            torch.from_numpy(self._clip_classes), torch.from_numpy(frames.lengths).double()
        ).long()
        self._firsts = self._sizes.cumsum(0) - self._sizes
        self._shares = self._sizes.double().pow(_LENGTH_POWER).cumsum(0)

    def _shuffle(self, chance: np.random.Generator) -> None:
        super()._shuffle(chance)
        order = np.lexsort([chance.random(len(self._clip_classes)), self._clip_classes])
        self._line = Line(self._frames.starts[order], self._frames.lengths[order])

    def _cut(self, items: Tensor) -> Batch:
        along = (items + torch.rand(len(items), dtype=torch.float64)) / self._items
        classes = torch.searchsorted(self._shares, along * self._shares[-1], right=True)
        sizes = self._sizes[classes, None]
        offsets = self._augmenter.frame_offsets(len(items), self._slice_frames).round().long()
        within = (offsets + (torch.rand(len(items), 1) * sizes).long()) % sizes
        places, _ = self._line.locate(self._firsts[classes, None] + within)
        features = self._augmenter(self._frames.features_at(places))
        return Batch((features,), sent(classes, features.device))
