"""Recording takes into a folder, hands free: each begins with speech and ends with a pause."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

import numpy as np
import soundfile

from earwise.audio.conform import Conformer
from earwise.audio.live import LiveAudio
from earwise.errors import EarwiseError
from earwise.files import replacing
from earwise.runtime.speech import SpeechDetector
from earwise.units import FRAME_RATE, HOP_SAMPLES, SAMPLE_RATE, Floats

log = logging.getLogger(__name__)

_PAUSE_FRAMES, _MARGIN_FRAMES = 80, 40
_LEAST_SPEECH_FRAMES, _MOST_FRAMES = 15, 30 * FRAME_RATE
_PATIENT_FRAMES = 10 * FRAME_RATE
_LEAST_PEAK, _CLIPPED, _MOST_CLIPPED_SHARE = 0.02, 0.97, 0.002
_LEAST_DECIBELS_ABOVE_NOISE = 15


def record(folder: Path, takes: int, audio: LiveAudio) -> Iterator[Path]:
    """Each take that was good, once it is saved. Earlier ones in the folder are kept."""
    if folder.exists() and not folder.is_dir():
        raise EarwiseError(f"{folder} is a file. Give a folder's name.")
    conformer, saved = Conformer(audio.rate), 0
    log.info("Say it, then pause. Vary your pace, tone and distance. Ctrl-C stops.")
    log.info("Take 1 of %d...", takes)
    for sound in _utterances(map(conformer.push, audio.chunks)):
        if fault := _fault_of(sound):
            log.warning("  Not kept: it is %s", fault)
        else:
            names = (folder / f"take-{number:02}.wav" for number in count(1))
            path, saved = next(name for name in names if not name.exists()), saved + 1
            with replacing(path) as scratch, scratch.open("wb") as file:
                soundfile.write(file, sound.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
            log.info("  Kept as %s: its peak is at %.0f dB.", path, 20 * np.log10(abs(sound).max()))
            yield path
        if saved == takes:
            return
        log.info("Take %d of %d...", saved + 1, takes)
    raise EarwiseError(f"The sound ended after {saved} of {takes} takes. Run this again for more.")


def _utterances(chunks: Iterable[Floats]) -> Iterator[Floats]:
    """Each with a margin of the room's sound at both ends."""
    detector, samples, speech, waited = (
        SpeechDetector(),
        np.zeros(0, np.float32),
        np.zeros(0, bool),
        0,
    )
    for chunk in chain(chunks, [None]):
        flags = detector.flush() if chunk is None else detector.push(chunk)
        samples = samples if chunk is None else np.concatenate([samples, chunk])
        speech, waited = np.concatenate([speech, flags]), waited + len(flags)
        while len(spoken := np.flatnonzero(speech)):
            pauses = np.diff(spoken, append=np.inf if chunk is None else len(speech))
            ends = spoken[(pauses > _PAUSE_FRAMES) | (spoken > spoken[0] + _MOST_FRAMES)]
            if not len(ends):
                break
            start, end = max(0, int(spoken[0]) - _MARGIN_FRAMES), ends[0] + 1 + _MARGIN_FRAMES
            if speech[:end].sum() >= _LEAST_SPEECH_FRAMES:
                yield samples[start * HOP_SAMPLES : end * HOP_SAMPLES]
                waited = 0
            samples, speech = samples[end * HOP_SAMPLES :], speech[end:]
        if not speech.any():
            spent = max(0, len(speech) - _MARGIN_FRAMES)
            samples, speech = samples[spent * HOP_SAMPLES :], speech[spent:]
            if waited > _PATIENT_FRAMES:
                log.warning("  No speech yet. `earwise microphones` lists what --input can take.")
                waited = 0


def _fault_of(sound: Floats) -> str | None:
    frames = sound[: len(sound) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    noise, speech = np.quantile(frames.std(axis=1), [0.05, 0.97])
    if np.mean(np.abs(sound) >= _CLIPPED) > _MOST_CLIPPED_SHARE:
        return "so loud that it is clipped. Move back, or turn the microphone down."
    if np.abs(sound - sound.mean()).max() < _LEAST_PEAK:
        return "too quiet. Move closer, or turn the microphone up."
    if speech < noise * 10 ** (_LEAST_DECIBELS_ABOVE_NOISE / 20):
        return "too little above the room's noise. Move closer, or find a quieter place."
    return None
