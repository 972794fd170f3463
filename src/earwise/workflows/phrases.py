"""Typed phrases, which the built-in phone model finds with no training."""

import logging

from earwise.errors import EarwiseError
from earwise.runtime.built_in import keyword_calibration
from earwise.runtime.metadata import Spotting
from earwise.timeline.segment import SILENCE, UNKNOWN
from earwise.words.dictionaries import Phones
from earwise.words.phrase import phrase_of
from earwise.workflows.model import Model, load

log = logging.getLogger(__name__)

_MOST_PHRASES, _LEAST_SAFE_PHONES = 200, 5
_HIGHEST_BAR, _SLOPE = -0.3, 6.0
# Chance speech never nears a long phrase, but one that begins like it would.
_MOST_MISFIT, _MOST_MISFIT_A_PHONE = 12.0, 0.8


def phrases(*texts: str) -> Model:
    """A keyword model for these phrases. All of them share one pass of the phone model."""
    if not 1 <= len(texts) <= _MOST_PHRASES:
        raise EarwiseError(f"There are {len(texts)} phrases. Give from 1 to {_MOST_PHRASES}.")
    english = load()
    ways: dict[str, list[Phones]] = {}
    for text in texts:
        phrase = phrase_of(text, english.labels)
        ways.setdefault(phrase.name, []).extend(phrase.ways)
        if len(_spoken(phrase.ways[0])) < _LEAST_SAFE_PHONES:
            log.warning("'%s' is short, so other speech will set it off. Add a word.", phrase.name)
    assert english.metadata.stepping
    spotting = Spotting(
        method="phones",
        step_frames=english.metadata.stepping.step_frames,
        silence_column=english.labels.index(SILENCE),
        bars=[max(map(_bar, each)) for each in ways.values()],
        slope=_SLOPE,
        ways=[[list(map(english.labels.index, way)) for way in each] for each in ways.values()],
    )
    return english.changed(task="keywords", labels=[*ways, UNKNOWN], spotting=spotting)


def _spoken(way: Phones) -> Phones:
    return tuple(phone for phone in way if phone != SILENCE)


def _bar(way: Phones) -> float:
    """The more phones, and the rarer, the worse other speech fits them."""
    phones, calibration = _spoken(way), keyword_calibration()
    total = calibration.phrase_base + sum(calibration.phone_bars[phone] for phone in way)
    total = max(total, -_MOST_MISFIT - _MOST_MISFIT_A_PHONE * len(phones))
    return min(_HIGHEST_BAR, total / len(phones))
