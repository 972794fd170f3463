"""The one training loop."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import torch
from torch import Tensor, nn

from earwise.errors import EarwiseError
from earwise.evaluation.history import Measurement, write_history
from earwise.runtime import run_files
from earwise.training.checkpoint import RunState, load_checkpoint, save_checkpoint
from earwise.training.learner import Learner
from earwise.training.schedule import rate_share
from earwise.training.settings import LoopSettings
from earwise.training.task import Score, Task
from earwise.training.team import ALONE, Team

VALIDATIONS = 10
_ROWS = 100
_NEAR_TIE = 0.005
# Time is kept for the last validation, and for the caller's own look at the best weights.
_LAST_VALIDATIONS = 2.5
_CHECKPOINT_SECONDS = 20.0
# Where loading has used up the minutes, this much training still gives a model.
_LEAST_SECONDS = 1.0


@dataclass(frozen=True)
class Outcome:
    state: RunState
    interrupted: bool


def fit(
    network: nn.Module,
    task: Task,
    settings: LoopSettings,
    folder: Path,
    *,
    resume: bool = False,
    started: float | None = None,
    reserved_seconds: float = 0.0,
    on_step: Callable[[RunState], None] = lambda state: None,
    team: Team = ALONE,
) -> Outcome:
    """Train `network` and leave it holding its best weights, also after Ctrl-C.

    The budget's minutes count from `started`, a `time.monotonic()`, and `reserved_seconds` of them
    are left for the caller. `folder` gets the checkpoint and the metrics. In a `team`, only
    the leader writes those, and only its network is left with the best weights.
    """
    loop = _Loop(Learner(network, settings, team), task, settings, folder)
    if resume:
        loop.state, tensors = load_checkpoint(folder / run_files.CHECKPOINT)
        try:
            loop.learner.restore(tensors)
        except (RuntimeError, KeyError, ValueError) as error:
            raise EarwiseError(
                f"{folder}: its checkpoint is not of the network in its recipe. Undo any change to "
                f"{run_files.RECIPE}, or start a new run with --init {folder}."
            ) from error
    with _deferred_interrupt() as interrupt, torch.random.fork_rng(devices=[]), _no_denormals():
        loop.start_clock(started or monotonic(), reserved_seconds)
        interrupted = False
        while not loop.state.step or (loop.state.progress < 1 and not interrupted):
            loop.advance()
            on_step(loop.state)
            interrupted = bool(team.highest(interrupt.is_set()))
        loop.save()
        if interrupted and team.leads:
            # After saving, so that a resumed run chooses among the same weights as an unbroken one.
            loop.record(validate=True)
            write_history(folder / run_files.METRICS, loop.state.history)
    network.load_state_dict(loop.learner.best)
    network.eval()
    return Outcome(loop.state, interrupted)


class _Loop:
    def __init__(self, learner: Learner, task: Task, settings: LoopSettings, folder: Path) -> None:
        self.learner, self.state, self._team = learner, RunState(), learner.team
        self._task, self._settings, self._folder = task, settings, folder
        self._total_steps = settings.budget.total_steps(task.steps_per_epoch)
        if not self._total_steps and not settings.budget.minutes:
            raise EarwiseError("The run has no end. Give it minutes, epochs or steps.")
        self._losses: list[Tensor] = []
        self._rate = self._validation_seconds = 0.0

    def start_clock(self, started: float, reserved_seconds: float) -> None:
        state, minutes = self.state, self._settings.budget.minutes
        self._saved_at = now = monotonic()
        self._wall_origin = started - state.seconds
        self._training_origin = now - state.training_seconds
        self._deadline = self._wall_origin + 60 * (minutes or math.inf) - reserved_seconds
        if not state.step:
            self._deadline = max(self._deadline, now + _LEAST_SECONDS)
        unfinished = state.progress < 1
        self._read_clock()
        if unfinished:  # even with no time left, one step more has its latest weights validated
            state.progress = min(state.progress, 1 - 1e-9)

    def _read_clock(self) -> None:
        state, now = self.state, monotonic()
        state.seconds, state.training_seconds = now - self._wall_origin, now - self._training_origin
        allowed = (
            self._deadline - _LAST_VALIDATIONS * self._validation_seconds - self._training_origin
        )
        by_time = state.training_seconds / allowed if allowed > 0 else 1.0
        progress = min(1.0, max(by_time, state.step / (self._total_steps or math.inf)))
        state.progress = self._team.highest(progress * self._team.leads)

    def advance(self) -> None:
        state, before = self.state, self.state.progress
        # A schedule that has a length of its own keeps it, however soon the minutes end.
        along = state.step / self._total_steps if self._total_steps else before
        epoch = state.step / self._task.steps_per_epoch
        share = rate_share(self._settings.schedule, state.step, epoch, along)
        self._losses.append(self.learner.step(self._task, state.step, along, share))
        self._rate = share * self._settings.optimiser.rate
        state.step += 1
        self._read_clock()

        def passed(marks: int) -> bool:
            return int(state.progress * marks) > int(before * marks)

        if passed(VALIDATIONS) or passed(_ROWS):
            self.record(validate=passed(VALIDATIONS))
        if passed(VALIDATIONS) or monotonic() > self._saved_at + _CHECKPOINT_SECONDS:
            self.save()

    def record(self, *, validate: bool) -> None:
        state = self.state
        if self._losses:
            loss = float(torch.stack(self._losses).float().mean())
            self._losses.clear()
            if not math.isfinite(loss):
                raise self._diverged()
            epoch = state.step / self._task.steps_per_epoch
            state.history.append(Measurement(state.step, epoch, state.seconds, self._rate, loss))
        if validate and self._team.leads:
            self._validate(state.history[-1])

    def _validate(self, row: Measurement) -> None:
        start = monotonic()
        with torch.no_grad():
            train, valid = self._task.score(self.learner.candidate.eval())
        self.learner.network.train()
        if not math.isfinite(train.loss):
            raise self._diverged()
        row.train_loss, row.train_accuracy = train
        if valid:
            row.valid_loss, row.valid_accuracy = valid
        if not valid or self._is_best(valid):
            self.state.best_accuracy = max(
                self.state.best_accuracy, valid.accuracy if valid else -1
            )
            self.state.best_step, self.learner.best = self.state.step, self.learner.snapshot()
        self._validation_seconds = self._validation_seconds or monotonic() - start

    def _is_best(self, valid: Score) -> bool:
        """On a few hundred clips, accuracy moves by chance, so a near tie goes by the loss."""
        lowest = min(row.valid_loss for row in self.state.history if row.valid_loss is not None)
        leeway = _NEAR_TIE if valid.loss <= lowest else 0
        return valid.accuracy >= self.state.best_accuracy - leeway

    def _diverged(self) -> EarwiseError:
        return EarwiseError(
            f"Training diverged by step {self.state.step}: the loss is no longer a number. Train "
            f"again with a lower rate, such as --set rate={self._settings.optimiser.rate / 10:g}."
        )

    def save(self) -> None:
        if not self._team.leads:
            return
        save_checkpoint(self._folder / run_files.CHECKPOINT, self.state, self.learner.tensors())
        write_history(self._folder / run_files.METRICS, self.state.history)
        self._saved_at = monotonic()


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the step finish; a second stops at once."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def _no_denormals() -> Iterator[None]:
    """Gradients of confident outputs underflow, and many CPUs are very slow on such numbers."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
