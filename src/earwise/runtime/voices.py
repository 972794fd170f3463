"""What a speaker model makes of a whole clip."""

from collections.abc import Iterable

import numpy as np

from earwise.audio.windows import windows
from earwise.errors import EarwiseError
from earwise.runtime.model_file import ModelFile, Voice
from earwise.units import SAMPLE_RATE, Floats


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
    return scaled


def speaker_of_keyword(model: ModelFile, samples: Floats) -> str:
    """A short clip is less like anyone than the 3 s that the threshold was fitted on."""
    scores, metadata = model.voice(samples=samples).scores.copy(), model.metadata
    if metadata.enrolment:
        shortness = np.interp(len(samples) / SAMPLE_RATE, [1, 3], [1, 0])
        fall = shortness * metadata.enrolment.calibration.short_fall
        scores[-1] -= metadata.recipe["network"]["scale"] * fall
    return metadata.labels[int(scores.argmax())]


def voice_of(model: ModelFile, blocks: Iterable[Floats]) -> Voice:
    """A clip past 30 s gives the mean of its windows."""
    model.require_audio()
    voices = [model.voice(samples=window.samples) for window in windows(blocks)]
    if not voices:
        raise EarwiseError("The array holds no sound. Give a longer recording.")
    if len(voices) == 1:
        return voices[0]
    scores, embedding = (np.mean(each, axis=0) for each in zip(*voices, strict=True))
    return Voice(scores - np.logaddexp.reduce(scores), unit(embedding))
