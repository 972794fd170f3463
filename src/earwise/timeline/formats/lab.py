"""The .lab files of HTK (start, end, label) and of Festival (end, colour, label, below a '#')."""

import re
from itertools import pairwise
from pathlib import Path

from earwise.files import read_lines
from earwise.timeline.formats.rows import NUMBER, matching_rows, number
from earwise.timeline.segment import Segment

_ROW = re.compile(rf"{NUMBER}\s+{NUMBER}(?:\s+(\S+).*)?")
_END_OF_FILE = re.compile(r"\.$")
_HTK_UNITS_A_SECOND = 10_000_000
# HTK counts in 100 ns, so a time this small can only be in seconds, as many tools write.
_MOST_SECONDS = 100_000


def read(path: Path) -> list[Segment]:
    """No segments where the file holds other text, such as a transcript."""
    rows = matching_rows(path, _ROW, "time time label", _END_OF_FILE)
    if any(line == "#" for _, line in read_lines(path)):
        spans = pairwise([0.0, *(number(end) for end, _, _ in rows)])
        return [Segment(start, end, row[2]) for (start, end), row in zip(spans, rows, strict=True)]
    units = _HTK_UNITS_A_SECOND if rows and number(rows[-1][1]) >= _MOST_SECONDS else 1
    return [Segment(number(start) / units, number(end) / units, text) for start, end, text in rows]
