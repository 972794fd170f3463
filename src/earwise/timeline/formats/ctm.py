"""NIST's CTM: file, channel, start, duration, token and an optional score."""

import re
from collections import defaultdict
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import LIST_MEGABYTES
from earwise.timeline.formats.rows import NUMBER, field, matching_rows, number
from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline

_FORM = "file channel start duration label"
_ROW = re.compile(rf"(.+?)\s+\S+\s+{NUMBER}\s+{NUMBER}\s+(\S+)(?:\s+\S+)?")
_COMMENT = re.compile(";;")


def read(path: Path) -> dict[str, list[Segment]]:
    """The segments of each recording that the file names."""
    recordings: dict[str, list[Segment]] = defaultdict(list)
    for name, start_text, duration, label in matching_rows(
        path, _ROW, _FORM, _COMMENT, LIST_MEGABYTES
    ):
        start = number(start_text)
        recordings[name].append(Segment(start, start + number(duration), label))
    if not recordings:
        raise EarwiseError(f"{path}: has no row of the form '{_FORM}', with spaces between.")
    return dict(recordings)


def render(timeline: Timeline) -> str:
    name = field(timeline.name)
    return "".join(
        f"{name} 1 {s.start:.3f} {s.end - s.start:.3f} {field(s.label)} {s.score:.4f}\n"
        for s in timeline.main_tier
    )
