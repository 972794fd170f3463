"""From a split to its frames in the cache, with a class for each."""

from collections.abc import Callable
from dataclasses import replace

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
from earwise.training.frames import Frames
from earwise.training.quiet import QUIET_SECONDS, QuietSound
from earwise.units import FRAME_RATE

_QUIET_SHARE = 0.01
_LEAST_QUIET_SOUNDS = 4
_MOST_DEVICE_MEMORY = 0.5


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
