"""timit_11, the feature set of NTU's Machine Learning HW2 in 2021.

Each row is 11 frames of 39 values around a labelled frame. Rows in time order overlap, and so give
back whole utterances. In a shuffled copy each row stands alone, and is kept whole.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from earwise.corpora.corpus import Corpus, Course, Part, StoredFeatures, Utterance
from earwise.corpora.sources import FeatureFile, load_array
from earwise.corpora.track import Track
from earwise.errors import EarwiseError

CLASSES = tuple(
    "iy ih eh ae ah uw uh aa ey ay oy aw ow l r y w er m n ng ch jh dh b d dx g p t k z v f th s "
    "sh hh sil".split()
)
_FRAME_WIDTH, _ROW_WIDTH = 39, 429
_CENTRE = slice(5 * _FRAME_WIDTH, 6 * _FRAME_WIDTH)
_TRAINING_SHARE = 0.8
_BLOCK_ROWS = 4_096
_SHUFFLED_GROUP_ROWS = 1_000
_REMEDY = "Unpack or download it again."


@dataclass(frozen=True)
class _Rows:
    path: Path
    count: int
    starts: list[int]
    """The rows that do not continue the row before."""

    @property
    def shuffled(self) -> bool:
        return len(self.starts) > self.count / 2


def read(root: Path) -> Corpus | None:
    paths = {part: root / f"{part}_11.npy" for part in ("train", "test")}
    files = {part: _rows(path) for part, path in paths.items() if path.is_file()}
    if not files:
        return None
    shuffled = any(rows.shuffled for rows in files.values())
    columns = slice(0, _ROW_WIDTH) if shuffled else _CENTRE
    width = columns.stop - columns.start
    utterances = []
    for name, rows in files.items():
        labels = _labels(root / "train_label_11.npy", rows) if name == "train" else None
        split = int(rows.count * _TRAINING_SHARE) if labels is not None else 0
        starts = range(0, rows.count, _SHUFFLED_GROUP_ROWS) if shuffled else rows.starts
        for start, end in pairwise(sorted({*starts, split, rows.count})):
            part: Part = "test" if labels is None else "train" if start < split else "valid"
            source = FeatureFile(rows.path, width, (slice(start, end), columns))
            track = None if labels is None else Track.of_frames(labels[start:end])
            utterances.append(
                Utterance(f"{name} rows {start}-{end - 1}", source, part, None, track)
            )
    notes = ["The rows are shuffled, so each stands alone: only an MLP can use them."] * shuffled
    features = StoredFeatures("shuffled rows" if shuffled else "stored features", width)
    course = Course(("Id", "Class"))
    return Corpus("timit_11", root, CLASSES, utterances, "sil", features, course, notes=notes)


def _rows(path: Path) -> _Rows:
    shape = load_array(path, mapped=True).shape
    if shape[1:] != (_ROW_WIDTH,) or not shape[0]:
        raise EarwiseError(f"{path}: has the shape {shape}, not (rows, {_ROW_WIDTH}). {_REMEDY}")
    starts = [0]
    for first in range(0, shape[0] - 1, _BLOCK_ROWS):
        # Mapped anew for each block, so that the gigabytes read do not stay in memory.
        block = load_array(path, mapped=True)[first : first + _BLOCK_ROWS + 1]
        breaks = (block[1:, :-_FRAME_WIDTH] != block[:-1, _FRAME_WIDTH:]).any(axis=1)
        starts += (np.flatnonzero(breaks) + first + 1).tolist()
    return _Rows(path, shape[0], starts)


def _labels(path: Path, rows: _Rows) -> np.ndarray:
    stored = load_array(path).ravel()
    if len(stored) != rows.count:
        raise EarwiseError(
            f"{path}: has {len(stored)} labels for the {rows.count} rows of {rows.path.name}. "
            "Restore both from the same download."
        )
    wrong = EarwiseError(f"{path}: a label is not a whole number from 0 to 38. {_REMEDY}")
    try:
        labels = stored.astype(np.int64)
    except ValueError:
        raise wrong from None
    if labels.min() < 0 or labels.max() >= len(CLASSES):
        raise wrong
    return labels
