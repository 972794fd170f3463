"""Finding, reading and safely replacing files."""

import logging
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earwise.errors import EarwiseError, reading

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
OWN_FILE_MEGABYTES, LIST_MEGABYTES = 100, 2_000
"""The limits for a file about one recording, and for one about a whole corpus."""


def files_below(folder: Path) -> list[Path]:
    """Every file at any depth, sorted. Hidden names are left out and links are followed once."""
    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=_left_out, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return found


def _left_out(error: OSError) -> None:
    log.warning("Left out the folder %s: %s.", error.filename, error.strerror)


def printable(name: str) -> str:
    """A file's name can hold bytes that are not UTF-8. Those become escapes."""
    return name.encode(errors="backslashreplace").decode()


def refuse_larger(path: Path, megabytes: int) -> None:
    """For a file that is read whole."""
    with reading(path):
        size = path.stat().st_size / 1e6
    if size > megabytes:
        raise EarwiseError(
            f"{path}: has {size:,.0f} MB, and the limit for its kind is {megabytes:,} MB. Check "
            "that it is the right file."
        )


def read_text(path: Path, megabytes: int = OWN_FILE_MEGABYTES) -> str:
    refuse_larger(path, megabytes)
    with reading(path):
        return path.read_text(encoding="utf-8-sig")


def read_lines(path: Path, megabytes: int = OWN_FILE_MEGABYTES) -> list[tuple[int, str]]:
    """The lines that hold something, stripped, each with its line number."""
    lines = read_text(path, megabytes).split("\n")
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def refuse_existing(path: Path, force: bool) -> None:
    if path.is_dir():
        raise EarwiseError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        raise EarwiseError(f"{path} is a device or a pipe. Give the name of a file.")
    if path.exists() and not force:
        raise EarwiseError(f"{path} already exists. Choose another name, or add --force.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write. It takes the place of `path` only once it is whole on disk."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            scratch.touch()
            if path.exists():  # a private file stays private
                scratch.chmod(path.stat().st_mode | stat.S_IWUSR)
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise EarwiseError(
            f"{path}: cannot be written ({error.strerror}). Check the folder and the free space."
        ) from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(printable(text), encoding="utf-8", newline="")
