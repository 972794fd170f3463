"""TIMIT's .phn: start and end in samples, then the phone."""

import re
from pathlib import Path

from earwise.timeline.formats.rows import matching_rows
from earwise.timeline.segment import Segment

_ROW = re.compile(r"(\d+)\s+(\d+)\s+(.+)")


def read(path: Path, rate: int) -> list[Segment]:
    rows = matching_rows(path, _ROW, "start end phone")
    return [Segment(float(start) / rate, float(end) / rate, label) for start, end, label in rows]
