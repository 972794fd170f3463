"""What the line-by-line label formats share."""

import re
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import read_lines

NUMBER = r"(\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?|\.\d+)"


def number(text: str) -> float:
    return float(text.replace(",", "."))  # Audacity and spreadsheets write the locale's comma


def matching_rows(
    path: Path, row: re.Pattern[str], form: str, ignored: re.Pattern[str] | None = None
) -> list[tuple[str, ...]]:
    """Each row's groups. Titles above the first row are passed over; later strays are errors."""
    rows: list[tuple[str, ...]] = []
    for line_number, line in read_lines(path):
        if not line.strip(",;\t ") or (ignored and ignored.match(line)):
            continue
        if match := row.fullmatch(line):
            rows.append(match.groups(""))
        elif rows:
            raise EarwiseError(
                f"{path}, line {line_number}: {line[:60]!r} is not '{form}'. Correct that line."
            )
    return rows
