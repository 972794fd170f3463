"""Telling the user where a transcript and its recording disagree."""

import logging
from collections.abc import Iterator
from itertools import groupby

from earwise.errors import EarwiseError
from earwise.timeline.segment import UNKNOWN, Segment

log = logging.getLogger(__name__)

POOR_SCORE = 0.2
_MOST_POOR_SHARE = 0.5
_LEAST_POOR_SECONDS = 0.35
_MOST_DOUBTS_SHOWN, _MOST_WORDS_QUOTED = 10, 8


def refuse_mismatch(name: str, words: list[str], tier: list[Segment]) -> None:
    fitting = sum(segment.score >= POOR_SCORE for segment in tier)
    if fitting < (1 - _MOST_POOR_SHARE) * len(words):
        raise EarwiseError(
            f"{name}: its transcript does not match: only {fitting} of {len(words)} words can be "
            "heard. Check that it belongs to this recording, and that the model suits the speech."
        )


def warn_of_doubts(name: str, words: list[str], found: set[int], tier: list[Segment]) -> None:
    """`found` holds the places of the words that `tier` has."""
    doubts = [*_missing(words, found), *_poor(tier)]
    if doubts:
        shown, more = doubts[:_MOST_DOUBTS_SHOWN], len(doubts) - _MOST_DOUBTS_SHOWN
        listed = "; ".join(shown + [f"and {more} more"] * (more > 0))
        log.warning("%s: its transcript may not match: %s.", name, listed)


def _missing(words: list[str], found: set[int]) -> Iterator[str]:
    for is_found, places in groupby(range(len(words)), found.__contains__):
        if not is_found:
            yield f"{_quoted([words[place] for place in places])} was not heard and is left out"


def _poor(tier: list[Segment]) -> Iterator[str]:
    for is_poor, group in groupby(tier, lambda segment: segment.score < POOR_SCORE):
        stretch = list(group)
        written = [segment.label for segment in stretch if segment.label != UNKNOWN]
        seconds = sum(segment.end - segment.start for segment in stretch)
        if is_poor and (seconds >= _LEAST_POOR_SECONDS or len(written) < len(stretch)):
            cause = f"does not sound like {_quoted(written)}" if written else "has other speech"
            yield f"{stretch[0].start:.2f} to {stretch[-1].end:.2f} s {cause}"


def _quoted(words: list[str]) -> str:
    return repr(" ".join(words[:_MOST_WORDS_QUOTED]) + " ..." * (len(words) > _MOST_WORDS_QUOTED))
