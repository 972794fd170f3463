"""Segments shown as they come: as rows, or as a live display."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from math import log10

import numpy as np
from rich.live import Live
from rich.text import Text

from earwise.timeline.formats import json, table
from earwise.timeline.segment import SILENCE, Segment
from earwise.timeline.timeline import Timeline

Show = Callable[[Timeline, np.ndarray | None], None]
"""Takes the segments that a chunk settled, and that chunk; None once the sound has ended."""
_METER_WIDTH, _METER_DECIBELS = 20, 60
_LINE_PAUSE_SECONDS, _MOST_LINE_PHONES = 0.4, 100


def row_printer(format: str, tiers: Collection[str]) -> Show:
    if format == "table":
        print(table.header(tiers), end="", flush=True)
    lines = table.segment_lines if format == "table" else json.segment_lines
    return lambda timeline, _: print(lines(timeline), end="", flush=True)


@contextmanager
def live_display() -> Iterator[Show]:
    """A level meter and the phrase so far. Finished phrases scroll up, each with its time."""
    phrase: list[Segment] = []

    def words() -> str:
        return " ".join("·" if each.label == SILENCE else each.label for each in phrase)

    def finish_phrase() -> None:
        if phrase:
            live.console.print(Text(f"{phrase[0].start:8.2f} s  {words()}"))
        phrase.clear()

    def show(timeline: Timeline, chunk: np.ndarray | None) -> None:
        for turn in timeline.tiers.get("speakers", []):
            live.console.print(Text(f"{turn.start:8.2f} s  {turn.label}, until {turn.end:.2f} s"))
        for event in timeline.tiers.get("keywords", []):
            by = f", by {event.speaker}" if event.speaker else ""
            live.console.print(Text(f"{event.start:8.2f} s  {event.label} ({event.score:.2f}){by}"))
        for segment in timeline.tiers.get("phones", []):
            is_pause = segment.end - segment.start >= _LINE_PAUSE_SECONDS or not phrase
            if segment.label == SILENCE and is_pause:
                finish_phrase()
                continue
            phrase.append(segment)
            if len(phrase) == _MOST_LINE_PHONES:
                finish_phrase()
        if chunk is None:
            finish_phrase()
        elif len(chunk):
            live.update(Text(f"[{'#' * _meter(chunk):<{_METER_WIDTH}}]  {words()}"))

    with Live(Text("Listening. Ctrl-C stops."), refresh_per_second=20, transient=True) as live:
        yield show


def _meter(chunk: np.ndarray) -> int:
    level = float(chunk.std()) / (32_768 if chunk.dtype.kind == "i" else 1)
    share = 1 + 20 * log10(level + 1e-9) / _METER_DECIBELS
    return round(_METER_WIDTH * min(1, max(0, share)))
