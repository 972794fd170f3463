"""A trained model, as Python programs use it."""

import math

from numpy.typing import ArrayLike

from earwise.audio.array import open_audio
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.runtime.built_in import ENGLISH
from earwise.runtime.model_file import ModelFile, Voice
from earwise.runtime.stream import Stream, last_segments, run_stream
from earwise.runtime.voices import voice_of
from earwise.timeline.timeline import Timeline
from earwise.units import SAMPLE_RATE, Floats

Audio = PathLike | ArrayLike


class Model(ModelFile):
    @property
    def labels(self) -> list[str]:
        return self.metadata.labels

    def label(
        self, audio: Audio, rate: int = SAMPLE_RATE, *, channel: int | None = None
    ) -> Timeline:
        """Label a file, or an array of shape (samples,) or (samples, channels) at `rate`."""
        sound = open_audio(audio, rate, channel)
        segments = last_segments(run_stream(self).run_through(sound), self, sound.duration)
        if not sound.duration:
            raise EarwiseError(
                f"{sound.path or 'The array'}: holds no sound. Give a longer recording."
            )
        return Timeline(str(sound.path), sound.duration, {self.metadata.task: segments})

    def stream(self, rate: int = SAMPLE_RATE, *, channel: int | None = None) -> Stream:
        return Stream(self, rate, channel)

    def identify(self, audio: Audio, rate: int = SAMPLE_RATE) -> tuple[str, float]:
        """Who speaks in a clip of one person, and a score in 0..1."""
        return self.answer_to(self._voice_in(audio, rate))

    def embed(self, audio: Audio, rate: int = SAMPLE_RATE) -> Floats:
        """A clip's voice, as a vector of length 1."""
        return self._voice_in(audio, rate).embedding

    def same_speaker(self, first: Audio, second: Audio, rate: int = SAMPLE_RATE) -> float:
        """In 0..1, and above 0.5 where two clips seem to be of one person."""
        if not self.metadata.enrolment:
            raise EarwiseError(f"{self.path}: is not calibrated for this. Load 'voices'.")
        cosine = float(self.embed(first, rate) @ self.embed(second, rate))
        lead = cosine - self.metadata.enrolment.calibration.clip_threshold
        return 1 / (1 + math.exp(-self.metadata.recipe["network"]["scale"] * lead))

    def answer_to(self, voice: Voice) -> tuple[str, float]:
        return self.labels[int(voice.scores.argmax())], math.exp(voice.scores.max())

    def _voice_in(self, audio: Audio, rate: int) -> Voice:
        self.require_task("speakers")
        return voice_of(self, open_audio(audio, rate, None))


def load(model: "PathLike | Model" = ENGLISH) -> Model:
    """Open a .onnx file, a run's folder, or a built-in model: "english" or "voices"."""
    return model if isinstance(model, Model) else Model(model)
