"""What a model file says about itself: one JSON document under the key `earwise`."""

from pathlib import Path
from typing import Annotated, Any, Literal, cast, get_args

import msgspec
from msgspec import Meta, Struct

from earwise.corpora.corpus import StoredFeatures
from earwise.errors import EarwiseError

FORMAT_VERSION = 1
KEY = "earwise"
TaskName = Literal["phones", "speakers", "keywords"]
USUAL_THRESHOLD = 0.5


def task_named(name: str) -> TaskName:
    if name not in get_args(TaskName):
        raise EarwiseError(f"There is no task '{name}'. Choose {', '.join(get_args(TaskName))}.")
    return cast(TaskName, name)


class Decoding(Struct, frozen=True):
    least_frames: Annotated[int, Meta(ge=1, le=20)]
    switch_cost: Annotated[float, Meta(ge=0)]


class Stepping(Struct, frozen=True):
    step_frames: Annotated[int, Meta(ge=1, le=100)]
    delay_frames: Annotated[int, Meta(ge=0, le=100)]


class TrainingData(Struct, frozen=True):
    layout: str
    utterances: int
    speakers: int
    hours: float
    held_out: list[str]
    """Fingerprints of the validation utterances."""


class Calibration(Struct, frozen=True):
    """Cosines between an encoder's embeddings, measured on people whom it never heard."""

    clip_threshold: float
    """Between two clips."""
    person_threshold: float
    """Between a clip and the one person who is enrolled."""
    rise: float
    """Of the threshold, for each factor of e in the number of people."""
    strangers_accepted: float
    twin_threshold: float
    """Between two enrolled people."""
    short_fall: float = 0.0
    """Of the threshold, from a clip of 3 s to one of 1 s."""


class Enrolment(Struct, frozen=True):
    calibration: Calibration
    threshold: float
    people: dict[str, list[bytes]]
    """For each recording, its pieces' embeddings in float16."""


class Spotting(Struct, frozen=True):
    """How keywords are found. Lists have an item for each word, and those lead the labels."""

    method: Literal["chains", "deep-kws", "phones"]
    step_frames: Annotated[int, Meta(ge=1, le=8)]
    silence_column: Annotated[int, Meta(ge=0)]
    bars: list[float]
    """The fit that scores 0.5."""
    slope: Annotated[float, Meta(gt=0)]
    states: list[Annotated[int, Meta(ge=1, le=100)]] = []
    """How many columns of the scores are the word's."""
    ways: list[list[list[int]]] = []
    """For typed phrases instead: the columns of their phones."""
    threshold: float = USUAL_THRESHOLD


class Metadata(Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    task: TaskName
    labels: list[str]
    silence: str | None
    sample_rate: int | None
    """None where the front end is unknown, so that the model takes only features."""
    features: StoredFeatures | None
    frame_rate: int
    look_ahead_seconds: float
    stepping: Stepping | None = None
    """None where the model takes whole utterances, and has no state."""
    decoding: Decoding
    parameters: int
    recipe: dict[str, Any]
    trained_on: TrainingData
    enrolment: Enrolment | None = None
    spotting: Spotting | None = None

    @property
    def columns(self) -> int:
        """Of the graph's scores."""
        return self.spotting.silence_column + 1 if self.spotting else len(self.labels)


class _Version(Struct):
    format_version: int


def refuse_newer(document: str, newest: int, path: Path) -> None:
    """Before the rest is read, which a newer version may have changed."""
    if (version := msgspec.json.decode(document, type=_Version).format_version) > newest:
        raise EarwiseError(
            f"{path}: has format version {version}, and this Earwise reads up to {newest}. "
            "Upgrade Earwise."
        )


def parse_metadata(properties: dict[str, str], path: Path) -> Metadata:
    if KEY not in properties:
        raise EarwiseError(f"{path}: an ONNX file, but not Earwise's. Give a run's model.onnx.")
    try:
        refuse_newer(properties[KEY], FORMAT_VERSION, path)
        metadata = msgspec.json.decode(properties[KEY], type=Metadata)
        _check_agreement(metadata)
        return metadata
    except msgspec.DecodeError as error:
        raise EarwiseError(f"{path}: its metadata is damaged ({error}). Copy it again.") from error


def _check_agreement(metadata: Metadata) -> None:
    if metadata.silence not in (None, *metadata.labels):
        raise msgspec.ValidationError("its silence is no label")
    words = metadata.spotting
    if (metadata.task == "keywords") != bool(words) or (
        words
        and not (
            0 < len(words.bars) == len(words.states) <= len(metadata.labels)
            and sum(words.states) <= words.silence_column
            and words.method != "phones"
        )
    ):
        raise msgspec.ValidationError("its keywords and their states do not agree")
