"""What the benchmarks of phones share."""

import numpy as np

from earwise import Segment
from earwise.corpora.track import Track


def track_of(segments: list[Segment], labels: list[str]) -> Track:
    return Track(
        np.array([labels.index(segment.label) for segment in segments], np.int16),
        np.array([round(100 * segment.end) for segment in segments], np.int32),
    )
