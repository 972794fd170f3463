"""A whole training run, from folders to a model file."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from earwise.evaluation.findings import findings_in
from earwise.files import PathLike, write_text
from earwise.runtime import run_files
from earwise.runtime.metadata import task_named
from earwise.training import plan
from earwise.training.checkpoint import RunState
from earwise.training.hardware import choose_device
from earwise.training.loop import fit
from earwise.training.preparation import FINISHING_SECONDS, prepared
from earwise.training.progress import OnProgress, Progress
from earwise.training.recipe import recipe_text
from earwise.training.results import TrainedRun, write_results
from earwise.training.run_folder import claimed, folder_for, to_resume
from earwise.training.saved_split import save_split
from earwise.training.team import teamwork

log = logging.getLogger(__name__)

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
    started, out, chosen_device = started or time.monotonic(), Path(out), choose_device(device)
    request = plan.Request(
        task=task_named(task),
        data=[data] if isinstance(data, str) or not isinstance(data, Sequence) else list(data),
        recipe=recipe,
        settings={**(settings or {}), **({} if seed is None else {"training.seed": seed})},
        budget=plan.one_budget(minutes=minutes, epochs=epochs, steps=steps),
        valid=valid,
        init=init,
        tier=tier,
        noise=noise,
        rooms=rooms,
        negatives=negatives,
    )
    with teamwork(chosen_device) as team, folder_for(team, out, resume, force) as folder:
        show = on_progress if team.leads else lambda progress: None
        resuming = to_resume(folder) if resume else None
        job = prepared(request, resuming, chosen_device, team, started, show)
        with claimed(folder, resume=resume, force=force) as place:
            if not resuming:
                save_split(place, job.split, job.surroundings, job.alignments)
            write_text(place / run_files.RECIPE, recipe_text(job.recipe))
            outcome = fit(
                job.task.network,
                job.task,
                job.recipe,
                place,
                resume=bool(resuming),
                started=started,
                reserved_seconds=FINISHING_SECONDS + _CALIBRATING_SECONDS * (task == "keywords"),
                on_step=lambda state: show(_progress(state)),
                team=team,
            )
            findings, name = b"", out.resolve().name
            if team.leads:
                write_results(place, name, job.metadata, job.task, job.front_end, outcome)
                findings = (place / run_files.FINDINGS).read_bytes()
        scores = findings_in(team.told(findings)).scores
        run = TrainedRun(out, outcome.state.step, scores, team.leads)
        if outcome.interrupted:
            log.warning("Stopped. %s is the best model so far; --resume carries on.", run.model)
            raise KeyboardInterrupt
    return run


def _progress(state: RunState) -> Progress:
    scored = (row.valid_accuracy for row in reversed(state.history) if row.valid_accuracy)
    loss = state.history[-1].loss if state.history else None
    return Progress("Training", state.progress, loss, next(scored, None))
