"""The phones task: a class for every frame."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.corpora.corpus import Corpus
from earwise.corpora.track import UNLABELLED
from earwise.networks.bilstm import BiLstm
from earwise.networks.causal_conv import CausalConv
from earwise.networks.conv_stack import ConvStack
from earwise.networks.gated_conv import GatedConv
from earwise.networks.mlp import Mlp
from earwise.training.augment import Augmenter
from earwise.training.batches import Batches, SliceBatches, UtteranceBatches, WindowBatches
from earwise.training.frames import Frames
from earwise.training.recipe import Recipe
from earwise.training.task import Batch, Score

PhoneNetwork = GatedConv | CausalConv | Mlp | BiLstm
_BLENDING_FRAMES = 50_000
_LONGEST_SCORED_FRAMES = 4_000


class PhoneTask:
    """Builds the recipe's network, and feeds and scores it."""

    def __init__(self, recipe: Recipe, corpus: Corpus, train: Frames, valid: Frames) -> None:
        self._recipe, self._train, self._classes = recipe, train, len(corpus.classes)
        self.train_sample, self.valid_sample = train.scored_beside(valid, recipe.data.scored_frames)
        network = recipe.built(train.width, self._classes)
        assert isinstance(network, PhoneNetwork)
        mean, deviation = train.statistics()
        self.network: PhoneNetwork = network.to(train.device)
        if isinstance(self.network, ConvStack):
            self.network.mean.copy_(mean)
            self.network.deviation.copy_(deviation)
        self._augmenter = Augmenter(
            recipe.augment, recipe.front_end, corpus.contents, mean, deviation
        )
        self._batches = self._batches_for(train, self._augmenter)
        self.steps_per_epoch = self._batches.steps_per_epoch

    def _batches_for(self, train: Frames, augmenter: Augmenter) -> Batches:
        settings, seed = self._recipe.batches, self._recipe.training.seed
        assert settings.size and settings.slice_frames
        if isinstance(self.network, ConvStack):
            return SliceBatches(train, settings.size, settings.slice_frames, augmenter, seed)
        wanted = augmenter if self._recipe.augment.strength else None
        if isinstance(self.network, Mlp):
            return WindowBatches(train, settings.size, self.network, wanted, seed)
        return UtteranceBatches(train, settings.size, wanted, seed)

    @torch.no_grad()
    def start_head(self, earlier: dict[str, Tensor], earlier_classes: int) -> None:
        """Each class starts as a blend of the earlier model's classes that are heard in it."""
        head = {name: earlier[f"head.{name}"].to(self._train.device) for name in ("weight", "bias")}
        network = self._recipe.built(self._train.width, earlier_classes)
        assert isinstance(network, PhoneNetwork)
        network.to(self._train.device).eval().load_state_dict(
            self.network.state_dict() | {f"head.{name}": value for name, value in head.items()}
        )
        sample = self._train.sample(_BLENDING_FRAMES)
        heard = torch.zeros(1 + self._classes, earlier_classes, device=sample.device)
        for number in range(len(sample.starts)):
            rows = sample.targets_at(sample.places_of(number)) - UNLABELLED
            heard.index_add_(0, rows, utterance_logits(network, sample, number).softmax(dim=1))
        blends = functional.normalize(heard[1:].square(), p=1)
        for name, weight in self.network.head.named_parameters():
            blended = blends @ head[name].view(-1, earlier_classes, weight[0].numel())
            weight.copy_(blended.view_as(weight))

    def batch(self, step: int, progress: float) -> Batch:
        self._augmenter.follow(progress)
        return self._batches(step)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        summed = _summed_loss(logits, targets, self._recipe.training.label_smoothing)
        return summed / (targets != UNLABELLED).sum().clamp(min=1)

    def score(self, network: nn.Module) -> tuple[Score, Score | None]:
        assert isinstance(network, PhoneNetwork)
        valid = _score(network, self.valid_sample) if self.valid_sample.count else None
        return _score(network, self.train_sample), valid


def _summed_loss(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    return functional.cross_entropy(
        logits.flatten(0, -2),
        targets.flatten(),
        ignore_index=UNLABELLED,
        reduction="sum",
        label_smoothing=smoothing,
    )


def utterance_logits(network: PhoneNetwork, frames: Frames, number: int) -> Tensor:
    pieces = frames.places_of(number).split(_LONGEST_SCORED_FRAMES)
    return torch.cat([network.utterance_logits(frames.features_at(piece)) for piece in pieces])


def _score(network: PhoneNetwork, frames: Frames) -> Score:
    totals = torch.zeros(3, device=frames.device)
    for number in range(len(frames.starts)):
        logits = utterance_logits(network, frames, number)
        targets = frames.targets_at(frames.places_of(number))
        right, labelled = (logits.argmax(dim=1) == targets).sum(), (targets != UNLABELLED).sum()
        totals += torch.stack([_summed_loss(logits, targets), right, labelled])
    loss, accuracy = (totals[:2] / totals[2].clamp(min=1)).tolist()
    return Score(loss, accuracy)
