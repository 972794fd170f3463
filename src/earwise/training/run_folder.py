"""Claiming a run's folder, so that nothing in it is lost."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from earwise.errors import EarwiseError, reading
from earwise.runtime import run_files
from earwise.training.team import Team

# With --force the new run is written here, and the old one stays until the new one has a model.
# It is then renamed, so that a run that is killed while its files move is known to be whole.
_REPLACEMENT, _FINISHED = ".replacement", ".finished"
_LOCK = ".lock"


def to_resume(folder: Path) -> Path | None:
    """Where the latest checkpoint is, if there is one."""
    places = folder / _REPLACEMENT, folder
    return next((place for place in places if (place / run_files.CHECKPOINT).exists()), None)


def _holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in run_files.ALL)


def _check_free(folder: Path, *, resume: bool, force: bool) -> None:
    if resume and force:
        raise EarwiseError("--resume keeps the run and --force replaces it. Give one of them.")
    if folder.exists() and not folder.is_dir():
        raise EarwiseError(f"{folder} is a file. Give a folder's name to --out.")
    if force or (resume and to_resume(folder)):
        return
    if resume and (folder / run_files.MODEL).exists():
        raise EarwiseError(f"{folder} has no checkpoint. Start a new run with --init {folder}.")
    # A run that was killed before its first checkpoint has left its split, and starts again.
    unstarted = resume and (folder / run_files.SPLIT).exists()
    if _holds_run(folder) and not unstarted:
        raise EarwiseError(
            f"{folder} already holds a run. Choose another --out, carry it on with --resume, "
            "or replace it with --force."
        )


@contextmanager
def folder_for(team: Team, out: Path, resume: bool, force: bool) -> Iterator[Path]:
    """`out` for the leader. The others may not see its disk, so each gets a copy to resume from."""
    if team.leads:
        if any((out / name).exists() for name in (_LOCK, _FINISHED)):
            with _locked(out):  # now, and not only once the data has been read
                _move_finished(out)
        _check_free(out, resume=resume, force=force)
    if team.size == 1:
        yield out
        return
    earlier = to_resume(out) if resume and team.leads else None
    with tempfile.TemporaryDirectory() as scratch:
        for name in (run_files.RECIPE, run_files.SPLIT, run_files.CHECKPOINT):
            with reading(path := (earlier or out) / name):
                content = path.read_bytes() if earlier else b""
            if (content := team.told(content)) and not team.leads:
                Path(scratch, name).write_bytes(content)
        yield out if team.leads else Path(scratch)


@contextmanager
def claimed(folder: Path, *, resume: bool, force: bool) -> Iterator[Path]:
    """Lock the folder, and give the place to write the run's files."""
    replacement = folder / _REPLACEMENT
    with _locked(folder):
        _check_free(folder, resume=resume, force=force)  # another run may have finished since
        place = to_resume(folder) if resume else None
        if place != replacement:
            shutil.rmtree(replacement, ignore_errors=True)
        if place is None:
            place = replacement if force and _holds_run(folder) else folder
        for leftover in place.glob(".*.partial"):
            leftover.unlink()
        yield place
        if place == replacement:
            replacement.rename(folder / _FINISHED)
            _move_finished(folder)


def _move_finished(folder: Path) -> None:
    if (finished := folder / _FINISHED).is_dir():
        for name in run_files.ALL:
            if (finished / name).exists():
                (finished / name).replace(folder / name)
        shutil.rmtree(finished)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise EarwiseError(f"{folder}: another run is writing it. Choose another --out.") from None
    except OSError as error:
        raise EarwiseError(f"{folder}: {error.strerror}. Choose another --out.") from error
    try:
        yield
    finally:
        lock.release()
