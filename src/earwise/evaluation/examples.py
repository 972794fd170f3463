"""The worst few seconds of an utterance, to look at and listen to."""

import io
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.image import imsave

from earwise.audio.decode import AudioFile
from earwise.corpora.corpus import Utterance
from earwise.corpora.sources import Recording
from earwise.corpora.track import UNLABELLED, Track
from earwise.errors import EarwiseError
from earwise.evaluation.findings import Example, Span
from earwise.evaluation.keyword_metrics import Mistake
from earwise.units import FRAME_RATE, HOP_SAMPLES, SAMPLE_RATE, Floats

_MOST_FRAMES = 250


def example_of(utterance: Utterance, features: Floats, answer: Track, labels: list[str]) -> Example:
    assert utterance.track
    truth = utterance.track.per_frame()
    wrong = np.r_[0, ((truth != answer.per_frame()) & (truth != UNLABELLED)).cumsum()]
    frames = min(_MOST_FRAMES, len(truth))
    start = int((wrong[frames:] - wrong[:-frames]).argmax())
    end = start + frames

    def spans(track: Track) -> list[Span]:
        runs = zip(track.classes, track.ends - track.durations, track.ends, strict=True)
        return [
            (labels[label], int(max(first, start) - start), int(min(last, end) - start))
            for label, first, last in runs
            if last > start and first < end and label != UNLABELLED
        ]

    shown = features[start:end].T
    picture = io.BytesIO()
    low, high = np.percentile(shown, [1, 99.5])
    imsave(picture, shown, vmin=low, vmax=high, cmap="magma", origin="lower", format="png")
    source = utterance.source
    return Example(
        name=utterance.name,
        start_seconds=start / FRAME_RATE,
        frames=frames,
        accuracy=1 - int(wrong[end] - wrong[start]) / frames,
        truth=spans(utterance.track),
        answer=spans(answer),
        picture_png=picture.getvalue(),
        sound_wav=_excerpt(source, start, end) if isinstance(source, Recording) else None,
    )


def sound_of(mistake: Mistake) -> bytes | None:
    """A false alarm comes with a second of what led up to it."""
    start = max(0, round(mistake.start * FRAME_RATE) - FRAME_RATE * (mistake.end is not None))
    end = start + 2 * _MOST_FRAMES
    if mistake.end is not None:
        end = min(end, round((mistake.end + 0.5) * FRAME_RATE))
    return _excerpt(Recording(Path(mistake.file)), start, end)


def _excerpt(recording: Recording, start_frame: int, end_frame: int) -> bytes | None:
    try:
        samples = AudioFile(recording.path, span=recording.span).excerpt(
            start_frame * HOP_SAMPLES, end_frame * HOP_SAMPLES
        )
    except EarwiseError:  # moved since training began
        return None
    sound = io.BytesIO()
    soundfile.write(sound, samples.clip(-1, 1), SAMPLE_RATE, format="WAV")
    return sound.getvalue()
