"""The classic keywords task: each frame is one of the phrase's words, or anything else."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earwise.corpora.corpus import Utterance
from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.networks.deep_kws import DeepKws
from earwise.networks.front_ends import FrontEndSettings
from earwise.parallel import map_files
from earwise.runtime.built_in import ENGLISH
from earwise.runtime.metadata import Spotting
from earwise.training.batches import WindowBatches
from earwise.training.frames import Frames
from earwise.training.keywords.acoustics import as_streamed
from earwise.training.keywords.material import Material
from earwise.training.keywords.task import KeywordTask
from earwise.training.recipe import Recipe
from earwise.training.task import Batch
from earwise.units import FRAME_RATE, SAMPLE_RATE
from earwise.words.pronounce import words_of
from earwise.workflows.align import Aligner

_PIECE_FRAMES = 3_000


def _parts_of(phrase: str) -> list[str]:
    return words_of(phrase.replace("_", " ").replace("-", " ")) or [phrase]


def word_frames(material: Material, front_end: FrontEndSettings) -> Frames:
    """All the material, as a stream has it, with a class a frame."""
    phrases = list(map(_parts_of, material.words))
    firsts = np.cumsum([0, *map(len, phrases)])
    aligner, takes = Aligner(ENGLISH, None, warns=False), material.takes

    def labelled(number: int) -> np.ndarray:
        word = takes.first_targets[number]
        labels = np.full(takes.lengths[number], firsts[-1], np.int16)
        spans = _spans(takes.utterances[number], phrases[word], material.extents[number], aligner)
        for column, (start, end) in enumerate(spans, firsts[word]):
            labels[start:end] = column
        return labels

    groups = takes, material.unknown, material.quiet, material.negatives
    features = [
        as_streamed(group.features_at(piece), front_end).half()
        for group in groups
        for number in range(len(group.starts))
        for piece in group.places_of(number).split(_PIECE_FRAMES)
    ]
    lengths = np.concatenate([group.lengths for group in groups])
    if len(phrases) == 1 and not (material.unknown.count or material.negatives.count):
        # With no other speech at all, every voice would be the phrase. The takes reversed stand in.
        places = (takes.places_of(number).flip(0) for number in range(len(takes.starts)))
        features += [as_streamed(takes.features_at(each), front_end).half() for each in places]
        lengths = np.concatenate([lengths, takes.lengths])
    targets = np.full(lengths.sum(), firsts[-1], np.int16)
    rows = [row for _, row in map_files(labelled, range(len(takes.starts)))]
    targets[: takes.count] = np.concatenate([row for row in rows if isinstance(row, np.ndarray)])
    starts = lengths.cumsum() - lengths
    return replace(
        takes,
        features=torch.cat(features),
        targets=torch.from_numpy(targets),
        starts=starts,
        lengths=lengths,
    )


def _spans(
    take: Utterance, parts: list[str], extent: np.ndarray, aligner: Aligner
) -> list[tuple[int, int]]:
    """From the aligner. One word, or words that it cannot place, share the speech evenly."""
    if len(parts) > 1 and isinstance(take.source, Recording):
        try:
            samples = np.concatenate(list(take.source.blocks()))
            tier = aligner.align(samples, " ".join(parts), SAMPLE_RATE, None).tiers["words"]
        except EarwiseError:
            tier = []
        if len(placed := [word for word in tier if word.label in parts]) == len(parts):
            return [(round(w.start * FRAME_RATE), round(w.end * FRAME_RATE)) for w in placed]
    return list(pairwise(np.linspace(extent[0], extent[1], len(parts) + 1).astype(int).tolist()))


class DeepKwsTask(KeywordTask):
    def __init__(self, recipe: Recipe, material: Material, frames: Frames) -> None:
        parts = [len(_parts_of(word)) for word in material.words]
        spotting = Spotting("deep-kws", 1, sum(parts), [0.0] * len(parts), 1.0, parts)
        super().__init__(recipe, material, spotting)
        network = recipe.built(frames.width, sum(parts) + 1)
        assert isinstance(network, DeepKws) and recipe.batches.size
        self.network = network.to(frames.device)
        seed = recipe.training.seed
        self._batches = WindowBatches(frames, recipe.batches.size, network, None, seed)
        self.steps_per_epoch = self._batches.steps_per_epoch

    def batch(self, step: int, progress: float) -> Batch:
        return self._batches(step)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        smoothing = self.recipe.training.label_smoothing
        return functional.cross_entropy(logits, targets, label_smoothing=smoothing)
