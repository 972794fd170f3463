"""Telling a pause from speech that nobody has labelled yet."""

from pathlib import Path

import numpy as np

from earwise.audio.decode import AudioFile
from earwise.audio.windows import windows
from earwise.corpora.inventory import is_silence
from earwise.timeline.segment import Segment
from earwise.units import FRAME_RATE, HOP_SAMPLES, Floats

_SUSPECT_SECONDS = 1.0
_SUSPECT_SHARE_OF_FILE = 0.25
# A blank holds speech when this much of it is about as loud as the labelled speech.
_LOUD_FRAMES = 20
_LOUD_POWER_RATIO = 0.25


def blanks_with_speech(audio: Path, tiling: list[Segment]) -> set[Segment]:
    """The blank segments that sound like speech. Audio is decoded only if a blank is long."""
    blanks = [segment for segment in tiling if not segment.label]
    suspect_seconds = min(_SUSPECT_SECONDS, _SUSPECT_SHARE_OF_FILE * tiling[-1].end)
    if all(blank.end - blank.start < suspect_seconds for blank in blanks):
        return set()
    power = _frame_power(audio)

    def power_in(segment: Segment) -> Floats:
        return power[round(segment.start * FRAME_RATE) : round(segment.end * FRAME_RATE)]

    speech = np.concatenate([power[:0], *(power_in(s) for s in tiling if not is_silence(s.label))])
    if not len(speech):
        return set(blanks)
    loud = _LOUD_POWER_RATIO * np.median(speech)
    return {blank for blank in blanks if np.sum(power_in(blank) > loud) >= _LOUD_FRAMES}


def _frame_power(audio: Path) -> Floats:
    powers: list[np.ndarray] = [np.zeros(0, np.float32)]
    for window in windows(AudioFile(audio)):
        whole = len(window.samples) // HOP_SAMPLES * HOP_SAMPLES
        frames = window.samples[:whole].reshape(-1, HOP_SAMPLES)
        powers.append(frames[window.kept_frames].var(axis=1))
    return np.concatenate(powers)
