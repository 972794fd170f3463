"""A trained model, as Python programs use it."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from earwise.audio.array import AudioArray, open_audio, require_sound
from earwise.audio.decode import AudioFile
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.runtime.built_in import ENGLISH
from earwise.runtime.model_file import ModelFile, Voice
from earwise.runtime.spoken_word import word_in
from earwise.runtime.stream import Stream, TierStream
from earwise.runtime.voices import voice_of
from earwise.timeline.timeline import Timeline
from earwise.units import SAMPLE_RATE, Floats

Audio = PathLike | ArrayLike


class Model(ModelFile):
    @property
    def labels(self) -> list[str]:
        return self.metadata.labels

    @property
    def words(self) -> list[str]:
        """The labels that a keyword model listens for."""
        return self.labels[: len(self.spotting.bars)]

    def label(
        self,
        audio: Audio,
        rate: int = SAMPLE_RATE,
        *,
        channel: int | None = None,
        speakers: Model | None = None,
    ) -> Timeline:
        """Label a file, or an array of shape (samples,) or (samples, channels) at `rate`.

        With `speakers`, each keyword says who spoke it.
        """
        return timeline_of([self], _of_speakers(speakers), open_audio(audio, rate, channel))

    def stream(
        self,
        rate: int = SAMPLE_RATE,
        *,
        channel: int | None = None,
        speakers: Model | None = None,
    ) -> Stream:
        return Stream([self], rate, channel, _of_speakers(speakers))

    def identify(self, audio: Audio, rate: int = SAMPLE_RATE) -> tuple[str, float]:
        """Who speaks in a clip of one person, or which keyword it holds, and a score in 0..1."""
        if self.metadata.task == "keywords":
            heard = word_in(self, sound := open_audio(audio, rate, None))
            require_sound(sound)
            return heard.answer(self.labels, self.spotting)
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

    def with_threshold(self, threshold: float) -> Model:
        """This keyword model, giving the events that score at least so much."""
        if not 0 <= threshold <= 1:
            raise EarwiseError(f"A threshold of {threshold} is no score. Give one from 0 to 1.")
        return self.with_spotting(threshold=threshold)

    def with_spotting(self, **changes: object) -> Model:
        """Other bars or another threshold, for the same words."""
        model = self.changed(spotting=msgspec.structs.replace(self.spotting, **changes))
        model.matcher = self.matcher
        return model

    def changed(self, **metadata: object) -> Model:
        """Shares this model's graph."""
        model = object.__new__(Model)
        vars(model).update(vars(self))
        model.metadata = msgspec.structs.replace(self.metadata, **metadata)
        vars(model).pop("matcher", None)
        return model

    def answer_to(self, voice: Voice) -> tuple[str, float]:
        return self.labels[int(voice.scores.argmax())], math.exp(voice.scores.max())

    def _voice_in(self, audio: Audio, rate: int) -> Voice:
        self.require_task("speakers")
        return voice_of(self, open_audio(audio, rate, None))


def _of_speakers(model: Model | None) -> Model | None:
    if model:
        model.require_task("speakers")
        model.require_audio()
    return model


def timeline_of(
    models: Sequence[ModelFile], voices: ModelFile | None, sound: AudioFile | AudioArray
) -> Timeline:
    stream = TierStream(models, voices)
    found = [*map(stream.push, sound), stream.flush(np.zeros(0, np.float32), sound.duration)]
    require_sound(sound)
    tiers = {name: [segment for each in found for segment in each[name]] for name in found[-1]}
    return Timeline(str(sound.path), sound.duration, tiers)


def load(model: PathLike | Model = ENGLISH) -> Model:
    """Open a .onnx file, a run's folder, or a built-in model: "english" or "voices"."""
    return model if isinstance(model, Model) else Model(model)
