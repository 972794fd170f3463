"""A phrase as a chain of states, and the best way to lay chains over a model's scores."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from earwise.units import Integers

_LONGEST_LEARNT_STEPS = 6


class State(NamedTuple):
    column: int
    stays: Mapping[int, tuple[float, float]]
    """For each number of steps that it may last: a factor on their summed scores, and a cost."""


Chain = Sequence[State]
_SKIPPED = State(0, {0: (0, 0)})


def learnt_chains(states: Sequence[int]) -> list[Chain]:
    """For words with that many columns each, in order. A score is the mean of its states' means."""
    return [
        [State(column, stays) for column in range(end - count, end)]
        for count, end in zip(states, np.cumsum(states), strict=True)
        for stays in [{n: (1 / (n * count), 0) for n in range(1, _LONGEST_LEARNT_STEPS + 1)}]
    ]


class Chains:
    """Arrays run over states, chains, streams, stays (the longest first) and times."""

    def __init__(self, chains: Sequence[Chain]) -> None:
        count = max(map(len, chains))
        padded = list(zip(*([_SKIPPED] * (count - len(c)) + [*c] for c in chains), strict=True))
        self.longest_stay = max(max(state.stays) for chain in chains for state in chain)
        self.longest_span = max(sum(max(state.stays) for state in chain) for chain in chains)
        self.columns = np.array([[state.column for state in row] for row in padded])
        stays = range(self.longest_stay, -1, -1)
        terms = [[[s.stays.get(n, (0, np.inf)) for n in stays] for s in row] for row in padded]
        table = np.array(terms, np.float32)[:, :, None]
        self.factors, self.costs = table[..., :1].copy(), table[..., 1:].copy()


class Lattice:
    """`rows` are (streams, steps, columns). It may go on from `earlier`, a lattice of the past."""

    def __init__(self, chains: Chains, rows: np.ndarray, earlier: Lattice | None = None) -> None:
        held = chains.longest_stay + 1
        self._chains, self._held = chains, held
        picked = rows.transpose(2, 0, 1)[chains.columns]
        self._totals = np.zeros((*picked.shape[:-1], held + picked.shape[-1]), rows.dtype)
        self._best = np.full((len(picked) + 1, *self._totals.shape[1:]), -np.inf, rows.dtype)
        self._best[0, ..., held - 1 :] = 0
        np.cumsum(picked, axis=-1, out=self._totals[..., held:])
        if earlier:
            self._totals[..., :held] = earlier._totals[..., -held:] - earlier._totals[..., -1:]
            self._best[..., :held] = earlier._best[..., -held:]
        first = held if earlier else held - 1
        starts, self._before = (_windows(each, held, first) for each in (self._totals, self._best))
        self._stays = starts[..., -1:, :] - starts
        self._stays *= chains.factors
        self._stays -= chains.costs
        for before, stays, best in zip(self._before, self._stays, self._best[1:], strict=False):
            np.maximum.reduce(before + stays, axis=-2, out=best[..., first:])

    @property
    def scores(self) -> np.ndarray:
        """(chains, streams, steps): of each chain, were it to end with each step."""
        return np.asarray(self._best[-1, ..., self._held :])

    def bounds(self, ends: Integers) -> Integers:
        """(states + 1, chains, streams), for paths that end at those times. Needs no `earlier`."""
        chain, stream = np.arange(len(ends))[:, None], np.arange(ends.shape[1])
        times = [ends]
        for before, stays in zip(self._before[-2::-1], self._stays[::-1], strict=True):
            at = chain, stream, slice(None), times[-1]
            stay = self._held - 1 - (before[at] + stays[at]).argmax(axis=-1)
            times.append(np.maximum(0, times[-1] - stay))
        return np.stack(times[::-1])


def _windows(values: np.ndarray, size: int, first: int) -> np.ndarray:
    """(..., size, times): for each time from `first` on, the values up to and with its own."""
    shape = (*values.shape[:-1], size, values.shape[-1] - first)
    strides = (*values.strides, values.strides[-1])
    return as_strided(values[..., first + 1 - size :], shape, strides, writeable=False)
