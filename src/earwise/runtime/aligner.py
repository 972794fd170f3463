"""Forced alignment: the best path of a transcript's phones through frame scores."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import count
from typing import NamedTuple

import numpy as np

from earwise.runtime.phone_decoder import Run
from earwise.units import Floats, Integers

Ways = Sequence[tuple[int, ...]]
"""A word's pronunciations, as numbers of labels."""
UNTRANSCRIBED = -1
"""The label of speech that the transcript leaves out."""

# Long recordings go in windows, whose last part is only context for what comes before it.
_WINDOW_FRAMES, _UNSETTLED_FRAMES = 3_000, 1_000
_WORDS_A_WINDOW = 300
# Unless some speech is then left over, the words stop once this many have fitted no better.
_WORDS_PAST_THE_BEST = 12
# Scores are whole numbers: sums are exact, and NumPy's running fmax is fastest on int64.
_NAT, _IMPOSSIBLE = 10_000, -(1 << 60)
# A frame's cost is how far its label's log probability lies below the best label's.
_MOST_FRAME_NATS = 8
_PAUSE_COST = _NAT
_UNTRANSCRIBED_COST, _UNTRANSCRIBED_FRAME_COST, _LEAST_UNTRANSCRIBED_FRAMES = 60 * _NAT, _NAT, 30
_SKIP_COST, _SKIPPED_WORD_COST = 100 * _NAT, 3 * _NAT


class Piece(NamedTuple):
    word: int | None
    """Its place in the transcript; None for what lies between words."""
    runs: list[Run]


class _Step(NamedTuple):
    label: int
    least_frames: int
    cost: int = 0


Chain = Sequence[_Step]


def aligned(
    blocks: Iterable[Floats], words: Sequence[Ways], silence: int, least_frames: int
) -> Iterator[Piece]:
    """Pieces that tile the frames. Words that were plainly not said are left out."""
    held: Floats | None = None
    first_frame = first_word = 0
    kept_rows: list[Integers] = []

    def settle(scores: Floats, *, last: bool) -> Iterator[Piece]:
        nonlocal first_word
        offered = range(first_word, min(len(words), first_word + _WORDS_A_WINDOW))
        rows = _reused(kept_rows, len(scores) + 1)
        lattice = _Lattice(scores, silence, [words[word] for word in offered], least_frames, rows)
        settled = len(scores) - (0 if last else _UNSETTLED_FRAMES)
        for place, spans in lattice.whole_path() if last else lattice.open_path():
            if place is None:
                spans = [(label, start, min(end, settled)) for label, start, end in spans]
            if spans[0][1] < settled:
                word = None if place is None else offered[place]
                first_word = first_word if word is None else word + 1
                runs = [_run(scores, first_frame, *span) for span in spans if span[2] > span[1]]
                yield Piece(word, runs)

    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) > _WINDOW_FRAMES:
            pieces = list(settle(held[:_WINDOW_FRAMES], last=False))
            yield from pieces
            reached = pieces[-1].runs[-1].end
            held, first_frame = held[reached - first_frame :], reached
    if held is not None:
        yield from settle(held, last=True)


def _reused(kept: list[Integers], length: int) -> Iterator[Integers]:
    """Endless rows. New memory for every window would cost a fifth of the time in page faults."""
    for number in count():
        if number == len(kept):
            kept.append(np.empty(_WINDOW_FRAMES + 1, np.int64))
        yield kept[number][:length]


def _run(scores: Floats, first_frame: int, label: int, start: int, end: int) -> Run:
    score = 0.0 if label == UNTRANSCRIBED else float(np.exp(scores[start:end, label]).sum())
    return Run(label, first_frame + start, first_frame + end, min(1.0, score / (end - start)))


Span = tuple[int, int, int]
"""A label, its start and its end."""
Path = list[tuple[int | None, list[Span]]]
"""Each word's place and spans, and None with the spans between two words."""


class _Lattice:
    """Goes phone by phone, and treats all frames at once.

    A vector over times holds the best score of having said everything so far by that time.
    """

    def __init__(
        self,
        scores: Floats,
        silence: int,
        words: list[Ways],
        least_frames: int,
        rows: Iterator[Integers],
    ) -> None:
        nats = np.maximum(scores - scores.max(axis=1, keepdims=True), -_MOST_FRAME_NATS)
        fits = (_NAT * nats.T).astype(np.int64)
        # A hair below silence, so that the pauses around untranscribed speech stay pauses.
        untranscribed = np.maximum(fits[silence] - _NAT // 50, -_UNTRANSCRIBED_FRAME_COST)
        self._totals = np.zeros((len(fits) + 1, len(scores) + 1), np.int64)
        np.cumsum(np.vstack([fits, untranscribed]), axis=1, out=self._totals[:, 1:])
        edge = _Step(silence, 0)
        stray = _Step(UNTRANSCRIBED, _LEAST_UNTRANSCRIBED_FRAMES, _UNTRANSCRIBED_COST)
        self._gap: list[Chain] = [[_Step(silence, 1, _PAUSE_COST)], [edge, stray, edge]]
        self._words: list[_Choice] = []
        self._gaps: list[_Choice] = []
        self._before_gaps: list[Integers] = []
        self._after_gaps = np.empty((len(words) + 1, len(scores) + 1), np.int64)
        self._ways, self._least_frames, self._rows = words, least_frames, rows

    def _filled(self) -> Iterator[int]:
        """Gives each place once its gap is scored."""
        words, least_frames = self._ways, self._least_frames
        skipping = np.full(self._totals.shape[1], _IMPOSSIBLE)
        said = np.r_[0, skipping[1:]]
        for place, after_gap in enumerate(self._after_gaps):
            self._before_gaps.append(said)
            self._gaps.append(_Choice(self._gap, self._totals, self._rows))
            np.maximum(said, self._gaps[-1].after(said), out=after_gap)
            yield place
            if place < len(words):
                chains = [[_Step(label, least_frames) for label in way] for way in words[place]]
                self._words.append(_Choice(chains, self._totals, self._rows))
                said = self._words[-1].after(np.maximum(after_gap, skipping))
                skipping = np.maximum(skipping, after_gap - _SKIP_COST) - _SKIPPED_WORD_COST

    def whole_path(self) -> Path:
        """Through all the words."""
        return self._path_from(self._gap_before(max(self._filled()), self._totals.shape[1] - 1))

    def open_path(self) -> Path:
        """Through as many as fit best."""
        for place in self._filled():
            if place - self._best_place() == _WORDS_PAST_THE_BEST:
                path = self._path_from(self._best_place())
                if all(span[0] != UNTRANSCRIBED for _, spans in path for span in spans):
                    return path
        return self._path_from(self._best_place())

    def _best_place(self) -> int:
        return int(self._after_gaps[: len(self._gaps), -1].argmax())

    def _path_from(self, place: int) -> Path:
        time = self._totals.shape[1] - 1
        path: Path = []
        while True:
            if self._after_gaps[place, time] > self._before_gaps[place][time]:
                path.append((None, self._gaps[place].spans_ending(time)))
                time = path[-1][1][0][1]
            if not place:
                return path[::-1]
            path.append((place - 1, self._words[place - 1].spans_ending(time)))
            time = path[-1][1][0][1]
            place = self._gap_before(place - 1, time)

    def _gap_before(self, place: int, time: int) -> int:
        """The word's own gap, or an earlier one where the words between are best skipped."""
        skipped = np.arange(place, -1, -1)
        costs = _SKIP_COST * (skipped > 0) + _SKIPPED_WORD_COST * skipped
        return int((self._after_gaps[: place + 1, time] - costs).argmax())


class _Choice:
    """Chains of labels, of which the path takes one."""

    def __init__(self, chains: Sequence[Chain], totals: Integers, rows: Iterator[Integers]) -> None:
        self._chains, self._totals = chains, totals
        self._leads = [[next(rows) for _ in chain] for chain in chains]
        """For each chain's steps: the best score of a start by each time, less the totals then."""

    def after(self, before: Integers) -> Integers:
        times, ends = len(before), []
        for chain, leads in zip(self._chains, self._leads, strict=True):
            said = before
            for lead, (label, least, cost) in zip(leads, chain, strict=True):
                # Shifted by the least duration, so that it lines up with the step's end.
                starts = (said - self._totals[label])[: max(0, times - least)]
                lead[:least] = _IMPOSSIBLE
                np.fmax.accumulate(starts - cost if cost else starts, out=lead[least:])
                said = lead + self._totals[label]
            ends.append(said)
        return reduce(np.maximum, ends)

    def spans_ending(self, end: int) -> list[Span]:
        chain, leads = max(
            zip(self._chains, self._leads, strict=True),
            key=lambda each: each[1][-1][end] + self._totals[each[0][-1].label, end],
        )
        spans = []
        for lead, step in zip(leads[::-1], reversed(chain), strict=True):
            start = int(lead.searchsorted(lead[end])) - step.least_frames
            spans.append((step.label, start, end))
            end = start
        return spans[::-1]
