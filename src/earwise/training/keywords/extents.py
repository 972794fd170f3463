"""Where the speech lies in an untrimmed clip. Loudness tells, in any language."""

import math

import numpy as np
from torch.nn import functional

from earwise.networks.front_ends import FLOOR_BELOW_SPEECH
from earwise.training.frames import Frames
from earwise.units import Integers

_LONGEST_FRAMES, _MOST_BATCH_FRAMES = 3_000, 100_000
_CLICK_FRAMES, _LEAST_FRAMES, _LONGEST_GAP_FRAMES = 7, 10, 30
# In nats of power: speech reaches this far below its peak, and keeps this far above the floor.
_SPEECH_RANGE, _ABOVE_FLOOR, _LEAST_PEAK_RANGE = 5.5, 1.6, 1.5
_SHARES, _DIGITAL_SILENCE = (0.03, 0.15, 1), math.log(1.05 * FLOOR_BELOW_SPEECH)
# A sound that is apart from the loudest belongs to the phrase if it has this share of its weight.
_LEAST_PART_SHARE, _LONGEST_PAUSE_FRAMES = 0.25, 70


def speech_extents(clips: Frames) -> Integers:
    """(clips, 2): the first frame and the end. Both are 0 where nothing stands out."""
    extents = np.zeros((len(clips.starts), 2), np.int64)
    for numbers, features, lengths in clips.by_length(_LONGEST_FRAMES, _MOST_BATCH_FRAMES):
        # A mean of roots lets the weak bands of a hiss count beside a vowel's strong ones.
        loudness = 2 * (features / 2).exp().mean(dim=2).log()
        padded = functional.pad(loudness[None], (_CLICK_FRAMES // 2,) * 2, "replicate")[0]
        levels = padded.unfold(1, _CLICK_FRAMES, 1).median(dim=2).values.cpu().numpy()
        for number, level, length in zip(numbers, levels, lengths.tolist(), strict=True):
            extents[number] = _extent(level[:length])
    return extents


def _extent(level: np.ndarray) -> tuple[int, int]:
    # Zeros that pad a noisy recording are not its floor.
    ordered = np.sort(level[level >= min(_DIGITAL_SILENCE, level.max())])
    lowest, floor, peak = (ordered[int(share * (len(ordered) - 1))] for share in _SHARES)
    if len(level) < _LEAST_FRAMES or peak - level.min() < _LEAST_PEAK_RANGE:
        return 0, 0
    # A clip that is already trimmed has no floor of its own.
    is_trimmed = peak - floor < _SPEECH_RANGE - _ABOVE_FLOOR and floor - lowest > _ABOVE_FLOOR
    bar = peak - _SPEECH_RANGE if is_trimmed else max(peak - _SPEECH_RANGE, floor + _ABOVE_FLOOR)
    above = level - min(bar, peak - _LEAST_PEAK_RANGE)
    loud = np.flatnonzero(above > 0)
    sounds = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_GAP_FRAMES) + 1)
    weights = np.array([np.square(above[sound]).sum() for sound in sounds])
    parts = [
        s for s, w in zip(sounds, weights, strict=True) if w >= _LEAST_PART_SHARE * max(weights)
    ]
    start, end = sounds[weights.argmax()][[0, -1]]
    for part in sorted(parts, key=lambda part: abs(part[0] - start)):
        if max(part[0] - end, start - part[-1]) <= _LONGEST_PAUSE_FRAMES:
            start, end = min(start, part[0]), max(end, part[-1])
    return int(start), int(end) + 1
