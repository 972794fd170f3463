"""Labelled utterances as places in the feature cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import skip_or_stop
from earwise.corpora.split import Split
from earwise.corpora.track import UNLABELLED
from earwise.errors import EarwiseError
from earwise.networks.front_ends import FrontEnd
from earwise.training.disturbed import DisturbedCopy
from earwise.training.feature_cache import CachedSource, cached_features
from earwise.training.hardware import sent
from earwise.training.quiet import QUIET_SECONDS, QuietSound
from earwise.units import FRAME_RATE, Integers

_QUIET_SHARE = 0.01
_LEAST_QUIET_SOUNDS = 4
_MOST_DEVICE_MEMORY = 0.5
_WHOLE_FRAMES = 4_000
_LEAST_SAMPLED = 8
_STATISTICS_FRAMES, _LEAST_DEVIATION = 100_000, 1e-3
_TRAIN_SAMPLE_SHARE = 0.33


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
        return self.targets.numpy()[self.starts].astype(np.int64)

    def padded_at(self, starts: Tensor, lengths: Tensor) -> Tensor:
        """(stretches, frames, width), in which a short stretch repeats its last frame."""
        offsets = torch.arange(int(lengths.max())).minimum(lengths[:, None] - 1)
        return self.features_at(starts[:, None] + offsets)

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

    def only(self, kept: np.ndarray) -> "Frames":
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

    def sample(self, frames: int) -> "Frames":
        """Real utterances, always the same ones, that hold about that many frames.

        They are whole, but for long recordings, which give their beginnings.
        """
        order = np.random.default_rng(0).permutation(len(self.utterances))
        even_share = frames // max(1, min(len(order), _LEAST_SAMPLED))
        lengths = self.lengths[order].clip(max=max(_WHOLE_FRAMES, even_share))
        lengths = lengths[: np.searchsorted(lengths.cumsum(), frames) + 1]
        order = order[: len(lengths)]
        utterances = [
            replace(u, track=u.track and u.track.resized(length))
            for u, length in zip((self.utterances[each] for each in order), lengths, strict=True)
        ]
        return replace(self, starts=self.starts[order], lengths=lengths, utterances=utterances)

    def scored_beside(self, valid: "Frames", frames: int | None) -> tuple["Frames", "Frames"]:
        """The samples of these frames and of the validation ones that are scored in training."""
        frames = frames or valid.count
        return self.sample(round(_TRAIN_SAMPLE_SHARE * frames)), valid.sample(frames)

    def few_a_class(self, clips: int, frames: int) -> "Frames":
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


def load_frames(
    corpus: Corpus,
    split: Split,
    copies: list[DisturbedCopy],
    front_end: FrontEnd,
    device: torch.device,
    on_progress: Callable[[float], None],
) -> tuple[Frames, Frames]:
    """The training and the validation frames."""
    utterances = split.train + split.valid
    made: list[QuietSound | DisturbedCopy] = [*_quiet_sounds(corpus, split), *copies]
    sources: list[CachedSource] = [*(u.source for u in utterances), *made]
    cached = cached_features(corpus, sources, front_end, on_progress)
    targets = np.full(len(cached.frames), UNLABELLED, np.int16)
    faults = list(corpus.faults)
    usable: tuple[list[Utterance], list[Utterance]] = [], []
    places: tuple[list[tuple[int, int]], list[tuple[int, int]]] = [], []
    for number, (utterance, place) in enumerate(zip(utterances, cached.places, strict=False)):
        assert utterance.track
        try:
            if isinstance(place, EarwiseError):
                raise place
            track = utterance.track.fitted(place[1], utterance.source.path)
        except EarwiseError as fault:
            faults.append(fault)
            continue
        targets[place[0] : sum(place)] = track.per_frame()
        part = int(number >= len(split.train))
        usable[part].append(replace(utterance, track=track))
        places[part].append(place)
    skip_or_stop(faults, sum(map(len, usable)))
    if not usable[0]:
        raise faults[0]
    originals = {u.source: at for u, at in zip(usable[0], places[0], strict=True) if copies}
    for source, place in zip(made, cached.places[len(utterances) :], strict=True):
        original = originals.get(source.recording) if isinstance(source, DisturbedCopy) else (0, 0)
        if not original or not isinstance(place, tuple):
            continue
        if corpus.silence:
            speech_start = sum(place) - original[1]
            targets[place[0] : speech_start] = corpus.classes.index(corpus.silence)
            targets[speech_start : sum(place)] = targets[original[0] : sum(original)]
        elif isinstance(source, DisturbedCopy):
            person = targets[original[0]] + source.voice * len(corpus.classes)
            targets[place[0] : sum(place)] = person
        places[0].append(place)

    features = _placed(cached.frames, device)
    train, valid = (
        Frames(features, torch.from_numpy(targets), table[:, 0], table[:, 1], device, records)
        for records, rows in zip(usable, places, strict=True)
        for table in [np.array(rows, np.int64).reshape(-1, 2)]
    )
    return train, valid


def _quiet_sounds(corpus: Corpus, split: Split) -> list[QuietSound]:
    if corpus.contents != "audio" or not corpus.silence:
        return []
    seconds = sum(u.track.frames for u in split.train if u.track) / FRAME_RATE
    count = max(_LEAST_QUIET_SOUNDS, round(_QUIET_SHARE * seconds / QUIET_SECONDS))
    return [QuietSound(seed) for seed in range(count)]


def _placed(features: Tensor, device: torch.device) -> Tensor:
    if device.type != "cuda":
        return features
    free_bytes, _ = torch.cuda.mem_get_info(device)
    return features.to(device) if features.nbytes < _MOST_DEVICE_MEMORY * free_bytes else features
