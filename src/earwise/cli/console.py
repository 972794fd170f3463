"""Messages and the progress bar, on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from earwise.training.progress import OnProgress, Progress

_LOG_LINES = 10
_LEAST_LOG_SECONDS = 1.0


class StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since the progress bar swaps it to keep messages above itself.
        print(record.getMessage(), file=sys.stderr)


class _Status:
    """Puts progress into words, with the time left at the pace of the current stage."""

    def __init__(self) -> None:
        self._first, self._first_at = Progress("", 0), 0.0

    def text(self, progress: Progress) -> str:
        now = time.monotonic()
        if progress.stage != self._first.stage:
            self._first, self._first_at = progress, now
        text = f"{progress.done:4.0%}"
        if (advance := progress.done - self._first.done) > 0:
            left = round((now - self._first_at) * (1 - progress.done) / advance)
            text += f"  {left // 60}:{left % 60:02} left"
        if progress.loss is not None:
            text += f"  loss {progress.loss:.3f}"
        if progress.valid_accuracy is not None:
            text += f"  validation {progress.valid_accuracy:.3f}"
        return text


def progress_display() -> AbstractContextManager[OnProgress]:
    """A live bar on a terminal, and a line for each tenth elsewhere."""
    return _live_bar() if sys.stderr.isatty() else nullcontext(_line_printer())


def _line_printer() -> OnProgress:
    status, last_tenth, printed_at = _Status(), 0, time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal last_tenth, printed_at
        text, tenth = status.text(progress), int(progress.done * _LOG_LINES)
        if tenth > last_tenth and time.monotonic() > printed_at + _LEAST_LOG_SECONDS:
            print(progress.stage, text, file=sys.stderr)
            printed_at = time.monotonic()
        last_tenth = tenth

    return show


@contextmanager
def _live_bar() -> Iterator[OnProgress]:
    from rich import progress as rich
    from rich.console import Console

    status, console = _Status(), Console(stderr=True)
    columns = "{task.description}", rich.BarColumn(), "{task.fields[text]}"
    with rich.Progress(*columns, console=console, refresh_per_second=4, transient=True) as bar:
        task = bar.add_task("Starting", total=1, text="")
        yield lambda progress: bar.update(
            task, description=progress.stage, completed=progress.done, text=status.text(progress)
        )
