from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwise.runtime.metadata import Decoding
from earwise.runtime.phone_decoder import PhoneDecoder


def path_score(scores, path, decoding):
    lengths = [len(list(run)) for _, run in groupby(path)]
    if min(lengths) < min(decoding.least_frames, len(path)):
        return -np.inf
    return scores[np.arange(len(path)), path].sum() - decoding.switch_cost * (len(lengths) - 1)


@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 3), st.sampled_from([0, 0.5, 2]))
def test_no_path_scores_higher(seed, frames, least, cost):
    scores = np.log(np.random.default_rng(seed).dirichlet([0.3] * 3, frames) + 1e-9)
    decoding = Decoding(least, cost)
    runs = PhoneDecoder(decoding).push(scores, last=True)
    found = [run.label for run in runs for _ in range(run.start, run.end)]
    best = max(path_score(scores, path, decoding) for path in product(range(3), repeat=frames))
    assert len(found) == frames
    assert path_score(scores, found, decoding) == pytest.approx(best)


@given(st.integers(0, 999), st.lists(st.integers(1, 599), max_size=200), st.booleans())
def test_blocks_decode_as_the_whole_does(seed, cuts, smooth):
    chance = np.random.default_rng(seed)
    truth = np.repeat(np.arange(200) % 5, chance.choice([3, 5, 9, 150], 200))[:600]
    logits = (seed % 6) * np.eye(5)[truth] + chance.standard_normal((600, 5))
    scores = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    decoding = Decoding(3, 2) if smooth else Decoding(1, 0)
    decoder = PhoneDecoder(decoding)
    blocks = np.split(scores, sorted(cuts))
    runs = [run for block in blocks for run in decoder.push(block)] + decoder.flush()
    assert runs == PhoneDecoder(decoding).push(scores, last=True)
    assert all(first.label != second.label for first, second in pairwise(runs))
    for run in runs:
        assert run.score == pytest.approx(np.exp(scores[run.start : run.end, run.label]).mean())


def test_a_clear_phone_is_given_soon_after_it_ends():
    scores = np.log(np.where(np.eye(3)[[0] * 20 + [1] * 7], 0.98, 0.01))
    assert [run[:3] for run in PhoneDecoder(Decoding(3, 1.5)).push(scores)] == [(0, 0, 20)]
