"""The default keywords task: a word is a chain of states, which must fit it and nothing else."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earwise.networks.keyword_conv import KeywordConv, KeywordConvSettings
from earwise.runtime.chains import Chains, Lattice, learnt_chains
from earwise.runtime.metadata import Spotting
from earwise.training.augment import Augmenter
from earwise.training.hardware import autocast, sent
from earwise.training.keywords import scenes
from earwise.training.keywords.acoustics import Acoustics, as_streamed
from earwise.training.keywords.background import Background, suits
from earwise.training.keywords.material import Material
from earwise.training.keywords.task import KeywordTask
from earwise.training.recipe import Recipe
from earwise.training.task import Batch
from earwise.units import Floats

_STEPS_A_STATE, _LEAST_STATES = 2.5, 3
_BAR, _SLOPE = -2.5, 3.0
_FRAME_LOSS_WEIGHT, _NO_WORD_WEIGHT = 0.4, 1.5
# Each step searches stretches of the background for the places that most resemble a word.
_SEARCHED_STRETCHES, _SEARCHED_STEPS, _MOST_SEARCHED_STATES = 8, 800, 20
_HARD_CASES, _SPLICES, _KEPT_OF_A_SPLICE = 16, 12, (0.35, 0.65)
_BLOCK_STEPS = 4_000


class ChainTask(KeywordTask):
    network: KeywordConv

    def __init__(self, recipe: Recipe, material: Material, acoustics: Acoustics) -> None:
        settings, size, frames = recipe.network, recipe.batches.size, recipe.batches.slice_frames
        assert isinstance(settings, KeywordConvSettings) and size and frames
        states = [
            min(100, max(_LEAST_STATES, round(usual / settings.stride / _STEPS_A_STATE)))
            for usual in material.word_frames
        ]
        bars = [_BAR] * len(states)
        spotting = Spotting("chains", settings.stride, sum(states) + 1, bars, _SLOPE, states)
        super().__init__(recipe, material, spotting)
        network = recipe.built(material.takes.width, sum(states) + 2)
        assert isinstance(network, KeywordConv)
        self._device = material.takes.device
        self.network, self._chains = network.to(self._device), Chains(learnt_chains(states))
        self._states = torch.tensor(states, device=self._device)
        sample = material.takes.sample(10_000)
        streamed = (as_streamed(each, recipe.front_end) for _, each, _ in sample.by_length())
        features = torch.cat([each.flatten(0, 1) for each in streamed])
        network.mean.copy_(features.mean(dim=0))
        network.deviation.copy_(features.std(dim=0, correction=0).clamp(min=1))
        self._augmenter = Augmenter(
            recipe.augment, recipe.front_end, "audio", network.mean, network.deviation
        )
        late_frames = (network.late_steps + 1) * network.stride
        self._batches = scenes.SceneBatches(
            material, acoustics, self._augmenter, size, frames, late_frames, recipe.training.seed
        )
        self.steps_per_epoch = self._batches.steps_per_epoch

    @cached_property
    def _background(self) -> Background | None:
        """Asked for once the weights are in place."""
        return self.material.background if self.network.fixed and suits(self.network) else None

    def batch(self, step: int, progress: float) -> Batch:
        self._augmenter.follow(progress)
        self._batches.harshness = self.recipe.augment.surroundings or 0
        self._batches.has_other_speech = bool(self._background)
        (features,), targets = self._batches(step)
        stride, late = self.network.stride, self.network.late_steps
        steps = features.shape[1] // stride
        along = targets[:, 1 + stride // 2 :: stride][:, : steps - late]
        targets = torch.cat([targets[:, :1], along], dim=1)
        if not self.network.fixed:
            return Batch((features,), targets)
        with autocast(self._device, self.recipe.training.precision):
            encoded = self.network.encoded(features).float()
        if not self._background:
            return Batch((encoded,), targets)
        encoded = self._background.rounded(encoded)
        heard = self._hard_cases(self._background, steps)
        splices = _splices(encoded, heard, functional.pad(along, (late, 0), value=scenes.SILENT))
        others = targets.new_full((len(splices) + len(heard), targets.shape[1]), scenes.NOT_A_WORD)
        others[: len(splices)], others[:, 0] = scenes.UNTOLD, scenes.NO_WORD
        return Batch((torch.cat([encoded, splices, heard]),), torch.cat([targets, others]))

    @torch.no_grad()
    def _hard_cases(self, background: Background, steps: int) -> Tensor:
        share = min(1, _MOST_SEARCHED_STATES / sum(self.spotting.states))
        length = steps * max(3, round(share * _SEARCHED_STEPS / steps))
        starts = torch.randint(len(background.train) - length, (_SEARCHED_STRETCHES, 1))
        encoded = sent(background.train[starts + torch.arange(length)], self._device).float()
        with autocast(self._device, self.recipe.training.precision):
            scores = self.network.head(encoded).float().log_softmax(dim=2)
        fits = torch.from_numpy(Lattice(self._chains, scores.cpu().numpy()).scores.max(axis=0))
        peaks, places = fits[:, steps:].reshape(-1, steps).max(dim=1)
        best = peaks.topk(_HARD_CASES).indices[:, None]
        stretches, pieces = best // (length // steps - 1), best % (length // steps - 1)
        times = pieces * steps + places[best] + 1 + torch.arange(steps)
        return encoded[sent(stretches, self._device), sent(times, self._device)]

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        scores, words = logits.log_softmax(dim=2), targets[:, 0].long()
        leads = functional.pad(_SLOPE * (self._fits(scores) - _BAR), (0, 1))
        losses = functional.cross_entropy(leads, words % leads.shape[1], reduction="none")
        weights = torch.where(words == scenes.NO_WORD, _NO_WORD_WEIGHT, 1.0)
        whole = (losses * weights).sum() / weights.sum()
        # Where every word is far below the bar, a clip must still get the likeliest.
        among = functional.cross_entropy(leads[:, :-1], words, ignore_index=scenes.NO_WORD)
        return whole + among + _FRAME_LOSS_WEIGHT * self._frame_loss(scores, words, targets[:, 1:])

    def _fits(self, scores: Tensor) -> Tensor:
        """(scenes, words): along each word's best path, which is found without gradients."""
        lattice = Lattice(self._chains, scores.detach().cpu().numpy())
        ends = lattice.scores.argmax(axis=2) + 1
        bounds = sent(torch.from_numpy(lattice.bounds(ends)), scores.device)
        totals = functional.pad(scores.cumsum(dim=1), (0, 0, 1, 0))
        columns = sent(torch.from_numpy(self._chains.columns), scores.device)[..., None]
        scene = torch.arange(len(scores), device=scores.device)
        sums = totals[scene, bounds[1:], columns] - totals[scene, bounds[:-1], columns]
        return ((sums / bounds.diff(dim=0).clamp(min=1)).sum(dim=0) / self._states[:, None]).T

    def _frame_loss(self, scores: Tensor, words: Tensor, along: Tensor) -> Tensor:
        """States share a word's frames evenly. That starts the chains and holds their times."""
        count = self._states[words, None]
        firsts = self._states.cumsum(0)[words, None] - count
        other, silent = scores.shape[2] - 2, scores.shape[2] - 1
        columns = (firsts + along * count).long().where(along >= 0, silent)
        columns = columns.masked_fill(along == scenes.OTHER_SPEECH, other)
        told = scores.gather(2, columns[..., None])[..., 0]
        told = told.where(along != scenes.NOT_A_WORD, scores[..., other:].logsumexp(dim=2))
        inside, outside = along >= 0, (along < 0) & (along != scenes.UNTOLD)
        weights = inside / inside.sum().clamp(min=1) + outside / outside.sum().clamp(min=1)
        return -(told * weights).sum()

    def background_scores(self) -> Iterator[Floats] | None:
        if not self._background:
            return None
        blocks = (sent(b, self._device) for b in self._background.held_out.split(_BLOCK_STEPS))
        scores = (self.network.head(block.float()[None])[0].log_softmax(dim=1) for block in blocks)
        return (np.repeat(each.cpu().numpy(), self.network.stride, axis=0) for each in scores)


def _splices(encoded: Tensor, heard: Tensor, along: Tensor) -> Tensor:
    """The first scenes, with the beginning or the end of their word turned into other speech."""
    count = min(_SPLICES, len(along) // 2)
    share = sent(torch.empty(count, 1).uniform_(*_KEPT_OF_A_SPLICE), along.device)
    reached = along[:count].cummax(dim=1).values
    kept = reached < share
    kept[::2] = (reached >= 1 - share)[::2]
    return encoded[:count].where(kept[..., None], heard[:count])
