"""Frame scores to runs of phones: the best path with a least duration and a cost for switching."""

from typing import NamedTuple

import numpy as np

from earwise.runtime.metadata import Decoding
from earwise.units import Floats

# Later frames no longer change the best path this far back.
_SETTLING_FRAMES = 50
_LOWEST_SCORE = -50.0


class Run(NamedTuple):
    label: int
    start: int
    end: int
    score: float
    """The mean probability of the label over the run."""


class PhoneDecoder:
    """Decodes one recording block by block, holding only the frames that are not yet settled."""

    def __init__(self, decoding: Decoding) -> None:
        self._decoding = decoding
        self._held: Floats | None = None
        self._held_from = 0
        self._open: Run | None = None
        """The settled beginning of the run that the held frames continue."""

    def push(self, scores: Floats, *, last: bool = False) -> list[Run]:
        scores = scores if self._held is None else np.concatenate([self._held, scores])
        labels, ends = best_path(scores, self._decoding, self._open and self._open.label)
        starts = np.r_[0, ends[:-1]]
        if not last:
            settled = max(0, len(scores) - _SETTLING_FRAMES)
            count = int(np.searchsorted(ends, settled, "right")) + 1
            labels, starts, ends = labels[:count], starts[:count], ends[:count]
            ends[-1] = max(starts[-1], min(settled, ends[-1] - self._decoding.least_frames))
        path = np.repeat(labels, ends - starts)
        totals = np.r_[0, np.exp(scores[np.arange(len(path)), path], dtype=np.float64).cumsum()]
        means = np.minimum(1, (totals[ends] - totals[starts]) / np.maximum(1, ends - starts))
        columns = labels, starts + self._held_from, ends + self._held_from, means
        runs = [Run(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        if self._open:
            runs[0] = _joined(self._open, runs[0])
        self._held, self._held_from = scores[ends[-1] :], runs[-1].end
        self._open = None if last else runs.pop()
        return runs


def _joined(first: Run, second: Run) -> Run:
    total = sum(run.score * (run.end - run.start) for run in (first, second))
    return Run(first.label, first.start, second.end, total / max(1, second.end - first.start))


def best_path(
    scores: Floats, decoding: Decoding, first_label: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The label and the end of each run on the path with the highest total score."""
    frames, classes = scores.shape
    least = min(decoding.least_frames, frames)
    if least == 1 and not decoding.switch_cost:
        return _merged(scores.argmax(axis=1), np.arange(1, frames + 1))
    totals = np.zeros((frames + 1, classes))
    np.cumsum(np.maximum(scores, _LOWEST_SCORE), axis=0, dtype=np.float64, out=totals[1:])
    # lead[t, k]: the best path that is in a long enough run of k at t, less totals[t, k].
    # A run may start only `least` frames back, so that many rows are computed at once.
    lead = np.full((frames + 2 * least, classes), -np.inf)
    lead[least : 2 * least, slice(None) if first_label is None else first_label] = 0
    entry_cost = totals + decoding.switch_cost
    for start in range(least, frames - least + 1, least):
        stop = min(start + least, frames + 1)
        best = (lead[start:stop] + totals[start:stop]).max(axis=1, keepdims=True)
        np.subtract(best, entry_cost[start:stop], out=lead[start + least : stop + least])
        rows = lead[start + least - 1 : stop + least]
        np.maximum.accumulate(rows, out=rows)
    return _trace_back(lead[: frames + 1], totals, least)


def _trace_back(lead: np.ndarray, totals: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    winners = (lead + totals).argmax(axis=1)
    rose = np.zeros(lead.shape, np.int32)
    np.multiply(lead[1:] > lead[:-1], np.arange(1, len(lead), dtype=np.int32)[:, None], rose[1:])
    last_rise = np.maximum.accumulate(rose)
    ends = [len(lead) - 1]
    while (start := int(last_rise[ends[-1], winners[ends[-1]]]) - least) > 0:
        ends.append(start)
    return _merged(winners[ends[::-1]], np.array(ends[::-1]))


def _merged(labels: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept = np.r_[labels[1:] != labels[:-1], True]
    return labels[kept], ends[kept]
