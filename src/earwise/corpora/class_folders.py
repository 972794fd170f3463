"""Recordings in a folder for each class, below any wrappers and splits."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from earwise.corpora.corpus import Part, Utterance
from earwise.corpora.parts import part_named, part_of
from earwise.corpora.sources import Recording
from earwise.files import printable

NO_SPEECH_FOLDERS = {"_silence_", "_background_noise_"}
COMMANDS_FILE = re.compile(r"(.+)_nohash_\d+\.\w+")
_GLIMPSED_BYTES = 1 << 15
_TIMIT_REGION = re.compile(r"dr[1-8]", re.IGNORECASE)


class Filed(NamedTuple):
    path: Path
    folders: tuple[str, ...]
    """Between the root and the file, without splits."""
    own_folder: str | None
    is_flat: bool
    """Whether all the recordings are of one class."""


def folders_of(path: Path, root: Path) -> tuple[str, ...]:
    return path.parts[len(root.parts) : -1]


def filed(root: Path, recordings: Iterable[Path]) -> Iterator[Filed]:
    """Folders that every recording shares are wrappers. The next one down is the class."""
    places = {
        path: tuple(n for n in names if not (part_named(n) or _TIMIT_REGION.fullmatch(n)))
        for path in recordings
        for names in [folders_of(path, root)]
        if "__macosx" not in map(str.lower, names)
    }
    levels = zip(*filter(None, places.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    is_flat = all(len(place) <= shared for place in places.values())
    wrappers = shared - (is_flat and shared > 0)
    top = [name for name in root.resolve().parts if not part_named(name)][-1:]
    for path, place in places.items():
        own = place[wrappers:] if shared or not is_flat else top
        yield Filed(path, place, printable(own[0]) if own else None, is_flat)


def clip_at(
    path: Path, root: Path, unsplit: Part, label: str | None, speaker: str | None
) -> Utterance:
    folders = folders_of(path, root)
    name, part = printable("/".join((*folders, path.name))), part_of(folders, unsplit)
    return Utterance(name, Recording(path), part, speaker, mark=f"{label} {_glimpse(path)}")


def _glimpse(path: Path) -> int:
    """Tells train/ann/1.wav from test/ann/1.wav. A file that cannot be read is reported later."""
    with suppress(OSError), path.open("rb") as file:
        return zlib.crc32(file.read(_GLIMPSED_BYTES))
    return 0
