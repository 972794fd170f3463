"""Tab-separated rows, for reading and for spreadsheets."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence

from earwise.timeline.timeline import Timeline


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if str(cell).startswith(tuple("=+-@\t\r")) else cell


def delimited(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        map(as_text, row) for row in rows
    )
    return text.getvalue()


def header(tiers: Collection[str]) -> str:
    columns = "file", "tier", "start", "end", "label", "score"
    return delimited([(*columns, *["speaker"] * _names_speakers(tiers))], "\t")


def _names_speakers(tiers: Collection[str]) -> bool:
    return "keywords" in tiers and "speakers" in tiers


def segment_lines(timeline: Timeline) -> str:
    rows = (
        (timeline.file, tier, f"{s.start:.2f}", f"{s.end:.2f}", s.label, f"{s.score:.2f}")
        + (s.speaker or "",) * _names_speakers(timeline.tiers)
        for tier, segments in timeline.tiers.items()
        for s in segments
    )
    return delimited(rows, "\t")


def render(timeline: Timeline) -> str:
    return header(timeline.tiers) + segment_lines(timeline)
