"""What the keyword tasks share: scoring whole clips as the model file will."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.networks.deep_kws import DeepKws
from earwise.networks.keyword_conv import KeywordConv
from earwise.runtime.matchers import matcher_for
from earwise.runtime.metadata import Spotting
from earwise.runtime.spoken_word import Heard, heard_in
from earwise.runtime.spotter import leads_of
from earwise.training.frames import Frames
from earwise.training.keywords.acoustics import as_streamed
from earwise.training.keywords.material import Material
from earwise.training.recipe import Recipe
from earwise.training.task import Batch, Score
from earwise.units import Floats

KeywordNetwork = KeywordConv | DeepKws
_LONGEST_CLIP_FRAMES, _MOST_BATCH_FRAMES = 3_000, 8_000


class KeywordTask(ABC):
    network: KeywordNetwork
    steps_per_epoch: int

    def __init__(self, recipe: Recipe, material: Material, spotting: Spotting) -> None:
        self.recipe, self.material, self.spotting = recipe, material, spotting
        self.matcher = matcher_for(spotting)
        self.train_sample, self.valid_sample = material.train.scored_beside(
            material.valid, recipe.data.scored_frames
        )

    @abstractmethod
    def batch(self, step: int, progress: float) -> Batch: ...

    @abstractmethod
    def loss(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    def start_head(self, earlier: dict[str, Tensor], earlier_classes: int) -> None:  # noqa: B027
        """New words have nothing to start from."""

    def background_scores(self) -> Iterator[Floats] | None:
        """Frame scores for the held-out part of the built-in background, where it suits."""
        return None

    def score(self, network: nn.Module) -> tuple[Score, Score | None]:
        assert isinstance(network, KeywordNetwork)
        valid = self._score(network, self.valid_sample) if self.valid_sample.count else None
        return self._score(network, self.train_sample), valid

    def frame_scores(self, network: KeywordNetwork, clips: Frames) -> Iterator[tuple[int, Floats]]:
        """With each clip's number, in no order."""
        for numbers, features, lengths in clips.by_length(_LONGEST_CLIP_FRAMES, _MOST_BATCH_FRAMES):
            padded = functional.pad(features, (0, 0, 0, network.delay), "replicate")
            streamed = as_streamed(padded, self.recipe.front_end)
            scores = network.frame_logits(streamed).log_softmax(dim=2).cpu().numpy()
            for number, rows, length in zip(numbers, scores, lengths.tolist(), strict=True):
                yield int(number), rows[:length]

    def heard(self, network: KeywordNetwork, clips: Frames) -> list[Heard]:
        scores = dict(self.frame_scores(network, clips))
        return [heard_in([scores[n]], self.matcher, self.spotting) for n in range(len(scores))]

    def _score(self, network: KeywordNetwork, clips: Frames) -> Score:
        heard, material = self.heard(network, clips), self.material
        answers = [each.answer(material.labels, self.spotting)[0] for each in heard]
        truths = [material.classes[number] for number in clips.first_targets]
        leads = leads_of(np.stack([each.fits for each in heard], axis=1), self.spotting)
        logits = functional.pad(torch.from_numpy(leads.T).clamp(min=-30), (0, 1))
        words = torch.from_numpy(clips.first_targets).clamp(max=len(material.words))
        accuracy = np.mean(np.array(answers) == np.array(truths))
        return Score(float(functional.cross_entropy(logits, words)), float(accuracy))
