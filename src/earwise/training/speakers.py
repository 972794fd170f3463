"""The speakers task: a person for every clip."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.corpora.corpus import Corpus
from earwise.networks.voice import CosineHead, MarginSettings, VoiceNetwork
from earwise.training.augment import Augmenter
from earwise.training.clip_batches import CropBatches, JoinedBatches
from earwise.training.frames import Frames
from earwise.training.hardware import sent
from earwise.training.recipe import Recipe
from earwise.training.task import Batch, Score

_STARTING_CLIPS, _STARTING_FRAMES = 4, 300
_MARGIN_RISE_SHARE = 0.3


class SpeakerTask:
    """Builds the recipe's network, and feeds and scores it."""

    def __init__(self, recipe: Recipe, corpus: Corpus, train: Frames, valid: Frames) -> None:
        self._recipe, self._train, self._people = recipe, train, len(corpus.classes)
        self.train_sample, self.valid_sample = train.scored_beside(valid, recipe.data.scored_frames)
        network = recipe.built(train.width, self._people * (1 + len(recipe.augment.speeds)))
        assert isinstance(network, VoiceNetwork)
        self.network = network.to(train.device)
        mean, deviation = train.statistics()
        self.network.mean.copy_(mean)
        self.network.deviation.copy_(deviation)
        self._augmenter = Augmenter(
            recipe.augment, recipe.front_end, corpus.contents, mean, deviation
        )
        batches = recipe.batches
        assert batches.size and batches.slice_frames
        self._batches = (JoinedBatches if batches.joined else CropBatches)(
            train, batches.size, batches.slice_frames, self._augmenter, recipe.training.seed
        )
        self.steps_per_epoch, self._margin = self._batches.steps_per_epoch, 0.0

    @torch.no_grad()
    def start_head(self, earlier: dict[str, Tensor], earlier_classes: int) -> None:
        """Each person starts where the earlier model hears their voice."""
        if not isinstance(head := self.network.head, CosineHead):
            return
        clips = self._train.few_a_class(_STARTING_CLIPS, _STARTING_FRAMES)
        sums = torch.zeros_like(head.weight)
        for numbers, embeddings in _embeddings(self.network.eval(), clips):
            classes = sent(torch.from_numpy(clips.first_targets[numbers]), sums.device)
            sums.index_add_(0, classes, functional.normalize(embeddings))
        head.weight.copy_(functional.normalize(sums + 1e-3 * head.weight))

    def drop_made_up_people(self) -> None:
        """Those that `augment.speeds` added."""
        if isinstance(head := self.network.head, CosineHead):
            head.weight = nn.Parameter(head.weight[: self._people].detach().clone())

    def batch(self, step: int, progress: float) -> Batch:
        self._augmenter.follow(progress)
        if isinstance(settings := self._recipe.network, MarginSettings):
            self._margin = settings.scale * settings.margin * min(1, progress / _MARGIN_RISE_SHARE)
        return self._batches(step)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        handicap = torch.full_like(logits[:, :1], -self._margin)
        return functional.cross_entropy(
            logits.scatter_add(1, targets[:, None], handicap),
            targets,
            label_smoothing=self._recipe.training.label_smoothing,
        )

    def score(self, network: nn.Module) -> tuple[Score, Score | None]:
        assert isinstance(network, VoiceNetwork)
        valid = self._score(network, self.valid_sample) if self.valid_sample.count else None
        return self._score(network, self.train_sample), valid

    def clip_scores(self, network: VoiceNetwork, clips: Frames) -> Tensor:
        """Log probabilities of the people, for each whole clip."""
        scores = torch.empty(len(clips.starts), self._people)
        for numbers, embeddings in _embeddings(network, clips):
            scores[numbers] = network.head(embeddings)[:, : self._people].log_softmax(dim=1).cpu()
        return scores

    def _score(self, network: VoiceNetwork, clips: Frames) -> Score:
        scores, people = self.clip_scores(network, clips), torch.from_numpy(clips.first_targets)
        accuracy = (scores.argmax(dim=1) == people).float().mean()
        return Score(float(functional.nll_loss(scores, people)), float(accuracy))


def _embeddings(network: VoiceNetwork, clips: Frames) -> Iterator[tuple[np.ndarray, Tensor]]:
    """Some clips' numbers and embeddings."""
    for numbers, features, lengths in clips.by_length():
        yield numbers, network.embed(features, sent(lengths, clips.device))
