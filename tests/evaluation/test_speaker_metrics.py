from statistics import NormalDist

import numpy as np
import pytest

from earwise.evaluation.speaker_metrics import SpeakerTally


def test_the_equal_error_rate_of_normal_scores_is_the_textbooks():
    tally = SpeakerTally(["a", "b", "c", "_unknown_"])
    for number, noise in enumerate(np.random.default_rng(0).standard_normal((9_000, 3))):
        logits = np.r_[noise + 3 * (np.arange(3) == number % 3), 1]
        tally.add(number % 3, logits - np.logaddexp.reduce(logits))
    scores = tally.scores("")
    assert scores.equal_error_rate == pytest.approx(NormalDist().cdf(-1.5), abs=0.005)
    for accepts, rejects in scores.det_curve[30:-5]:
        assert sum(map(NormalDist().inv_cdf, (accepts, rejects))) == pytest.approx(-3, abs=0.25)


def test_answers_are_counted():
    tally = SpeakerTally([*"abcdef", "_unknown_"])
    for person, best in ((0, 0), (0, 6), (1, 0), (5, 0), (None, 6), (None, 2)):
        tally.add(person, -np.arange(7.0) - 10 * (np.arange(7) != best))
    scores = tally.scores("")
    assert (scores.clips, scores.strangers, scores.top_1, scores.top_5) == (6, 2, 0.5, 0.75)
    assert scores.open_set_error == 4 / 6
    assert {(m.truth, m.answer, m.share) for m in scores.most_confused} == {
        ("a", "_unknown_", 0.5),
        ("b", "a", 1),
        ("f", "a", 1),
        ("_unknown_", "c", 0.5),
    }
