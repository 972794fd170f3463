"""Messages and the progress bar, on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from earwise.training.progress import OnProgress, Progress

_REDRAW_SECONDS = 0.25
_LOG_LINES = 10


class StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since the progress bar swaps it to keep messages above itself.
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A live bar on a terminal, and a line for each tenth elsewhere."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[text]}"),
    )
    bar = rich.Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("Starting", total=1, text="")
    first = shown = Progress("", 0)
    first_at = shown_at = 0.0

    def show(progress: Progress) -> None:
        nonlocal first, shown, first_at, shown_at
        now = time.monotonic()
        if progress.stage != first.stage:
            first, shown, first_at, shown_at = progress, progress, now, now
        if progress.done <= first.done:
            return
        left = round((now - first_at) * (1 - progress.done) / (progress.done - first.done))
        text = f"{progress.done:4.0%}  {left // 60}:{left % 60:02} left"
        text += f"  loss {progress.loss:.3f}" if progress.loss is not None else ""
        text += f"  validation {progress.valid_accuracy:.3f}" if progress.valid_accuracy else ""
        if console.is_terminal and now > shown_at + _REDRAW_SECONDS:
            bar.update(task, description=progress.stage, completed=progress.done, text=text)
            bar.refresh()
            shown_at = now
        elif not console.is_terminal and int(progress.done * _LOG_LINES) > int(
            shown.done * _LOG_LINES
        ):
            shown = progress
            if now > shown_at + 1:
                print(progress.stage, text, file=sys.stderr)
                shown_at = now

    with bar:
        yield show
