"""Finding the user's own words in what should be negatives, by the phones heard in them."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise

import msgspec
import numpy as np
import torch
from torch import Tensor

from earwise.corpora.corpus import Utterance
from earwise.corpora.faults import some_of
from earwise.corpora.sources import Recording
from earwise.parallel import map_files
from earwise.runtime.built_in import ENGLISH
from earwise.runtime.chains import learnt_chains
from earwise.runtime.matchers import ChainMatcher
from earwise.runtime.metadata import Spotting
from earwise.runtime.phone_decoder import Run
from earwise.runtime.scorers import scores_of
from earwise.runtime.spoken_word import heard_in
from earwise.runtime.spotter import events_in
from earwise.runtime.voices import unit
from earwise.timeline.segment import SILENCE
from earwise.training.export import read_weights
from earwise.training.frames import Frames
from earwise.units import FRAME_RATE, Floats, Integers
from earwise.workflows.model import load

log = logging.getLogger(__name__)

_TAKES_HEARD, _STATE_FRAMES = 20, 6
_FLATTENING, _LEAST_LIKENESS = 0.5, 0.01
# A negative is dropped where it fits nearly as well as the median take does. A user's are
# likelier to hold the phrase.
_BACKGROUND_LEEWAY, _OWN_LEEWAY = 0.05, 0.1
_MARGIN_FRAMES, _BLOCK_STEPS = 15, 2_000


class _TemplateMatcher(ChainMatcher):
    """A state is the blend of phones that is heard there, which suits any language."""

    def __init__(self, templates: list[np.ndarray]) -> None:
        super().__init__([[chain] for chain in learnt_chains(list(map(len, templates)))])
        self._templates = unit(np.concatenate(templates))

    def prepared(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(_blends(rows) @ self._templates.T + _LEAST_LIKENESS))


def _blends(scores: np.ndarray) -> np.ndarray:
    return unit(np.exp(_FLATTENING * (scores - scores.max(axis=-1, keepdims=True))))


class Sayings:
    def __init__(self, takes: Frames, extents: Integers, word_frames: list[int]) -> None:
        english, templates, heard = load(), [], []
        for word, frames in enumerate(word_frames):
            numbers = np.flatnonzero(takes.first_targets == word)[:_TAKES_HEARD].tolist()
            own = _recordings([takes.utterances[number] for number in numbers])
            heard.append([np.concatenate(list(scores_of(english, r.blocks()))) for r in own])
            starts, ends = extents[numbers].T
            edges = np.linspace(starts, ends, max(3, frames // _STATE_FRAMES) + 1).T
            states = [
                [_blends(rows[int(a) : int(b) + 1]).mean(axis=0) for a, b in pairwise(own_edges)]
                for rows, own_edges in zip(heard[-1], edges, strict=True)
            ]
            templates.append(np.mean(states, axis=0))
        assert english.metadata.stepping
        step_frames, silence = english.metadata.stepping.step_frames, english.labels.index(SILENCE)
        spotting = Spotting("chains", step_frames, silence, [0.0] * len(heard), 1.0)
        self._matcher = _TemplateMatcher(templates)
        fits = [
            [heard_in([rows], self._matcher, spotting).fits[word] for rows in own]
            for word, own in enumerate(heard)
        ]
        self._english, self._spotting = english, spotting
        self._usual_fits = [float(np.median(each)) for each in fits]

    def _found_in(self, scores: Iterable[Floats], leeway: float) -> list[Run]:
        bars = [fit - leeway for fit in self._usual_fits]
        return events_in(scores, self._matcher, msgspec.structs.replace(self._spotting, bars=bars))

    def cut_from_background(self, encoded: Tensor) -> Tensor:
        weights, step = read_weights(ENGLISH), self._spotting.step_frames
        # All in NumPy: its threads and PyTorch's slow each other down when they take turns.
        matrix, bias = weights["head.weight"].numpy().T, weights["head.bias"].numpy()
        blocks = (b.numpy().astype(np.float32) @ matrix + bias for b in encoded.split(_BLOCK_STEPS))
        scores = (block.reshape(-1, self._english.columns) for block in blocks)
        kept = np.ones(len(encoded), bool)
        for event in self._found_in(scores, _BACKGROUND_LEEWAY):
            kept[event.start // step : (event.end + _MARGIN_FRAMES) // step] = False
        return encoded[torch.from_numpy(kept)]

    def cut_from_negatives(self, negatives: Frames) -> list[tuple[int, int, int]]:
        """What is left: a recording's number, a first frame and an end."""
        found = map_files(
            lambda recording: self._found_in(
                scores_of(self._english, recording.blocks()), _OWN_LEEWAY
            ),
            _recordings(list(negatives.utterances)),
        )
        stretches, dropped = [], []
        for number, (recording, events) in enumerate(found):
            if not isinstance(events, list):
                raise events
            dropped += [f"{recording.path} at {each.start / FRAME_RATE:.1f} s" for each in events]
            starts = [0, *(event.end + _MARGIN_FRAMES for event in events)]
            ends = [*(event.start - _MARGIN_FRAMES for event in events), negatives.lengths[number]]
            stretches += [(number, a, int(b)) for a, b in zip(starts, ends, strict=True) if b > a]
        if dropped:
            log.warning("Negatives that hold a keyword, left out: %s.", some_of(dropped))
        return stretches


def _recordings(clips: list[Utterance]) -> Iterator[Recording]:
    return (clip.source for clip in clips if isinstance(clip.source, Recording))
