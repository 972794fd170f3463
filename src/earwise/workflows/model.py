"""A trained model, as Python programs use it."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from earwise.audio.decode import AudioFile
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.runtime.model_file import ModelFile
from earwise.runtime.stream import RunStream, Stream, segments_of
from earwise.timeline.timeline import Timeline
from earwise.units import SAMPLE_RATE

_BLOCK_SAMPLES = 1 << 19


class Model(ModelFile):
    @property
    def labels(self) -> list[str]:
        return self.metadata.labels

    def label(
        self, audio: PathLike | ArrayLike, rate: int = SAMPLE_RATE, *, channel: int | None = None
    ) -> Timeline:
        """Label a file, or an array of shape (samples,) or (samples, channels) at `rate`."""
        if isinstance(audio, str | os.PathLike):
            file = AudioFile(Path(audio), channel)
            runs = RunStream(self).run_through(file)
            name, segments = str(audio), segments_of(runs, self.labels, file.duration)
        else:
            samples, stream = np.atleast_1d(audio), self.stream(rate, channel=channel)
            blocks = np.split(samples, range(_BLOCK_SAMPLES, len(samples), _BLOCK_SAMPLES))
            name = ""
            segments = [s for block in blocks for s in stream.push(block)] + stream.flush()
        if not segments:
            raise EarwiseError(f"{name or 'The array'}: holds no sound. Give a longer recording.")
        return Timeline(name, segments[-1].end, {self.metadata.task: segments})

    def stream(self, rate: int = SAMPLE_RATE, *, channel: int | None = None) -> Stream:
        return Stream(self, rate, channel)


def load(model: "PathLike | Model") -> Model:
    """Open a .onnx file or a run's folder."""
    return model if isinstance(model, Model) else Model(model)
