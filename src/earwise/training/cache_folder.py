"""Where the feature cache lies, and what it holds. Listing and clearing it need no PyTorch."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import platformdirs
from filelock import FileLock

from earwise.errors import reading
from earwise.units import FRAME_RATE

INDEX, LOCK, NAME_DIGITS = "index.json", "lock", 20
FEATURE_FILES = "[0-9a-f]" * 32 + ".f16"


class Index(msgspec.Struct):
    file: str
    root: bytes = b""
    front_end: str = ""
    width: int = 0
    frames: int = 0
    entries: dict[str, tuple[str, int, int]] = {}
    """Each source's stamp, first frame and frame count."""


class CachePart(NamedTuple):
    """One data folder's features, from one front end."""

    folder: Path
    root: Path | None
    front_end: str
    hours: float
    size_bytes: int


def cache_folder() -> Path:
    top = os.environ.get("EARWISE_CACHE") or platformdirs.user_cache_dir("earwise")
    return Path(top, "features")


def read_index(folder: Path) -> Index | None:
    try:
        return msgspec.json.decode((folder / INDEX).read_bytes(), type=Index)
    except FileNotFoundError, msgspec.DecodeError:
        return None


def cache_parts(below: Path | None = None) -> list[CachePart]:
    """All of them, or those whose data is in the folder `below`."""
    parts = []
    for folder in sorted(cache_folder().glob("[0-9a-f]" * NAME_DIGITS)):
        with reading(folder):
            index = read_index(folder) or Index("")
            sizes = [file.stat().st_size for file in folder.glob(FEATURE_FILES)]
        root = Path(os.fsdecode(index.root)) if index.root else None
        if sizes and (below is None or (root and root.is_relative_to(below.resolve()))):
            hours = index.frames / FRAME_RATE / 3600
            parts.append(CachePart(folder, root, index.front_end, hours, sum(sizes)))
    return parts


def clear(part: CachePart) -> None:
    """Waits for a run that is filling it. One that is training keeps what it has mapped."""
    with reading(part.folder), FileLock(part.folder / LOCK):
        (part.folder / INDEX).unlink(missing_ok=True)
        remove_features(part.folder)


def remove_features(folder: Path, but: Path | None = None) -> None:
    """With what a killed run left half written."""
    for file in (*folder.glob(FEATURE_FILES), *folder.glob(".*.partial")):
        if file != but:
            with suppress(PermissionError):  # Windows keeps a file that another run has mapped
                file.unlink()
