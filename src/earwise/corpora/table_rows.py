"""The rows of a CSV, TSV or JSON Lines file, as spreadsheets and scripts save them."""

import csv
import json
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import LIST_MEGABYTES, read_text

SUFFIXES = ".csv", ".tsv", ".jsonl"
Row = tuple[int, dict[str, str]]
"""Its line, and its cells by their column's name in small letters and digits."""
_MOST_TITLE_ROWS = 20


def rows_of(path: Path, is_header: Callable[[Collection[str]], bool]) -> list[Row]:
    """No rows where nothing near the top is such a header."""
    lines = read_text(path, LIST_MEGABYTES).split("\n")
    try:
        read = _json_rows if path.suffix.lower() == ".jsonl" else _delimited_rows
        return [row for row in read(lines, is_header) if any(row[1].values())]
    except (csv.Error, ValueError, RecursionError) as error:
        raise EarwiseError(f"{path}: not a whole table ({error}). Save it again.") from error


def _column(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _json_rows(lines: list[str], is_header: Callable[[Collection[str]], bool]) -> list[Row]:
    records = ((number, json.loads(line)) for number, line in enumerate(lines, 1) if line.strip())
    rows = [
        (number, {_column(k): str(v).strip() for k, v in record.items() if v is not None})
        for number, record in records
        if isinstance(record, dict)
    ]
    return rows if any(is_header(cells) for _, cells in rows) else []


def _delimited_rows(
    lines: list[str], is_header: Callable[[Collection[str]], bool]
) -> Iterator[Row]:
    for top, line in islice(enumerate(lines), _MOST_TITLE_ROWS):
        for separator in "\t;,":
            header = list(map(_column, next(csv.reader([line], delimiter=separator), [])))
            if is_header(header):
                # Common Voice's sentences hold lone quotes, which must not swallow the next rows.
                quote = None if "clientid" in header and separator == "\t" else '"'
                below = (f"{row}\n" for row in lines[top + 1 :])
                reader = csv.reader(below, delimiter=separator, quotechar=quote, strict=True)
                for cells in reader:
                    unwrapped = (cell.replace("\n", " ").strip() for cell in cells)
                    named = dict(zip(header, unwrapped, strict=False))
                    yield top + 1 + reader.line_num, named
                return
