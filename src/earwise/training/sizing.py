"""Filling in a recipe's "auto" settings to suit the data, the budget and the machine."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch

from earwise.corpora.clips import MOST_PEOPLE
from earwise.corpora.corpus import Corpus
from earwise.errors import EarwiseError
from earwise.networks.front_ends import LIBRIPHONE_COEFFICIENTS
from earwise.networks.mlp import MlpSettings
from earwise.training.frames import Frames
from earwise.training.hardware import best_seconds, fastest_precision
from earwise.training.learner import Learner
from earwise.training.loop import VALIDATIONS
from earwise.training.recipe import Recipe, changed, tables_of
from earwise.training.tasks import SpeechTask, Tasks
from earwise.training.team import ALONE, Team
from earwise.units import FRAME_RATE


class Size(NamedTuple):
    network: dict[str, object]
    batch: int
    least_frames_seen: float
    least_frames_of_data: float


# Each size overtakes the one before once a run can show it that many frames.
_SIZES = {
    "gated-conv": (
        Size({"width": 64, "blocks": 4}, 12, 0, 0),
        Size({"width": 96, "blocks": 6}, 24, 1.5e6, 2e4),
        Size({"width": 128, "blocks": 8}, 32, 8e6, 2e5),
        Size({"width": 160, "blocks": 10}, 40, 25e6, 6e5),
        Size({"width": 192, "blocks": 12}, 48, 50e6, 1e6),
        Size({"width": 256, "blocks": 14}, 64, 150e6, 2e6),
        Size({"width": 384, "blocks": 16}, 128, 600e6, 1e7),
    ),
    "mlp": (
        Size({"widths": [256] * 3}, 1024, 0, 0),
        Size({"widths": [384] * 4}, 2048, 6e6, 2e5),
        Size({"widths": [768] * 4}, 2048, 25e6, 1e6),
        Size({"widths": [1280] * 5}, 4096, 100e6, 3e6),
        Size({"widths": [1792] * 6}, 4096, 400e6, 2e7),
    ),
    "voice-conv": (
        Size({"width": 64, "blocks": 2}, 32, 0, 0),
        Size({"width": 96, "blocks": 2}, 192, 1.5e6, 5e4),
        Size({"width": 128, "blocks": 3}, 192, 8e6, 3e5),
        Size({"width": 192, "blocks": 5}, 192, 50e6, 2e6),
        Size({"width": 256, "blocks": 8}, 192, 200e6, 1e7),
        Size({"width": 384, "blocks": 10}, 256, 800e6, 3e7),
    ),
    "keyword-conv": (
        Size({"width": 64, "blocks": 5, "head_blocks": 0}, 32, 0, 0),
        Size({"width": 80, "blocks": 7, "head_blocks": 2}, 48, 2e6, 5e4),
        Size({"width": 128, "blocks": 8, "head_blocks": 3}, 64, 40e6, 5e5),
    ),
    "deep-kws": (Size({}, 512, 0, 0),),
    "conformer": (Size({}, 128, 0, 0),),
    "transformer": (Size({}, 32, 0, 0),),
    "bilstm": (Size({}, 16, 0, 0),),
}
_SIZES["causal-conv"] = _SIZES["gated-conv"]
# Timing stops after the gradients; the optimiser and validation add about this much.
_STEP_OVERHEAD = 1.25
_TIMING_SECONDS = 0.15
_MOST_BATCH_GROWTH, _LEAST_EPOCH_STEPS = 8, 4
_USUAL_COPIES = 2
_LONGEST_SLICE_FRAMES, _SLICE_SHARE = 150, 0.35
# By then augmentation is at its strongest, and the network still learns the data by heart.
_LONG_RUN_EPOCHS, _WEIGHT_NOISE = 50, 0.2
_VALIDATION_SHARES = {"phones": 0.02, "speakers": 0.06, "keywords": 0.03}
_LEAST_SCORED_FRAMES = 15_000
_MOST_SCORED_FRAMES = 600_000


def suited_to_contents(recipe: Recipe, corpus: Corpus, *, disturbed: bool = False) -> Recipe:
    """The changes that the kind of data calls for, before any feature is computed."""
    changes: dict[str, object] = {}
    if corpus.contents != "audio":
        if disturbed:
            raise EarwiseError(
                f"{corpus.root}: holds features, and noise and rooms can be added only to "
                "recordings. Leave out --noise and --rooms."
            )
        changes["copies"] = 0
    elif recipe.task == "keywords":
        changes["copies"] = 0
    elif disturbed and not recipe.augment.copies:
        changes["copies"] = _USUAL_COPIES
    if len(corpus.classes) * (1 + len(recipe.augment.speeds)) > MOST_PEOPLE:
        raise EarwiseError(f"augment.speeds would make over {MOST_PEOPLE:,} voices. Give fewer.")
    if corpus.contents == "libriphone features":
        changes["front_end.kind"] = "libriphone"
        if recipe.front_end.normalise and recipe.front_end.columns is None:
            changes["columns"] = LIBRIPHONE_COEFFICIENTS  # the other 26 follow from these
    if corpus.contents == "shuffled rows":
        if not isinstance(recipe.network, MlpSettings):
            raise EarwiseError(
                f"{corpus.root}: its rows are shuffled, so there are no utterances for the recipe "
                f"'{recipe.name}' to read. Use an MLP, such as --recipe timit-mlp."
            )
        changes |= {"context": 0, "least_frames": 1, "switch_cost": 0, "strength": 0}
    return changed(recipe, changes)


def suitable_minutes(recipe: Recipe, train: Frames) -> int:
    hours = train.count / FRAME_RATE / 3600
    return min(30, max(2 if recipe.task == "keywords" else 1, round(3 * math.sqrt(hours))))


def sized(recipe: Recipe, tasks: Tasks, seconds: float, team: Team = ALONE) -> Recipe:
    """`seconds` is the time left for training, and infinite where the budget has no minutes."""
    train = tasks.train
    precision = team.told(fastest_precision(train.device).encode()).decode()
    recipe = _filled(recipe, "training.precision", precision)
    usual_frames = min(_LONGEST_SLICE_FRAMES, math.ceil(_SLICE_SHARE * np.median(train.lengths)))
    recipe = _filled(recipe, "batches.slice_frames", usual_frames)
    if recipe.decoder.least_frames is None:
        recipe = changed(recipe, {"least_frames": _least_duration(train)})

    smallest, *others = _SIZES[tables_of(recipe)["network"]["kind"]]
    chosen, frames = _tried(recipe, smallest, tasks, seconds, team)
    for size in others:
        too_few = train.count < size.least_frames_of_data or frames < size.least_frames_seen
        if too_few or _with_size(recipe, size) == _with_size(recipe, smallest):
            break
        larger, seen = _tried(recipe, size, tasks, seconds, team)
        if seen < size.least_frames_seen:
            break
        chosen, frames = larger, seen

    epochs = frames / train.count
    chosen = _filled(chosen, "augment.strength", _strength(epochs))
    chosen = _filled(chosen, "augment.surroundings", _surroundings(epochs))
    chosen = _filled(chosen, "augment.blend", epochs >= _LONG_RUN_EPOCHS)
    chosen = _filled(chosen, "training.weight_noise", _WEIGHT_NOISE * (epochs >= _LONG_RUN_EPOCHS))
    scored = _VALIDATION_SHARES[recipe.task] * frames / VALIDATIONS
    scored = min(_MOST_SCORED_FRAMES, max(_LEAST_SCORED_FRAMES, scored))
    return _filled(chosen, "data.scored_frames", round(scored))


def _filled(recipe: Recipe, key: str, value: object) -> Recipe:
    table, name = key.split(".")
    return changed(recipe, {key: value}) if tables_of(recipe)[table][name] == "auto" else recipe


def _with_size(recipe: Recipe, size: Size) -> Recipe:
    for name, value in size.network.items():
        recipe = _filled(recipe, f"network.{name}", value)
    return _filled(recipe, "batches.size", size.batch)


def _tried(
    recipe: Recipe, size: Size, tasks: Tasks, seconds: float, team: Team
) -> tuple[Recipe, float]:
    """The recipe at this size, and the frames that its run would see."""
    candidate, growth = _with_size(recipe, size), 1
    task = _trial_task(candidate, tasks)
    steps = candidate.budget.total_steps(task.steps_per_epoch) or math.inf
    if math.isfinite(seconds):
        step_seconds = _step_seconds(task, candidate, team)
        if tasks.train.device.type != "cpu" and math.isinf(steps) and not recipe.batches.size:
            most = min(_MOST_BATCH_GROWTH, task.steps_per_epoch // _LEAST_EPOCH_STEPS)
            growth = _free_growth(candidate, tasks, team, step_seconds, most)
            candidate = changed(candidate, {"batches.size": growth * size.batch})
        steps = min(steps, seconds / step_seconds)
    return candidate, max(1, steps) * growth * tasks.train.count / task.steps_per_epoch


def _free_growth(recipe: Recipe, tasks: Tasks, team: Team, step_seconds: float, most: int) -> int:
    """While a GPU waits for its kernels to be launched, a larger batch takes no longer."""
    assert recipe.batches.size
    if most > 1:
        larger = changed(recipe, {"batches.size": most * recipe.batches.size})
        with suppress(*[torch.OutOfMemoryError] * (team.size == 1)):  # a team would be out of step
            share = step_seconds / _step_seconds(_trial_task(larger, tasks), larger, team)
            return max(1, min(most, int(most * share)))
    return 1


def _trial_task(recipe: Recipe, tasks: Tasks) -> SpeechTask:
    return tasks.of(changed(recipe, {"strength": 1, "surroundings": 1}))


def _step_seconds(task: SpeechTask, recipe: Recipe, team: Team) -> float:
    learner = Learner(task.network, changed(recipe, {"compile": False}), team)
    seconds = best_seconds(
        lambda: learner.gradients(task, 0, 0), learner.device, 4, _TIMING_SECONDS, team
    )
    return _STEP_OVERHEAD * seconds


def _strength(epochs: float) -> float:
    """Augmentation slows learning, so it pays only as far as the data is seen again."""
    return round(min(2.0, 0.55 * math.log(1 + epochs)), 2)


def _surroundings(epochs: float) -> float:
    return round(min(1.3, 0.2 * math.log(1 + epochs)), 2)


def _least_duration(train: Frames) -> int:
    """The length that all but the shortest few labels reach, up to three frames."""
    tracks = [utterance.track for utterance in train.sample(1_000_000).utterances]
    durations = np.concatenate([track.durations for track in tracks if track])
    return min(3, int(np.percentile(durations, 2)))
