"""What a keyword run learns from, worked out once for all the networks that are tried."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import some_of
from earwise.corpora.track import Track
from earwise.errors import EarwiseError
from earwise.timeline.segment import NO_SPEECH, NOT_WORDS, UNKNOWN
from earwise.training.frames import Frames
from earwise.training.keywords.background import Background, read_background
from earwise.training.keywords.extents import speech_extents
from earwise.training.keywords.sayings import Sayings
from earwise.training.surroundings import Surroundings
from earwise.units import FRAME_RATE, Integers

log = logging.getLogger(__name__)

_LONGEST_WORD_FRAMES = 4 * FRAME_RATE
_LEAST_HELD_OUT_FRAMES, _PIECE_FRAMES = 1_800 * FRAME_RATE, 30 * FRAME_RATE


def negative_clips(corpus: Corpus, surroundings: Surroundings) -> list[Utterance]:
    """Their class comes after the corpus's own."""
    track = Track.throughout(len(corpus.classes))
    return [Utterance(str(each.path), each, track=track) for each in surroundings.negatives]


def _spoken(takes: Frames) -> tuple[Frames, Integers]:
    """With their extents. A silent take would teach that silence is the word."""
    extents = speech_extents(takes)
    is_silent = extents[:, 1] == 0
    if silent := [clip.name for clip in takes.only(is_silent).utterances]:
        log.warning("Recordings with no speech, left out: %s.", some_of(silent))
    return takes.only(~is_silent), extents[~is_silent]


class Material:
    def __init__(self, corpus: Corpus, loaded: Frames, valid: Frames) -> None:
        self.classes, self.valid = corpus.classes, valid
        self.words = [name for name in corpus.classes if name not in NOT_WORDS]
        self.labels = [*corpus.classes]
        if len(self.words) == 1 and UNKNOWN not in self.labels:
            self.labels.insert(1, UNKNOWN)
        self.train = loaded.only(loaded.first_targets < len(corpus.classes))
        self.takes, self.extents = _spoken(loaded.only(loaded.first_targets < len(self.words)))
        spans, said = np.diff(self.extents)[:, 0], self.takes.first_targets
        self.word_frames = [self._usual(w, spans[said == n]) for n, w in enumerate(self.words)]
        self.longest_frames = int(min(np.quantile(spans, 0.9), 1.5 * max(self.word_frames)))
        self.longest_frames = max(self.longest_frames, *self.word_frames)
        self._given = loaded.only(loaded.first_targets == len(corpus.classes))
        self.negatives, self.held_out_negatives, self.held_out_origins = self._split_negatives()
        self.unknown, self.quiet = (
            loaded.only(
                loaded.first_targets == (corpus.classes.index(n) if n in corpus.classes else -1)
            )
            for n in (UNKNOWN, NO_SPEECH)
        )

    @staticmethod
    def _usual(word: str, spans: np.ndarray) -> int:
        if not len(spans):
            raise EarwiseError(f"None of the recordings of '{word}' can be used. Record it again.")
        if (frames := int(np.median(spans))) > _LONGEST_WORD_FRAMES:
            raise EarwiseError(
                f"The recordings of '{word}' hold {frames / FRAME_RATE:.1f} s of sound each, and a "
                f"keyword may last {_LONGEST_WORD_FRAMES // FRAME_RATE} s. Say it once a recording."
            )
        return frames

    @cached_property
    def _sayings(self) -> Sayings:
        return Sayings(self.takes, self.extents, self.word_frames)

    @cached_property
    def background(self) -> Background:
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read_background)
            cut, whole = self._sayings.cut_from_background, reading.result()
        return whole._replace(train=cut(whole.train), held_out=cut(whole.held_out))

    def _split_negatives(self) -> tuple[Frames, Frames, list[tuple[Utterance, int]]]:
        """Of an hour or more, every second half minute is held out, for the threshold."""
        given = self._given
        stretches = self._sayings.cut_from_negatives(given) if given.count else []
        pieces = [
            (number, first, min(_PIECE_FRAMES, end - first))
            for number, start, end in stretches
            for first in range(start, end, _PIECE_FRAMES)
        ]
        numbers, firsts, lengths = torch.tensor(pieces, dtype=torch.int64).view(-1, 3).numpy().T
        cut = replace(
            given,
            starts=given.starts[numbers] + firsts,
            lengths=lengths,
            utterances=[given.utterances[number] for number in numbers],
        )
        held = (np.arange(len(pieces)) % 2 == 1) & (cut.count >= 2 * _LEAST_HELD_OUT_FRAMES)
        origins = list(zip(cut.only(held).utterances, firsts[held].tolist(), strict=True))
        return cut.only(~held), cut.only(held), origins
