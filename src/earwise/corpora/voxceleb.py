"""The VoxCeleb features of NTU's Machine Learning HW4, 2021 to 2023."""

from dataclasses import replace
from pathlib import Path

import msgspec

from earwise.corpora.clips import corpus_of_clips
from earwise.corpora.corpus import Corpus, Course, Part, StoredFeatures, Utterance
from earwise.corpora.sources import FeatureFile
from earwise.errors import EarwiseError
from earwise.files import read_text

LAYOUT = "HW4 speakers"


class _Entry(msgspec.Struct):
    feature_path: str


class _Training(msgspec.Struct):
    n_mels: int
    speakers: dict[str, list[_Entry]]


class _Tests(msgspec.Struct):
    n_mels: int
    utterances: list[_Entry]


def read(root: Path) -> Corpus | None:
    """Classes go by name, so mapping.json's numbers are not needed."""
    if not any(root.glob("uttr-*.pt")):
        return None
    training, tests = (
        _read(root / "metadata.json", _Training),
        _read(root / "testdata.json", _Tests),
    )
    listing = training or tests
    if not listing:
        raise EarwiseError(f"{root}: has no metadata.json. Unpack the whole download.")

    def clip(entry: _Entry, part: Part, speaker: str | None = None) -> Utterance:
        source = FeatureFile(root / entry.feature_path, listing.n_mels)
        return Utterance(entry.feature_path, source, part, speaker, mark=speaker or "")

    people = training.speakers if training else {}
    clips = [clip(entry, "train", name) for name, entries in people.items() for entry in entries]
    clips += [clip(entry, "test") for entry in (tests.utterances if tests else [])]
    return replace(
        corpus_of_clips(LAYOUT, root, clips),
        features=StoredFeatures("stored features", listing.n_mels),
        course=Course(("Id", "Category"), submits_names=True),
    )


def _read[Listing: (_Training, _Tests)](path: Path, kind: type[Listing]) -> Listing | None:
    if not path.exists():
        return None
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except msgspec.DecodeError as error:
        raise EarwiseError(f"{path}: damaged ({error}). Restore it from the download.") from error
