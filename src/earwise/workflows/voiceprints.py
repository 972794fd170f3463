"""From a person's recordings to one voiceprint, and from all of them to a threshold."""

import math
from collections.abc import Mapping

import numpy as np

from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.runtime.metadata import Calibration
from earwise.runtime.model_file import ModelFile
from earwise.runtime.speech import SpeechDetector
from earwise.runtime.voices import unit
from earwise.units import FRAME_RATE, HOP_SAMPLES, Floats

Takes = list[Floats]
"""For each of a person's recordings, the embeddings of its pieces of about 3 s."""

_LEAST_SPEECH_SECONDS, _MOST_SPEECH_SECONDS, _PIECE_SECONDS = 0.3, 60, 3
_KEPT_PAUSE_FRAMES = 20
_LEAST_PEOPLE_TO_REFIT, _LEAST_PIECES_TO_REFIT = 4, 40
# The calibration counts for as much as this many of the user's people.
_CALIBRATION_WEIGHT = 10
_MOST_OWN_REJECTED = 0.05


def take_of(encoder: ModelFile, recording: Recording, name: str) -> Floats:
    """Long pauses are cut out, and a minute of speech is enough."""
    detector, blocks, flags = SpeechDetector(), [], []
    for block in recording.blocks():
        blocks.append(block)
        flags.append(detector.push(block))
        if sum(map(np.sum, flags)) > _MOST_SPEECH_SECONDS * FRAME_RATE:
            break
    speech = np.concatenate([*flags, detector.flush()])
    if (seconds := speech.sum() / FRAME_RATE) < _LEAST_SPEECH_SECONDS:
        is_brief = seconds >= _LEAST_SPEECH_SECONDS / 3 or len(speech) < FRAME_RATE / 2
        cause = f"is too short, with {seconds:.2f} s of" if is_brief else "is silent, or has no"
        raise EarwiseError(f"{name}: {cause} speech. Record a sentence or two.")
    near = np.convolve(speech, np.ones(2 * _KEPT_PAUSE_FRAMES + 1))[_KEPT_PAUSE_FRAMES:] > 0
    frames = np.concatenate(blocks)[: len(speech) * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    kept = frames[near[: len(speech)]]
    pieces = np.array_split(kept, max(1, round(len(kept) / FRAME_RATE / _PIECE_SECONDS)))
    embeddings = np.stack([encoder.voice(samples=piece.ravel()).embedding for piece in pieces])
    return embeddings.astype(np.float16).astype(np.float32)  # as the model file will hold them


def voiceprint(takes: Takes) -> Floats:
    return unit(np.concatenate(takes).sum(axis=0))


def usual_threshold(calibration: Calibration, people: int) -> float:
    """The more people there are, the likelier a stranger is to resemble one."""
    return calibration.person_threshold + calibration.rise * math.log(max(1, people))


def threshold_for(people: Mapping[str, Takes], calibration: Calibration) -> float:
    """With enough recordings, each person stands in for a stranger to the others.

    People's scores against themselves only cap it: recorded in one sitting, they are too good.
    """
    usual = usual_threshold(calibration, len(people))
    pieces = [np.concatenate(takes) for takes in people.values()]
    if len(people) < _LEAST_PEOPLE_TO_REFIT or sum(map(len, pieces)) < _LEAST_PIECES_TO_REFIT:
        return usual
    prints = np.stack([voiceprint(takes) for takes in people.values()])
    nearest = [np.delete(own @ prints.T, n, axis=1).max(axis=1) for n, own in enumerate(pieces)]
    fitted = float(np.quantile(np.concatenate(nearest), 1 - calibration.strangers_accepted))
    own_scores = [
        take @ unit(own.sum(axis=0) - take.sum(axis=0))
        for own, takes in zip(pieces, people.values(), strict=True)
        for take in takes
        if len(takes) > 1
    ]
    if own_scores:
        highest = float(np.quantile(np.concatenate(own_scores), _MOST_OWN_REJECTED))
        fitted = min(fitted, max(usual, highest))
    return usual + (fitted - usual) * len(people) / (len(people) + _CALIBRATION_WEIGHT)
