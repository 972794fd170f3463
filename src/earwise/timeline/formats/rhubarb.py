"""Mouth shapes for animation, in the JSON of Rhubarb Lip Sync."""

import json
import os
from collections import Counter
from itertools import groupby

from earwise.errors import EarwiseError
from earwise.timeline.arpabet import NOISES, require_arpabet
from earwise.timeline.segment import SILENCE, Segment
from earwise.timeline.timeline import Timeline
from earwise.units import FRAME_RATE

HOLD_FRAMES = 7
_REST, _CLENCHED = "X", "B"
# A diphthong takes two shapes, each for half of its time. Phones not named here are clenched.
_PHONES_OF_SHAPES = {
    "A": "P B M PCL BCL EM",
    "C": "EH AE AH AX AX-H",
    "D": "AA",
    "E": "AO ER AXR",
    "F": "UW UH UX W WH",
    "G": "F V",
    "H": "L EL",
    "DB": "AY",
    "DF": "AW",
    "CB": "EY",
    "EF": "OW",
    "EB": "OY",
    _REST: " ".join((SILENCE, *NOISES)),
}
_SHAPES = {phone: shapes for shapes, names in _PHONES_OF_SHAPES.items() for phone in names.split()}
# Viewers notice most when the lips fail to close, so those brief shapes outvote longer ones.
_WEIGHTS = {"A": 3, "G": 2}


def render(timeline: Timeline) -> str:
    if "phones" not in timeline.tiers:
        raise EarwiseError("Mouth shapes are made from the phones tier. Keep that tier.")
    frames = int(timeline.duration * FRAME_RATE + 1e-6)  # Rhubarb rounds down too
    cues, start = [], 0
    for shape, run in groupby(_held(_shapes_by_frame(timeline.tiers["phones"], frames))):
        end = start + len(list(run))
        cues.append({"start": start / FRAME_RATE, "end": end / FRAME_RATE, "value": shape})
        start = end
    sound_file = timeline.file and os.path.abspath(timeline.file)
    metadata = {"soundFile": sound_file, "duration": frames / FRAME_RATE}
    return json.dumps({"metadata": metadata, "mouthCues": cues}, ensure_ascii=False) + "\n"


def _shapes_by_frame(segments: list[Segment], frames: int) -> list[str]:
    phones = require_arpabet((segment.label for segment in segments), "Lip sync")
    by_frame = [_REST] * frames
    for segment in segments:
        shapes = _SHAPES.get(phones[segment.label], _CLENCHED)
        start, end = round(segment.start * FRAME_RATE), round(segment.end * FRAME_RATE)
        for frame in range(start, min(end, frames)):
            by_frame[frame] = shapes[(frame - start) * len(shapes) // (end - start)]
    return by_frame


def _held(wanted: list[str]) -> list[str]:
    """Where the shape changes, the frames that it would be held for vote on the next one."""
    shown: list[str] = []
    while (frame := len(shown)) < len(wanted):
        ahead = wanted[frame : frame + HOLD_FRAMES]
        if shown and (ahead[0] == shown[-1] or len(ahead) < HOLD_FRAMES):
            shown.append(shown[-1])
        else:
            votes = Counter(ahead)
            winner = max(votes, key=lambda shape: votes[shape] * _WEIGHTS.get(shape, 1))
            shown += [winner] * len(ahead)
    return shown
