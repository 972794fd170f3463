"""A trained model, as Python programs use it."""

from numpy.typing import ArrayLike

from earwise.audio.array import open_audio
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.runtime.built_in import ENGLISH
from earwise.runtime.model_file import ModelFile
from earwise.runtime.stream import RunStream, Stream, segments_of
from earwise.timeline.timeline import Timeline
from earwise.units import SAMPLE_RATE


class Model(ModelFile):
    @property
    def labels(self) -> list[str]:
        return self.metadata.labels

    def label(
        self, audio: PathLike | ArrayLike, rate: int = SAMPLE_RATE, *, channel: int | None = None
    ) -> Timeline:
        """Label a file, or an array of shape (samples,) or (samples, channels) at `rate`."""
        sound = open_audio(audio, rate, channel)
        segments = segments_of(RunStream(self).run_through(sound), self.labels, sound.duration)
        if not segments:
            raise EarwiseError(
                f"{sound.path or 'The array'}: holds no sound. Give a longer recording."
            )
        return Timeline(str(sound.path), sound.duration, {self.metadata.task: segments})

    def stream(self, rate: int = SAMPLE_RATE, *, channel: int | None = None) -> Stream:
        return Stream(self, rate, channel)


def load(model: "PathLike | Model" = ENGLISH) -> Model:
    """Open a .onnx file, a run's folder, or the built-in model "english"."""
    return model if isinstance(model, Model) else Model(model)
