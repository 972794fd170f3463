"""A whole training run, from folders to a model file."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from earwise.corpora.corpus import Corpus
from earwise.errors import EarwiseError
from earwise.files import PathLike, write_text
from earwise.networks.front_ends import FrontEnd
from earwise.networks.mlp import MlpSettings
from earwise.runtime import run_files
from earwise.runtime.built_in import BUILT_IN
from earwise.runtime.metadata import Metadata, task_named
from earwise.runtime.model_file import ModelFile
from earwise.training import plan, sizing
from earwise.training.catalogue import ROW_RECIPE
from earwise.training.checkpoint import RunState
from earwise.training.disturbed import copies_of
from earwise.training.frames import load_frames
from earwise.training.hardware import choose_device
from earwise.training.keywords.material import negative_clips
from earwise.training.loop import fit
from earwise.training.progress import OnProgress, Progress
from earwise.training.recipe import Recipe, changed, recipe_text
from earwise.training.results import TrainedRun, describe, write_results
from earwise.training.run_folder import check_free, claimed, to_resume
from earwise.training.saved_split import load_split, save_split, saved_alignments
from earwise.training.surroundings import Surroundings
from earwise.training.tasks import Tasks, tasks_on
from earwise.training.warm_start import warm_start
from earwise.workflows.answers import check_takes

log = logging.getLogger(__name__)

# Export, the report and leaving Python.
_FINISHING_SECONDS = 2.5
_CALIBRATING_SECONDS = 1.5


def train(
    task: str,
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    recipe: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    valid: PathLike | None = None,
    seed: int | None = None,
    init: PathLike | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "auto",
    tier: str | None = None,
    noise: PathLike | None = None,
    rooms: PathLike | None = None,
    negatives: PathLike | None = None,
    on_progress: OnProgress = lambda progress: None,
    started: float | None = None,
) -> TrainedRun:
    """Train a model into the folder `out`. The arguments are those of `earwise train`.

    `minutes` count from `started`, a `time.monotonic()`, or else from this call. After Ctrl-C the
    best model so far is written, and then KeyboardInterrupt is raised.
    """
    started, folder = started or time.monotonic(), Path(out)
    task = task_named(task)
    if negatives is not None and task != "keywords":
        raise EarwiseError(f"--negatives is for keywords. For {task}, give noises to --noise.")
    resuming = to_resume(folder) if resume else None
    check_free(folder, resume=resume, force=force)
    chosen_device = choose_device(device)
    changes = {**(settings or {}), **({} if seed is None else {"training.seed": seed})}
    budget = plan.one_budget(minutes=minutes, epochs=epochs, steps=steps)
    start_from = None if resuming or init in (None, "none") else ModelFile(init or "")

    def asked_for(name: PathLike | None) -> Recipe:
        if resuming:
            asked = plan.with_budget(plan.resumed_recipe(resuming, name, changes), budget)
        else:
            asked = changed(
                plan.with_budget(plan.new_recipe(task, name, start_from), budget), changes
            )
        if asked.task != task:
            raise EarwiseError(
                f"The recipe '{asked.name}' is for {asked.task}. Choose one for {task}."
            )
        return asked

    chosen = asked_for(recipe)  # before the data is read, so that a slip is answered at once

    folders = [data] if isinstance(data, str) or not isinstance(data, Sequence) else list(data)
    alignments = saved_alignments(resuming) if resuming else {}
    corpus = plan.read_data(task, folders, valid, tier, alignments)
    may_adapt = not (init or resuming or corpus.features)
    if may_adapt and plan.starts_built_in(plan.recipe_name(task, recipe), changes):
        start_from = ModelFile(BUILT_IN[task])
        chosen = asked_for(recipe)
    if start_from:
        check_takes(start_from, corpus)
    elif not resuming and getattr(chosen.network, "fixed", False):
        raise EarwiseError("A fixed encoder must start from a model. Leave out --init none.")
    for note in corpus.notes:
        log.warning("%s", note)
    if corpus.contents == "shuffled rows" and not recipe:
        chosen = asked_for(None if resuming or start_from else ROW_RECIPE)
    chosen = sizing.suited_to_contents(chosen, corpus, disturbed=bool(noise or rooms))
    surroundings = Surroundings(noise, rooms, negatives)
    if resuming:
        split = load_split(resuming, corpus, surroundings)
    else:
        split = plan.choose_split(corpus, chosen, start_from)
    speeds = chosen.augment.speeds if task == "speakers" else None
    copies = copies_of(split.train, chosen.augment.copies, surroundings, speeds)
    loaded = load_frames(
        corpus,
        replace(split, train=split.train + negative_clips(corpus, surroundings)),
        copies,
        FrontEnd(chosen.cached_front_end, corpus.contents),
        chosen_device,
        lambda done: on_progress(Progress("Reading", done)),
    )
    tasks = tasks_on(chosen, corpus, *loaded, surroundings)
    chosen = _sized(chosen, tasks, time.monotonic() - started)
    job, front_end = tasks.of(chosen), FrontEnd(chosen.front_end, corpus.contents)
    metadata = describe(chosen, corpus, job, front_end, tasks.train, split)
    if start_from:
        warm_start(job, start_from, metadata.labels)
    _announce(chosen, corpus, metadata, split.method, str(chosen_device))

    with claimed(folder, resume=resume, force=force) as place:
        if not resuming:
            save_split(place, split, surroundings, alignments)
        write_text(place / run_files.RECIPE, recipe_text(chosen))
        outcome = fit(
            job.network,
            job,
            chosen,
            place,
            resume=bool(resuming),
            started=started,
            reserved_seconds=_FINISHING_SECONDS + _CALIBRATING_SECONDS * (task == "keywords"),
            on_step=lambda state: on_progress(_progress(state)),
        )
        scores = write_results(place, folder.resolve().name, metadata, job, front_end, outcome)
    run = TrainedRun(folder, outcome.state.step, scores)
    if outcome.interrupted:
        log.warning("Stopped. %s is the best model so far; --resume carries on.", run.model)
        raise KeyboardInterrupt
    return run


def _sized(recipe: Recipe, tasks: Tasks, used_seconds: float) -> Recipe:
    budget = recipe.budget
    if not (budget.minutes or budget.epochs or budget.steps):
        minutes = sizing.suitable_minutes(recipe, tasks.train) + round(used_seconds / 60)
        log.info("No budget was given: taking --minutes %d for this much data.", minutes)
        recipe = changed(recipe, {"minutes": minutes})
    seconds = 60 * (recipe.budget.minutes or math.inf) - used_seconds - _FINISHING_SECONDS
    if seconds < 1:
        log.warning("Starting up used the minutes, so the model will be weak. Give it more.")
    return sizing.sized(recipe, tasks, seconds)


def _announce(recipe: Recipe, corpus: Corpus, metadata: Metadata, split: str, device: str) -> None:
    data = metadata.trained_on
    log.info(
        f"{corpus.root} ({corpus.layout}): {len(corpus.classes)} classes; {data.utterances} "
        f"utterances ({data.hours:.2f} h) to train on, {len(data.held_out)} held out ({split})."
    )
    log.info(
        f"Recipe '{recipe.name}': {metadata.parameters:,} parameters, "
        f"{recipe.training.precision} on {device}."
    )
    limit = corpus.course and corpus.course.most_mlp_parameters
    if limit and not (isinstance(recipe.network, MlpSettings) and metadata.parameters <= limit):
        log.warning(
            f"The course allows only an MLP of at most {limit:,} parameters, and this model is "
            "not one. For your submission, use --recipe cmu-mlp-tuned."
        )


def _progress(state: RunState) -> Progress:
    scored = (row.valid_accuracy for row in reversed(state.history) if row.valid_accuracy)
    loss = state.history[-1].loss if state.history else None
    return Progress("Training", state.progress, loss, next(scored, None))
