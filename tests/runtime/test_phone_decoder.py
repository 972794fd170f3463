from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwise.runtime.metadata import Decoding
from earwise.runtime.phone_decoder import PhoneDecoder, best_path


def path_score(scores, path, decoding):
    lengths = [len(list(run)) for _, run in groupby(path)]
    if min(lengths) < min(decoding.least_frames, len(path)):
        return -np.inf
    return scores[np.arange(len(path)), path].sum() - decoding.switch_cost * (len(lengths) - 1)


@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 3), st.sampled_from([0, 0.5, 2]))
def test_no_path_scores_higher(seed, frames, least, cost):
    scores = np.log(np.random.default_rng(seed).dirichlet([0.3] * 3, frames) + 1e-9)
    decoding = Decoding(least, cost)
    labels, ends = best_path(scores, decoding)
    found = np.repeat(labels, np.diff(ends, prepend=0))
    best = max(path_score(scores, path, decoding) for path in product(range(3), repeat=frames))
    assert len(found) == frames
    assert path_score(scores, found, decoding) == pytest.approx(best)


@given(st.integers(0, 999), st.lists(st.integers(1, 599), max_size=5, unique=True), st.booleans())
def test_blocks_decode_as_the_whole_does(seed, cuts, smooth):
    chance = np.random.default_rng(seed)
    truth = np.repeat(np.arange(200) % 5, chance.choice([3, 5, 9, 150], 200))[:600]
    logits = 5 * np.eye(5)[truth] + chance.standard_normal((600, 5))
    scores = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    decoding = Decoding(3, 2) if smooth else Decoding(1, 0)
    decoder = PhoneDecoder(decoding)
    *blocks, last = np.split(scores, sorted(cuts))
    runs = [run for block in blocks for run in decoder.push(block)] + decoder.push(last, last=True)
    np.testing.assert_allclose(runs, PhoneDecoder(decoding).push(scores, last=True))
    for run in runs:
        assert run.score == pytest.approx(np.exp(scores[run.start : run.end, run.label]).mean())
