"""The files of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from earwise.errors import EarwiseError
from earwise.runtime import run_files


def check_free(folder: Path, *, resume: bool, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise EarwiseError(f"{folder} is a file. Give a folder's name to --out.")
    if force or (resume and (folder / run_files.CHECKPOINT).exists()):
        return
    if resume and (folder / run_files.MODEL).exists():
        raise EarwiseError(f"{folder} has no checkpoint. Start a new run with --init {folder}.")
    # A run that was killed before its first checkpoint has left its split, and starts again.
    unstarted = resume and (folder / run_files.SPLIT).exists()
    if not unstarted and any((folder / name).exists() for name in run_files.ALL):
        raise EarwiseError(
            f"{folder} already holds a run. Choose another --out, carry it on with --resume, "
            "or replace it with --force."
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise EarwiseError(f"{folder}: another run is writing it. Choose another --out.") from None
    except OSError as error:
        raise EarwiseError(f"{folder}: {error.strerror}. Choose another --out.") from error
    try:
        for leftover in folder.glob(".*.partial"):
            leftover.unlink()
        yield
    finally:
        lock.release()
