"""Labelled utterances as places in the feature cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from earwise.corpora.corpus import Utterance
from earwise.training.hardware import sent
from earwise.units import Integers

_WHOLE_FRAMES = 4_000
_LEAST_SAMPLED = 8
_STATISTICS_FRAMES, _LEAST_DEVIATION = 100_000, 1e-3
_TRAIN_SAMPLE_SHARE = 0.33


def padded_places(starts: Tensor, lengths: Tensor) -> Tensor:
    """(stretches, frames), in which a short stretch repeats its last frame."""
    return starts[:, None] + torch.arange(int(lengths.max())).minimum(lengths[:, None] - 1)


@dataclass(frozen=True)
class Frames:
    """`features` and `targets` are the whole cache's; `starts` and `lengths` pick from them."""

    features: Tensor
    targets: Tensor
    starts: Integers
    lengths: Integers
    device: torch.device
    utterances: Sequence[Utterance]
    """With their tracks fitted. Synthetic sounds and copies come after these, with no record."""

    @property
    def count(self) -> int:
        return int(self.lengths.sum())

    @property
    def real_count(self) -> int:
        return int(self.lengths[: len(self.utterances)].sum())

    @property
    def width(self) -> int:
        return self.features.shape[1]

    @cached_property
    def first_targets(self) -> Integers:
        return np.asarray(self.targets.numpy()[self.starts], np.int64)

    def padded_at(self, starts: Tensor, lengths: Tensor) -> Tensor:
        return self.features_at(padded_places(starts, lengths))

    def by_length(
        self, longest: int = _WHOLE_FRAMES, most_frames: int = 2 * _WHOLE_FRAMES
    ) -> Iterator[tuple[Integers, Tensor, Tensor]]:
        """Batches of clips of like lengths: their numbers, padded features and lengths."""
        lengths = self.lengths.clip(max=longest)
        waiting = np.argsort(-lengths, kind="stable")
        while len(waiting):
            numbers, waiting = np.split(waiting, [most_frames // lengths[waiting[0]]])
            starts, chosen = (torch.from_numpy(each[numbers]) for each in (self.starts, lengths))
            yield numbers, self.padded_at(starts, chosen), chosen

    def only(self, kept: np.ndarray) -> Frames:
        """`kept` has a flag for each utterance."""
        utterances = list(compress(self.utterances, kept))
        return replace(
            self, starts=self.starts[kept], lengths=self.lengths[kept], utterances=utterances
        )

    def features_at(self, places: Tensor) -> Tensor:
        flat = sent(places.flatten(), self.features.device)
        rows = sent(self.features.index_select(0, flat), self.device)
        return rows.view(*places.shape, -1).float()

    def targets_at(self, places: Tensor) -> Tensor:
        return sent(self.targets.take(places).long(), self.device)

    def places_of(self, utterance: int) -> Tensor:
        return torch.arange(int(self.lengths[utterance])) + int(self.starts[utterance])

    def sample(self, frames: int) -> Frames:
        """Real utterances, always the same ones, that hold about that many frames.

        They are whole, but for long recordings, which give their beginnings.
        """
        order = np.random.default_rng(0).permutation(len(self.utterances))
        even_share = frames // max(1, min(len(order), _LEAST_SAMPLED))
        lengths = self.lengths[order].clip(max=max(_WHOLE_FRAMES, even_share))
        lengths = lengths[: np.searchsorted(lengths.cumsum(), frames) + 1]
        order = order[: len(lengths)]
        chosen = (self.utterances[each] for each in order.tolist())
        utterances = [
            replace(u, track=u.track and u.track.resized(length))
            for u, length in zip(chosen, lengths, strict=True)
        ]
        return replace(self, starts=self.starts[order], lengths=lengths, utterances=utterances)

    def scored_beside(self, valid: Frames, frames: int | None) -> tuple[Frames, Frames]:
        """The samples of these frames and of the validation ones that are scored in training."""
        frames = frames or valid.count
        return self.sample(round(_TRAIN_SAMPLE_SHARE * frames)), valid.sample(frames)

    def few_a_class(self, clips: int, frames: int) -> Frames:
        """The beginnings of some clips of each class."""
        order = np.argsort(self.first_targets, kind="stable")
        classes = self.first_targets[order]
        kept = order[np.arange(len(order)) - classes.searchsorted(classes) < clips]
        lengths = self.lengths[kept].clip(max=frames)
        return replace(self, starts=self.starts[kept], lengths=lengths, utterances=[])

    def statistics(self) -> tuple[Tensor, Tensor]:
        """Each column's mean and deviation."""
        sample = self.sample(_STATISTICS_FRAMES)
        places = torch.cat([sample.places_of(number) for number in range(len(sample.starts))])
        features = sample.features_at(places[:: len(places) // _STATISTICS_FRAMES + 1])
        return features.mean(dim=0), features.std(dim=0, correction=0).clamp(min=_LEAST_DEVIATION)
