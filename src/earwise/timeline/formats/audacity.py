"""Audacity's label track: start, end and text, with tabs between."""

import re
from pathlib import Path

from earwise.timeline.formats.rows import NUMBER, matching_rows, number
from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline

_ROW = re.compile(rf"{NUMBER}\s+{NUMBER}(?:\s+(.*))?")
_FREQUENCY_RANGE = re.compile(r"\\")


def read(path: Path) -> list[Segment]:
    """No segments where the file holds other text, such as a transcript."""
    rows = matching_rows(path, _ROW, "start end label", _FREQUENCY_RANGE)
    if len(rows) == 1 and len(rows[0][2].split()) > 1:  # TIMIT's transcript: two times, then words
        return []
    return [Segment(number(start), number(end), label) for start, end, label in rows]


def render(timeline: Timeline) -> str:
    return "".join(
        f"{s.start:.6f}\t{s.end:.6f}\t{' '.join(s.label.split())}\n" for s in timeline.main_tier
    )
