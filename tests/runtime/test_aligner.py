from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earwise.runtime.aligner import UNTRANSCRIBED, aligned

CLASSES = 30


def speech(words, seed=0):
    """Random words, and for each the true labels of its frames and of any pause after it."""
    chance = np.random.default_rng(seed)
    spelled = [tuple(1 + chance.permutation(CLASSES - 1)[:4]) for _ in range(words)]
    parts = [
        np.repeat([*word, 0], [*chance.integers(3, 12, 4), chance.choice([0, 0, 0, 20])])
        for word in spelled
    ]
    return [[word] for word in spelled], parts


def scores_of(truth):
    return np.where(np.eye(CLASSES)[truth], -0.1, -6).astype(np.float32)


def frames_of(pieces):
    runs = [run for piece in pieces for run in piece.runs]
    assert runs[0].start == 0 and all(a.end == b.start < b.end for a, b in pairwise(runs))
    return np.repeat([run.label for run in runs], [run.end - run.start for run in runs])


@given(st.integers(0, 999), st.integers(9, 13), st.integers(1, 3))
def test_the_path_is_the_best_of_all(seed, frames, least):
    scores = -np.random.default_rng(seed).uniform(0, 2, (frames, 5)).astype(np.float32)
    scores[:, 0] = -50
    ways = [(1, 2), (3,)], [(4,), (2,)]
    best = max(
        scores[np.arange(frames), np.repeat(labels, lengths)].sum()
        for labels in (first + second for first in ways[0] for second in ways[1])
        for cuts in combinations(range(1, frames), len(labels) - 1)
        if min(lengths := np.diff([0, *cuts, frames])) >= least
    )
    found = frames_of(list(aligned([scores], ways, 0, least)))
    assert abs(scores[np.arange(frames), found].sum() - best) < 1e-3


def test_a_long_recording_is_placed_exactly_across_windows_and_a_long_pause():
    words, parts = speech(700)
    truth = np.concatenate([*parts[:300], np.zeros(9_000, int), *parts[300:]])
    pieces = list(aligned(np.array_split(scores_of(truth), 11), words, 0, 3))
    assert [piece.word for piece in pieces if piece.word is not None] == list(range(700))
    assert (frames_of(pieces) == truth).all()


def test_it_finds_its_place_after_missing_text_and_missing_speech():
    words, parts = speech(900)
    written = [*words[200:500], *speech(40, seed=1)[0], *words[500:]]
    truth = np.concatenate(parts)
    pieces = list(aligned([scores_of(truth)], written, 0, 3))
    assert [p.word for p in pieces if p.word is not None] == [*range(300), *range(340, 740)]
    frames, preamble = frames_of(pieces), sum(map(len, parts[:200]))
    assert set(frames[:preamble]) <= {UNTRANSCRIBED, 0}
    assert (frames[preamble:] == truth[preamble:]).all()


@given(st.integers(1, 20))
def test_too_few_frames_for_the_words_still_tile(frames):
    pieces = list(aligned([scores_of(np.ones(frames, int))], speech(9)[0], 0, 3))
    assert len(frames_of(pieces)) == frames
