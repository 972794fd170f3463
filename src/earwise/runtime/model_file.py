"""Opening a model file and running its graph."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import onnxruntime

from earwise.errors import EarwiseError, reading
from earwise.files import PathLike, refuse_larger
from earwise.runtime import run_files
from earwise.runtime.built_in import resolved
from earwise.runtime.matchers import Matcher, matcher_for
from earwise.runtime.metadata import Spotting, TaskName, parse_metadata
from earwise.units import Floats

_LOG_FATAL_ONLY = 4
_MOST_MEGABYTES = 2_000  # ONNX's own
_MOST_INPUT_WIDTH = 50_000_000


def session_of(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files run side by side instead, which scales better
    options.log_severity_level = _LOG_FATAL_ONLY
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Voice(NamedTuple):
    scores: Floats
    """A log probability for each label."""
    embedding: Floats
    """Of length 1."""


class ModelFile:
    """Scores are log probabilities of shape (frames, columns). Threads may share one of these."""

    def __init__(self, model: PathLike) -> None:
        path = resolved(model)
        self.path = path / run_files.MODEL if path.is_dir() else path
        if not self.path.is_file():
            raise EarwiseError(
                f"{self.path} does not exist. Give a .onnx file or the folder of a finished run."
            )
        refuse_larger(self.path, _MOST_MEGABYTES)
        with reading(self.path):
            content = self.path.read_bytes()
        try:
            self._session = session_of(content)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise EarwiseError(
                f"{self.path}: damaged, or not a model file. Give a run's model.onnx."
            ) from error
        self.metadata = parse_metadata(self._session.get_modelmeta().custom_metadata_map, self.path)
        if not self._is_as_described():
            raise EarwiseError(f"{self.path}: its metadata is not its graph's. Copy it again.")
        self._no_input = {
            each.name: np.zeros((0, *each.shape[1:]), np.float32)
            for each in self._session.get_inputs()
        }

    def _is_as_described(self) -> bool:
        about = self.metadata
        inputs = {each.name: each.shape for each in self._session.get_inputs()}
        outputs = {each.name: each.shape for each in self._session.get_outputs()}
        given = {"samples": about.sample_rate, "features": about.features, "state": about.stepping}
        taken = {"scores": 1, "embedding": about.task == "speakers", "next_state": about.stepping}
        widths = [*inputs.get("state", []), *inputs.get("features", [])[1:]]
        return (
            set(inputs) == set(filter(given.get, given))
            and set(outputs) == set(filter(taken.get, taken))
            and outputs["scores"][1:] == [about.columns]
            and all(isinstance(width, int) and width < _MOST_INPUT_WIDTH for width in widths)
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Another process opens the file again."""
        return type(self), (self.path,), {"metadata": self.metadata}

    @property
    def columns(self) -> int:
        return int(self._session.get_outputs()[0].shape[1])

    @property
    def spotting(self) -> Spotting:
        self.require_task("keywords")
        assert self.metadata.spotting
        return self.metadata.spotting

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_for(self.spotting)

    def require_task(self, task: TaskName) -> None:
        if self.metadata.task != task:
            raise EarwiseError(
                f"{self.path}: is a model for {self.metadata.task}. Give one for {task}."
            )

    def require_audio(self) -> None:
        if self.metadata.sample_rate is None:
            raise EarwiseError(
                f"{self.path}: was trained on {self.metadata.trained_on.layout} features, whose "
                "front end is unknown, so it cannot take audio. Train on recordings."
            )

    def score_samples(self, samples: Floats) -> Floats:
        return self._run(samples=samples)

    def first_state(self) -> Floats:
        (state,) = (each for each in self._session.get_inputs() if each.name == "state")
        return np.zeros(state.shape, np.float32)

    def score_steps(self, samples: Floats, state: Floats) -> tuple[Floats, Floats]:
        """The scores, and the state for the next call."""
        given = {"samples": samples, "state": state}
        scores, state = self._session.run(["scores", "next_state"], given)
        return scores, state

    def score_features(self, features: Floats) -> Floats:
        return self._run(features=features)

    def voice(self, **given: Floats) -> Voice:
        """Of one clip's `samples` or `features`."""
        scores, embedding = self._session.run(["scores", "embedding"], given)
        return Voice(scores[0], embedding[0])

    def _run(self, **given: Floats) -> Floats:
        scores: Floats = self._session.run(["scores"], self._no_input | given)[0]
        return scores
