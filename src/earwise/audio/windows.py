"""Overlapping windows, fixed by sample position, for networks that need whole utterances."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from earwise.units import FRAME_SAMPLES, HOP_SAMPLES, SAMPLE_RATE, Floats

WINDOW_SAMPLES = 30 * SAMPLE_RATE
MARGIN_SAMPLES = 2 * SAMPLE_RATE


@dataclass(frozen=True)
class Window:
    samples: Floats
    kept_frames: slice
    """Which of this window's frames continue the recording; the others are context."""


class Windower:
    """Cuts a stream into windows whose kept frames tile it, whatever the sizes of the chunks."""

    def __init__(self) -> None:
        self._chunks: list[Floats] = []
        self._chunks_start = 0
        self._received = 0
        self._kept_until = 0

    def push(self, samples: Floats) -> Iterator[Window]:
        self._chunks.append(samples.copy())  # callers may reuse their buffer
        self._received += len(samples)
        while self._received > (start := self._next_start()) + WINDOW_SAMPLES:
            yield self._cut(start, start + WINDOW_SAMPLES, last=False)

    def flush(self) -> Iterator[Window]:
        if self._received:
            # The last window reaches back to full length, so its statistics are as steady.
            start = max(0, self._received - WINDOW_SAMPLES) // HOP_SAMPLES * HOP_SAMPLES
            yield self._cut(start, self._received, last=True)

    def _next_start(self) -> int:
        return max(0, self._kept_until - MARGIN_SAMPLES)

    def _cut(self, start: int, end: int, *, last: bool) -> Window:
        held = self._chunks[0] if len(self._chunks) == 1 else np.concatenate(self._chunks)
        held = held[start - self._chunks_start :]
        self._chunks, self._chunks_start = [held], start
        first_frame = (self._kept_until - start) // HOP_SAMPLES
        self._kept_until = end - MARGIN_SAMPLES
        last_frame = None if last else (self._kept_until - start) // HOP_SAMPLES
        samples = held[: end - start]
        if len(samples) < FRAME_SAMPLES:
            samples = np.pad(samples, (0, FRAME_SAMPLES - len(samples)))
        return Window(samples, slice(first_frame, last_frame))


def windows(blocks: Iterable[Floats]) -> Iterator[Window]:
    windower = Windower()
    for block in blocks:
        yield from windower.push(block)
    yield from windower.flush()
