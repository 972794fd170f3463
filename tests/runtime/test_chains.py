from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwise.runtime.chains import Chains, Lattice, State, learnt_chains
from earwise.runtime.matchers import PeakMatcher


def by_trying_all(chain, rows, end):
    best = -np.inf
    for stays in product(*(state.stays for state in chain)):
        if (time := end - sum(stays)) < 0:
            continue
        total = 0
        for state, stay in zip(chain, stays, strict=True):
            factor, cost = state.stays[stay]
            total += factor * rows[time : time + stay, state.column].sum() - cost
            time += stay
        best = max(best, total)
    return best


@given(st.integers(0, 10_000), st.integers(1, 11))
def test_scores_and_paths_are_the_best_of_all_whatever_the_blocks(seed, cut):
    rows = np.random.default_rng(seed).standard_normal((2, 12, 4))
    optional = State(3, {0: (0, 0.5), 2: (0.25, 0)})
    listed = [*learnt_chains([1, 3]), [optional, State(0, {1: (1, 0), 3: (0.5, 0.25)})]]
    chains = Chains(listed)
    lattice = Lattice(chains, rows)
    expected = [[[by_trying_all(c, r, end) for end in range(1, 13)] for r in rows] for c in listed]
    np.testing.assert_allclose(lattice.scores, expected, atol=1e-6)
    first = Lattice(chains, rows[:, :cut])
    rest = Lattice(chains, rows[:, cut:], first)
    np.testing.assert_allclose(np.dstack([first.scores, rest.scores]), expected, atol=1e-6)
    bounds = lattice.bounds(np.full((3, 2), 12))[:, 1, 0]
    means = [rows[0, bounds[n] : bounds[n + 1], 1 + n].mean() for n in range(3)]
    assert np.mean(means) == pytest.approx(expected[1][0][-1], abs=1e-6)


def test_deep_kws_confidence_is_the_papers():
    shares = np.random.default_rng(0).dirichlet([0.3] * 4, 260)
    padded = np.vstack([np.zeros((29, 4)), shares])
    smoothed = np.array([padded[end : end + 30].mean(axis=0) for end in range(260)])
    peaks = np.array([smoothed[max(0, end - 99) : end + 1].max(axis=0) for end in range(260)])
    matcher = PeakMatcher([2, 1])
    first, earlier = matcher.fits(np.log(shares[None, :77]))
    fits = np.dstack([first, matcher.fits(np.log(shares[None, 77:]), earlier)[0]])[:, 0]
    expected = [np.sqrt(peaks[:, 0] * peaks[:, 1]), peaks[:, 2]]
    np.testing.assert_allclose(1 / (1 + np.exp(-fits)), expected, rtol=1e-6)
