import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwise.corpora.track import UNLABELLED, Track
from earwise.evaluation.phone_metrics import Confusion, PhoneTally

LABELS = ["SIL", "a", "b", "c"]


def track(classes, ends):
    return Track(np.array(classes, np.int16), np.array(ends, np.int32))


def scores(truth, answer, silence=0):
    tally = PhoneTally(LABELS, silence)
    tally.add(truth, answer)
    return tally.scores("")


def test_a_worked_example():
    found = scores(track([0, 1, 2, 3], [10, 20, 30, 40]), track([0, 1, 3], [13, 24, 40]))
    assert found.frame_accuracy == pytest.approx(27 / 40)
    assert found.phone_error_rate == pytest.approx(1 / 3)
    assert found.boundary_error_ms == pytest.approx((30 + 40 + 60 + 0) / 4)
    assert found.boundaries_within_20_ms == 0.25
    assert found.most_confused[0] == Confusion("b", "c", 6, 0.6)


def test_a_phone_said_twice_counts_twice():
    assert scores(track([1, 1], [5, 10]), track([1], [10])).phone_error_rate == 0.5


def test_unlabelled_speech_is_not_scored():
    found = scores(track([1, UNLABELLED], [10, 30]), track([1, 2, 3], [10, 20, 30]))
    assert (found.frames, found.frame_accuracy, found.phone_error_rate) == (10, 1, 0)


@given(*[st.lists(st.integers(1, 3), min_size=1, max_size=12)] * 2)
def test_error_rate_is_the_textbook_edit_distance(truth, answer):
    row = list(range(len(answer) + 1))
    for i, true in enumerate(truth, 1):
        above, row = row, [i]
        for j, said in enumerate(answer):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (true != said)))
    tracks = (track(each, [*range(1, len(each)), 20]) for each in (truth, answer))
    assert scores(*tracks).phone_error_rate == pytest.approx(row[-1] / len(truth))
