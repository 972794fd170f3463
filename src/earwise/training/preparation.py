"""From a request to a task that is ready to train: its recipe, data, size and first weights."""

import hashlib
import logging
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from earwise.corpora.corpus import Corpus
from earwise.corpora.split import Split
from earwise.errors import EarwiseError
from earwise.networks.front_ends import FrontEnd
from earwise.networks.mlp import MlpSettings
from earwise.runtime.built_in import BUILT_IN
from earwise.runtime.metadata import Metadata
from earwise.runtime.model_file import ModelFile
from earwise.training import plan, sizing
from earwise.training.catalogue import ROW_RECIPE
from earwise.training.disturbed import copies_of
from earwise.training.frames import Frames
from earwise.training.keywords.material import negative_clips
from earwise.training.loading import load_frames
from earwise.training.progress import OnProgress, Progress
from earwise.training.recipe import Recipe, changed, recipe_text
from earwise.training.results import describe
from earwise.training.saved_split import load_split, saved_alignments
from earwise.training.surroundings import Surroundings
from earwise.training.tasks import SpeechTask, Tasks, tasks_on
from earwise.training.team import Team
from earwise.training.warm_start import warm_start
from earwise.workflows.aligned_labels import Alignments
from earwise.workflows.answers import check_takes

log = logging.getLogger(__name__)

FINISHING_SECONDS = 2.5
"""Export, the report and leaving Python."""


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    task: SpeechTask
    front_end: FrontEnd
    metadata: Metadata
    split: Split
    surroundings: Surroundings
    alignments: Alignments


def prepared(
    request: plan.Request,
    resuming: Path | None,
    device: torch.device,
    team: Team,
    started: float,
    on_progress: OnProgress,
) -> Prepared:
    alignments = saved_alignments(resuming) if resuming else {}
    recipe, corpus, start_from = _recipe_and_data(request, resuming, alignments)
    surroundings = Surroundings(request.noise, request.rooms, request.negatives)
    if resuming:
        split = load_split(resuming, corpus, surroundings)
    else:
        split = plan.choose_split(corpus, recipe, start_from)
    speeds = recipe.augment.speeds if recipe.task == "speakers" else None
    train, valid = load_frames(
        corpus,
        replace(split, train=split.train + negative_clips(corpus, surroundings)),
        copies_of(split.train, recipe.augment.copies, surroundings, speeds),
        FrontEnd(recipe.cached_front_end, corpus.contents),
        device,
        lambda done: on_progress(Progress("Reading", done)),
    )
    _check_alike(team, recipe, corpus, train)
    tasks = tasks_on(recipe, corpus, train, valid, surroundings)
    recipe = _sized(recipe, tasks, team, team.highest(time.monotonic() - started))
    task, front_end = tasks.of(recipe), FrontEnd(recipe.front_end, corpus.contents)
    metadata = describe(recipe, corpus, task, front_end, tasks.train, split)
    if start_from:
        warm_start(task, start_from, metadata.labels)
    place = f"{device}, in {team.size} processes" if team.size > 1 else str(device)
    _announce(recipe, corpus, metadata, split.method, place)
    return Prepared(recipe, task, front_end, metadata, split, surroundings, alignments)


def _recipe_and_data(
    request: plan.Request, resuming: Path | None, alignments: Alignments
) -> tuple[Recipe, Corpus, ModelFile | None]:
    """With the model to start from."""
    name, init = request.recipe, request.init
    start_from = None if resuming or init in (None, "none") else ModelFile(init or "")
    # Before the data is read, so that a slip is answered at once.
    recipe = plan.asked_for(request, name, start_from, resuming)
    corpus = plan.read_data(request, alignments)
    if not (init or resuming or corpus.features) and plan.starts_built_in(request):
        start_from = ModelFile(BUILT_IN[request.task])
        recipe = plan.asked_for(request, name, start_from, None)
    if start_from:
        check_takes(start_from, corpus)
    elif not resuming and getattr(recipe.network, "fixed", False):
        raise EarwiseError("A fixed encoder must start from a model. Leave out --init none.")
    for note in corpus.notes:
        log.warning("%s", note)
    if corpus.contents == "shuffled rows" and not (name or resuming or start_from):
        recipe = plan.asked_for(request, ROW_RECIPE, None, None)
    disturbed = bool(request.noise or request.rooms)
    return sizing.suited_to_contents(recipe, corpus, disturbed=disturbed), corpus, start_from


def _check_alike(team: Team, recipe: Recipe, corpus: Corpus, train: Frames) -> None:
    if team.size == 1:
        return
    digest = hashlib.sha256(ascii((recipe_text(recipe), corpus.classes)).encode())
    digest.update(train.lengths.tobytes() + train.first_targets.tobytes())
    if team.highest(team.told(digest.digest()) != digest.digest()):
        raise EarwiseError(
            f"{corpus.root}: another process of this run has other data or settings. Give every "
            "machine the same files and the same command."
        )


def _sized(recipe: Recipe, tasks: Tasks, team: Team, used_seconds: float) -> Recipe:
    budget = recipe.budget
    if not (budget.minutes or budget.epochs or budget.steps):
        minutes = sizing.suitable_minutes(recipe, tasks.train) + round(used_seconds / 60)
        log.info("No budget was given: taking --minutes %d for this much data.", minutes)
        recipe = changed(recipe, {"minutes": minutes})
    seconds = 60 * (recipe.budget.minutes or math.inf) - used_seconds - FINISHING_SECONDS
    if seconds < 1:
        log.warning("Starting up used the minutes, so the model will be weak. Give it more.")
    return sizing.sized(recipe, tasks, seconds, team)


def _announce(recipe: Recipe, corpus: Corpus, metadata: Metadata, split: str, place: str) -> None:
    data = metadata.trained_on
    log.info(
        f"{corpus.root} ({corpus.layout}): {len(corpus.classes)} classes; {data.utterances} "
        f"utterances ({data.hours:.2f} h) to train on, {len(data.held_out)} held out ({split})."
    )
    log.info(
        f"Recipe '{recipe.name}': {metadata.parameters:,} parameters, "
        f"{recipe.training.precision} on {place}."
    )
    limit = corpus.course and corpus.course.most_mlp_parameters
    if limit and not (isinstance(recipe.network, MlpSettings) and metadata.parameters <= limit):
        log.warning(
            f"The course allows only an MLP of at most {limit:,} parameters, and this model is "
            "not one. For your submission, use --recipe cmu-mlp-tuned."
        )
