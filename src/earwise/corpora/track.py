"""An utterance's labels on the 10 ms grid, kept as runs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earwise.errors import LabelMismatchError
from earwise.units import FRAME_RATE

UNLABELLED = -1
# Aligners and people end the last label a little past the sound.
_MOST_OVERRUN_FRAMES = 15


@dataclass(frozen=True, slots=True)
class Track:
    classes: NDArray[np.int16]
    """The class of each run. Neighbours are equal where a phone is said twice."""
    ends: NDArray[np.int32]
    tail: int | None = None
    """The class of whatever follows the last run; None where the labels come one a frame."""

    @classmethod
    def of_frames(cls, labels: np.ndarray) -> Track:
        ends = run_ends(labels)
        return cls(labels[ends - 1].astype(np.int16), ends)

    @classmethod
    def throughout(cls, label: int) -> Track:
        """One class, for a clip of any length."""
        return cls(np.array([label], np.int16), np.ones(1, np.int32), label)

    @property
    def frames(self) -> int:
        return int(self.ends[-1])

    @property
    def durations(self) -> NDArray[np.int32]:
        durations = self.ends.copy()
        durations[1:] -= self.ends[:-1]
        return durations

    def per_frame(self) -> NDArray[np.int16]:
        return np.repeat(self.classes, self.durations)

    def renumbered(self, new_classes: list[int]) -> Track:
        table = np.array([*new_classes, UNLABELLED], np.int16)
        tail = None if self.tail is None else int(table[self.tail])
        return Track(table[self.classes], self.ends, tail)

    def fitted(self, frames: int, path: Path) -> Track:
        """The track cut or filled to the length of what was decoded from `path`."""
        if frames == self.frames:
            return self
        if self.tail is None:
            raise LabelMismatchError(
                f"{path}: has {frames} frames but {self.frames} labels. "
                "Restore the features and the labels from the same download."
            )
        if self.frames > frames + _MOST_OVERRUN_FRAMES:
            seconds = frames / FRAME_RATE + 0.02  # the last 20 ms or so start no frame
            raise LabelMismatchError(
                f"{path}: lasts {seconds:.2f} s, but its labels run to "
                f"{self.frames / FRAME_RATE:.2f} s. Check that they belong to this recording."
            )
        return self.resized(frames)

    def resized(self, frames: int) -> Track:
        runs = int(np.searchsorted(self.ends, frames)) + 1
        tail = UNLABELLED if self.tail is None else self.tail
        classes = np.append(self.classes, np.int16(tail))[:runs]
        return Track(classes, np.append(self.ends[: runs - 1], np.int32(frames)), self.tail)


def run_ends(labels: np.ndarray) -> NDArray[np.int32]:
    changes = np.ones(len(labels), bool)
    changes[:-1] = labels[1:] != labels[:-1]
    return (np.flatnonzero(changes) + 1).astype(np.int32)
