"""Finding, reading and safely replacing files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earwise.errors import EarwiseError, reading

PathLike = str | os.PathLike[str]


def files_below(folder: Path) -> list[Path]:
    """Every file at any depth, sorted. Hidden names are left out and links are followed once."""
    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return found


def printable(name: str) -> str:
    """A file's name can hold bytes that are not UTF-8. Those become escapes."""
    return name.encode(errors="backslashreplace").decode()


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that hold something, stripped, each with its line number."""
    with reading(path):
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def refuse_existing(path: Path, force: bool) -> None:
    if path.is_dir():
        raise EarwiseError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not force:
        raise EarwiseError(f"{path} already exists. Choose another name, or add --force.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write. It takes the place of `path` only once it is whole on disk."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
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
