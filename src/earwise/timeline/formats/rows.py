"""What the line-by-line label formats share."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import OWN_FILE_MEGABYTES, read_lines

NUMBER = r"(\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?|\.\d+)"
_LONGEST_ROW = 1_000
_HOLDS_A_TIME = re.compile(r"(^|\s)-?\d+[.,]\d+\s|^-?\d+\s+-?\d")


def number(text: str) -> float:
    return float(text.replace(",", "."))  # Audacity and spreadsheets write the locale's comma


def field(text: str) -> str:
    """Text as one field of a row that is split at spaces."""
    return "_".join(text.split())


def matching_rows(
    path: Path,
    row: re.Pattern[str],
    form: str,
    ignored: re.Pattern[str] | None = None,
    megabytes: int = OWN_FILE_MEGABYTES,
) -> list[tuple[str, ...]]:
    """Each row's groups. Titles above the rows are passed over; any other stray is an error."""
    rows: list[tuple[str, ...]] = []
    strays = []
    for line_number, line in read_lines(path, megabytes):
        if not line.strip(",;\t ") or (ignored and ignored.match(line)):
            continue
        is_long = len(line) > _LONGEST_ROW  # as a transcript may be
        if not is_long and (match := next(filter(None, map(row.fullmatch, _readings(line))), None)):
            rows.append(match.groups(""))
        elif rows or _HOLDS_A_TIME.search(line[:_LONGEST_ROW]):
            cause = f"has over {_LONGEST_ROW:,} characters" if is_long else f"is not '{form}'"
            strays.append(f"line {line_number}: {line[:60]!r} {cause}")
        if rows and strays:
            raise EarwiseError(f"{path}, {strays[0]}. Correct that line.")
    return rows


def _readings(line: str) -> Iterator[str]:
    """The line as it is, and then as the cells of a row that a spreadsheet saved."""
    yield line
    for separator in "\t;,":
        cells = next(csv.reader([line], delimiter=separator))
        yield "\t".join(filter(str.strip, cells))
