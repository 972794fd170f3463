"""Frame scores to runs of phones: the best path with a least duration and a cost for switching."""

from typing import NamedTuple

import numpy as np

from earwise.runtime.metadata import Decoding
from earwise.units import Floats

_LOWEST_SCORE = -50.0
# Finite, so that a recording shorter than the least duration still has a best label.
_TOO_SHORT = -1e9
# Above rounding errors, so that a run is never followed by another of its own label.
_LEAST_SWITCH_COST = 1e-6


class Run(NamedTuple):
    label: int
    start: int
    end: int
    score: float
    """The mean probability of the label over the run."""


class _Trellis(NamedTuple):
    """Row `i` is for the time `first + i`. `leads` and `starts` reach a least duration further."""

    first: int
    totals: np.ndarray
    """Each label's scores so far, summed."""
    masses: np.ndarray
    """Each label's probabilities so far, summed."""
    leads: np.ndarray
    """The score of the best path that is in a long enough run of each label, less its total."""
    starts: np.ndarray
    """Where that run began."""


class PhoneDecoder:
    """Gives a run as soon as every path that could still win holds it, whatever the blocks."""

    def __init__(self, decoding: Decoding) -> None:
        self._least = decoding.least_frames
        self._cost = max(decoding.switch_cost, _LEAST_SWITCH_COST)
        self._trellis: _Trellis | None = None
        self._settled_until = 0
        self._unsettled: dict[int, Run] = {}
        """By their ends, the runs of the paths that could still win."""
        self._masses_at: dict[int, np.ndarray] = {}
        """At the times where those paths' unfinished runs began."""

    def push(self, scores: Floats, *, last: bool = False) -> list[Run]:
        trellis = self._extended(self._trellis or self._empty(scores.shape[1]), scores)
        first, totals, masses, leads, starts = trellis
        winners = (leads[: len(totals)] + totals).argmax(axis=1)

        def masses_at(time: int) -> np.ndarray:
            return np.asarray(masses[time - first]) if time >= first else self._masses_at[time]

        def run_ending(end: int) -> Run:
            if end in self._unsettled:
                return self._unsettled[end]
            label = int(winners[end - first])
            start = int(starts[end - first, label])
            mass = float(masses[end - first, label] - masses_at(start)[label])
            return Run(label, start, end, min(1.0, mass / (end - start)))

        ends = {first + len(scores)} if last else set(starts[len(scores) :].ravel().tolist())
        open_masses = {end: masses_at(end) for end in ends}
        unsettled = {}
        while len(ends) > 1:  # back to where the paths meet
            ends.remove(end := max(ends))
            unsettled[end] = run_ending(end)
            ends.add(unsettled[end].start)
        settled, end = [], (meeting := ends.pop())
        while end > self._settled_until:
            settled.append(run_ending(end))
            end = settled[-1].start
        self._trellis, self._settled_until = trellis, meeting
        self._unsettled, self._masses_at = unsettled, open_masses
        return settled[::-1]

    def flush(self) -> list[Run]:
        if self._trellis is None:
            return []
        return self.push(np.zeros((0, self._trellis.totals.shape[1]), np.float32), last=True)

    def _empty(self, labels: int) -> _Trellis:
        leads = np.full((self._least + 1, labels), _TOO_SHORT)
        leads[-1] = 0
        nothing = np.zeros((1, labels))
        return _Trellis(0, nothing, nothing, leads, np.zeros(leads.shape, np.int64))

    def _extended(self, before: _Trellis, scores: Floats) -> _Trellis:
        least, first, rows = self._least, before.first + len(before.totals) - 1, len(scores) + 1
        totals = np.concatenate([before.totals[-1:], np.maximum(scores, _LOWEST_SCORE)]).cumsum(0)
        masses = np.concatenate([before.masses[-1:], np.exp(scores)]).cumsum(0)
        leads = np.concatenate([before.leads[-least - 1 :], scores])
        entry_costs = totals + self._cost
        # A run may start only `least` frames back, so that many rows are computed at once.
        for row in range(1, rows, least):
            stop = min(row + least, rows)
            best = np.maximum.reduce(leads[row:stop] + totals[row:stop], 1, keepdims=True)
            np.subtract(best, entry_costs[row:stop], out=leads[row + least : stop + least])
            newest = leads[row + least - 1 : stop + least]
            np.maximum.accumulate(newest, out=newest)
        rises = (leads[least + 1 :] > leads[least:-1]) * np.arange(first + 1, first + rows)[:, None]
        starts = np.maximum.accumulate(np.concatenate([before.starts[-least - 1 :], rises]))
        return _Trellis(first, totals, masses, leads, starts)
