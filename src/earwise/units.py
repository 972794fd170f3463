"""The time grid, and names for array types."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_RATE = 100
HOP_SAMPLES = SAMPLE_RATE // FRAME_RATE
FRAME_SAMPLES = 400

Seconds = float
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


def frame_count(samples: int) -> int:
    """A recording shorter than a frame is padded to one."""
    return 1 + max(0, samples - FRAME_SAMPLES) // HOP_SAMPLES
