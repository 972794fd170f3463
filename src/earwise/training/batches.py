"""Batches cut from the cache by index. Each is a function of the seed and the step alone."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from earwise.bounds import Settings, Size
from earwise.corpora.track import UNLABELLED
from earwise.networks.mlp import Mlp
from earwise.training.augment import Augmenter
from earwise.training.frames import Frames, padded_places
from earwise.training.hardware import sent
from earwise.training.shuffle import Shuffle
from earwise.training.task import Batch
from earwise.units import Integers


class BatchSettings(Settings, frozen=True):
    size: Size | None = None
    """Slices, frames or utterances, whichever the network takes."""
    slice_frames: Size | None = 192
    joined: bool = False
    """For speakers: a slice may run from one of a person's clips into another."""


class Line:
    """Utterances laid end to end in some order, without moving their frames."""

    def __init__(self, starts: Integers, lengths: Integers) -> None:
        self.starts, self.lengths = torch.from_numpy(starts), torch.from_numpy(lengths)
        self._ends = self.lengths.cumsum(0)
        self._shifts = self.starts - (self._ends - self.lengths)
        self.frames = int(lengths.sum())

    def locate(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The place in the cache of each position on the line, and its utterance."""
        utterances = torch.searchsorted(self._ends, positions, right=True)
        return positions + self._shifts.take(utterances), utterances


class Batches(ABC):
    """Visits `items` in a new order every epoch."""

    def __init__(self, frames: Frames, items: int, size: int, seed: int) -> None:
        self._frames, self._items, self._seed = frames, items, seed
        self.steps_per_epoch = -(-items // size)
        self._epoch = -1

    def __call__(self, step: int) -> Batch:
        epoch, number = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._epoch = epoch
            self._shuffle(np.random.default_rng([self._seed, epoch]))
        # Batches differ by one item at most: none is dropped, and none is too small for a norm.
        first, last = (n * self._items // self.steps_per_epoch for n in (number, number + 1))
        return self._cut(torch.from_numpy(self._order.between(first, last)))

    def _shuffle(self, chance: np.random.Generator) -> None:
        self._order = Shuffle(self._items, chance)

    @abstractmethod
    def _cut(self, items: Tensor) -> Batch: ...


class SliceBatches(Batches):
    """Slices that tile the shuffled utterances, so that no arithmetic is spent on padding."""

    def __init__(
        self, frames: Frames, size: int, slice_frames: int, augmenter: Augmenter, seed: int
    ) -> None:
        super().__init__(frames, max(size, -(-frames.count // slice_frames)), size, seed)
        self._slice_frames, self._augmenter = slice_frames, augmenter

    def _shuffle(self, chance: np.random.Generator) -> None:
        super()._shuffle(chance)
        order = chance.permutation(len(self._frames.starts))
        self._line = Line(self._frames.starts[order], self._frames.lengths[order])
        self._phase = int(chance.integers(self._slice_frames))

    def _cut(self, items: Tensor) -> Batch:
        offsets = self._augmenter.frame_offsets(len(items), self._slice_frames)
        nearest = items[:, None] * self._slice_frames + self._phase + offsets.round().long()
        places, _ = self._line.locate(nearest % self._line.frames)
        features = self._frames.features_at(places)
        if self._augmenter.blends:
            excess = offsets - offsets.round()
            others, _ = self._line.locate((nearest + excess.sign().long()) % self._line.frames)
            shares = sent(excess.abs()[..., None], features.device)
            features = features.lerp(self._frames.features_at(others), shares)
        return Batch((self._augmenter(features),), self._frames.targets_at(places))


class WindowBatches(Batches):
    """Single frames with their context, which stops at the edges of the utterance."""

    def __init__(
        self, frames: Frames, size: int, network: Mlp, augmenter: Augmenter | None, seed: int
    ) -> None:
        super().__init__(frames, frames.count, max(3, size), seed)
        self._line = Line(frames.starts, frames.lengths)
        self._network, self._augmenter = network, augmenter

    def _cut(self, items: Tensor) -> Batch:
        centres, utterances = self._line.locate(items[:, None])
        first = self._line.starts[utterances]
        last = first + self._line.lengths[utterances] - 1
        windows = self._network.windows(self._frames.features_at, centres, first, last)
        windows = self._augmenter(windows) if self._augmenter else windows
        return Batch((windows,), self._frames.targets_at(centres[:, 0]))


class UtteranceBatches(Batches):
    """Whole utterances, padded to the longest. One past 30 s is taken in pieces."""

    _LONGEST_FRAMES = 3_000

    def __init__(self, frames: Frames, size: int, augmenter: Augmenter | None, seed: int) -> None:
        self._pieces = torch.tensor(
            [
                (start + offset, min(self._LONGEST_FRAMES, length - offset))
                for start, length in zip(frames.starts, frames.lengths, strict=True)
                for offset in range(0, length, self._LONGEST_FRAMES)
            ]
        )
        super().__init__(frames, len(self._pieces), size, seed)
        self._augmenter = augmenter

    def _cut(self, items: Tensor) -> Batch:
        starts, lengths = self._pieces[items].T
        places = padded_places(starts, lengths)
        features, targets = self._frames.features_at(places), self._frames.targets_at(places)
        features = self._augmenter(features) if self._augmenter else features
        padding = sent(torch.arange(places.shape[1]) >= lengths[:, None], targets.device)
        lengths = sent(lengths, targets.device)
        return Batch((features, lengths), targets.masked_fill(padding, UNLABELLED))
