import math
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

from earwise.corpora.corpus import Utterance
from earwise.corpora.sources import Recording
from earwise.evaluation.false_alarms import lead_for_rate
from earwise.evaluation.keyword_metrics import KeywordTally
from earwise.runtime.metadata import Spotting
from earwise.runtime.phone_decoder import Run
from earwise.runtime.spoken_word import Heard


def test_misses_are_counted_at_each_number_of_false_alarms():
    tally = KeywordTally(["on", "off", "_unknown_"], Spotting("chains", 3, 0, [0, 0], 1))
    for number, scores in enumerate([(0.9, 0.1), (0.7, 0.1), (0.4, 0.1), (0.6, 0.99)]):
        fits = np.array([math.log(score / (1 - score)) for score in scores])
        tally.add_clip(Utterance("", Recording(Path(f"{number}.wav"))), "on", Heard(fits, 50))
    tally.add_negative(Path("tv.wav"), [Run(1, 300, 350, 0.8), Run(0, 900, 950, 0.45)], 1_800)
    scores = tally.scores("all")
    assert (scores.accuracy, scores.negative_hours) == (0.5, 0.5)
    points = [scores.at_threshold, *scores.trade_off]
    expected = [(0.5, 2), (0.75, 0), (0.5, 2), (0.25, 4)]
    assert [(point.missed, point.false_alarms_per_hour) for point in points] == expected
    mistakes = [(each.file, each.start, each.answer) for each in scores.worst_mistakes]
    assert mistakes == [("2.wav", 0, "_unknown_"), ("3.wav", 0, "off"), ("tv.wav", 3, "off")]


def test_a_rate_is_counted_where_it_can_be_and_else_extrapolated():
    chance, per_hour = np.random.default_rng(0), 2_000
    leads = chance.standard_normal(100 * per_hour)
    assert np.sum(leads > lead_for_rate(leads, 100, 0.5, -9)) == 50
    fitted = [lead_for_rate(hour, 1, 0.5, -9) for hour in leads.reshape(100, -1)]
    assert np.mean(fitted) == pytest.approx(NormalDist().inv_cdf(1 - 0.5 / per_hour), abs=0.15)
