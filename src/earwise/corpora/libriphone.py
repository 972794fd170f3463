"""libriphone, the feature set of NTU's Machine Learning HW2 in 2022 and 2023."""

import random
from pathlib import Path

import numpy as np

from earwise.corpora.corpus import Corpus, Course, Part, StoredFeatures, Utterance
from earwise.corpora.sources import FeatureFile
from earwise.corpora.track import Track
from earwise.errors import EarwiseError
from earwise.files import read_lines

CLASSES = tuple(map(str, range(41)))
WIDTH = 39
_TRAINING_IDS_OF_2023 = 3_429


def read(root: Path) -> Corpus | None:
    if not (root / "feat").is_dir() or not any(root.glob("t*_split.txt")):
        return None

    def utterance(name: str, part: Part, track: Track | None = None) -> Utterance:
        path = root / "feat" / ("test" if part == "test" else "train") / f"{name}.pt"
        return Utterance(name, FeatureFile(path, WIDTH), part, name.split("-")[0], track)

    names = _listed(root / "train_split.txt")
    seed, training_share = (1213, 0.75) if len(names) == _TRAINING_IDS_OF_2023 else (1337, 0.8)
    random.Random(seed).shuffle(names)
    labels_path = root / "train_labels.txt"
    lines = [line.split(maxsplit=1) for _, line in read_lines(labels_path)] if names else []
    labels = {fields[0]: fields[1] for fields in lines if len(fields) == 2}
    utterances, faults = [], []
    for place, name in enumerate(names):
        part: Part = "train" if place < int(len(names) * training_share) else "valid"
        try:
            utterances.append(utterance(name, part, _track(labels_path, name, labels.get(name))))
        except EarwiseError as fault:
            faults.append(fault)
    utterances += [utterance(name, "test") for name in _listed(root / "test_split.txt")]
    return Corpus(
        "libriphone",
        root,
        CLASSES,
        utterances,
        features=StoredFeatures("libriphone features", WIDTH),
        course=Course(("Id", "Class")),
        faults=faults,
    )


def _listed(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)] if path.exists() else []


def _track(path: Path, name: str, text: str | None) -> Track:
    remedy = "Restore the file from the download."
    if text is None:
        raise EarwiseError(f"{path}: has no labels for {name}. {remedy}")
    wrong = EarwiseError(f"{path}: a label of {name} is not a whole number from 0 to 40. {remedy}")
    try:
        labels = np.array(text.split(), np.int64)
    except ValueError, OverflowError:
        raise wrong from None
    if labels.min() < 0 or labels.max() >= len(CLASSES):
        raise wrong
    return Track.of_frames(labels)
