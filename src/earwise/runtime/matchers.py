"""How well each of a model's words would fit, were it to end at each step of a stream."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earwise.runtime.chains import Chain, Chains, Lattice, State, learnt_chains
from earwise.runtime.metadata import Spotting

_LONGEST_PHONE_STEPS, _LONGEST_GAP_STEPS, _PAUSE_STEPS = 10, 8, 6
# A phone's summed scores are divided by this power of its steps: a long misfit counts for more.
_LENGTH_POWER = 0.7
_HURRIED_COST, _GAP_FACTOR, _NO_PAUSE_COST = 1.0, 0.3, 1.0
_STEP_REWARD = 0.002  # settles ties, so that a path covers its first and last phones whole
_SMOOTHED_FRAMES, _PEAK_FRAMES = 30, 100


class ChainMatcher:
    """Fits are (words, streams, steps). One of these may serve many streams."""

    def __init__(self, words: Sequence[Sequence[Chain]], lead_states: int = 0) -> None:
        self.chains = Chains([chain for ways in words for chain in ways])
        self.history_steps = self.chains.longest_span
        self._firsts = np.cumsum([0, *map(len, words)])
        self._lead_states = lead_states
        self._lengths = [len(chain) for ways in words for chain in ways]

    def fits(self, rows: np.ndarray, earlier: object = None) -> tuple[np.ndarray, object]:
        """Also gives what the next call needs as `earlier`."""
        assert earlier is None or isinstance(earlier, Lattice)
        lattice = Lattice(self.chains, self.prepared(rows), earlier)
        return np.maximum.reduceat(lattice.scores, self._firsts[:-1]), lattice

    def steps_of(self, word: int, rows: np.ndarray) -> int:
        """The length of a word that ends with these rows."""
        lattice = Lattice(self.chains, self.prepared(rows[None]))
        first, last = self._firsts[word : word + 2]
        chain = first + lattice.scores[first:last, 0, -1].argmax()
        bounds = lattice.bounds(np.full((len(self._lengths), 1), len(rows)))[:, chain, 0]
        return len(rows) - int(bounds[self._lead_states - self._lengths[chain] - 1])

    def prepared(self, rows: np.ndarray) -> np.ndarray:
        return rows


class PhoneMatcher(ChainMatcher):
    """A word is a list of ways to say it, with `silence` where a gap may lie."""

    def __init__(self, words: Sequence[Sequence[Sequence[int]]], silence: int) -> None:
        super().__init__([[_spoken(way, silence) for way in ways] for ways in words], 1)

    def prepared(self, rows: np.ndarray) -> np.ndarray:
        """Each phone against the likeliest, so that noise, which blurs them all, costs little."""
        return np.asarray(rows - rows.max(axis=-1, keepdims=True))


def _spoken(way: Sequence[int], silence: int) -> Chain:
    """The score is a mean over the phones. People tend to pause before a wake word."""
    share = 1 / sum(phone != silence for phone in way)
    phone = {
        steps: (share / steps**_LENGTH_POWER, share * _HURRIED_COST * (steps == 1) - reward)
        for steps in range(1, _LONGEST_PHONE_STEPS + 1)
        for reward in [share * _STEP_REWARD * steps]
    }
    gap = dict.fromkeys(range(_LONGEST_GAP_STEPS + 1), (share * _GAP_FACTOR, 0.0))
    pause = {0: (0.0, share * _NO_PAUSE_COST), _PAUSE_STEPS: (share / _PAUSE_STEPS, 0.0)}
    return [State(silence, pause), *(State(n, gap if n == silence else phone) for n in way)]


class PeakMatcher:
    """Deep KWS's confidence, as a logit: the geometric mean of each part's recent peak."""

    history_steps = _SMOOTHED_FRAMES + _PEAK_FRAMES - 1

    def __init__(self, parts: Sequence[int]) -> None:
        self._firsts, self._parts = np.cumsum([0, *parts]), np.array(parts)[:, None, None]

    def fits(self, rows: np.ndarray, earlier: object = None) -> tuple[np.ndarray, object]:
        if earlier is None:
            earlier = np.full((len(rows), self.history_steps - 1, rows.shape[2]), -np.inf)
        rows = np.concatenate([np.asarray(earlier), rows], axis=1)
        peaks = sliding_window_view(self._smoothed(rows), _PEAK_FRAMES, axis=-1).max(axis=-1)
        logs = np.add.reduceat(np.log(peaks + 1e-30), self._firsts[:-1]) / self._parts
        logs = logs.clip(max=-1e-6)
        return logs - np.log(-np.expm1(logs)), rows[:, 1 - self.history_steps :]

    def steps_of(self, word: int, rows: np.ndarray) -> int:
        parts = self._smoothed(rows[None])[self._firsts[word] : self._firsts[word + 1], 0]
        return len(rows) - int(parts.argmax(axis=1).min())

    def _smoothed(self, rows: np.ndarray) -> np.ndarray:
        shares = np.exp(rows[..., : self._firsts[-1]]).transpose(2, 0, 1)
        return np.asarray(sliding_window_view(shares, _SMOOTHED_FRAMES, axis=-1).mean(axis=-1))


Matcher = ChainMatcher | PeakMatcher


def matcher_for(spotting: Spotting) -> Matcher:
    if spotting.method == "phones":
        return PhoneMatcher(spotting.ways, spotting.silence_column)
    if spotting.method == "deep-kws":
        return PeakMatcher(spotting.states)
    return ChainMatcher([[chain] for chain in learnt_chains(spotting.states)])
