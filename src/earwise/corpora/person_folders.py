"""A folder for each person. LibriSpeech and Speech Commands name them in the files."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.corpora.clips import corpus_of_clips
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.parts import part_named, part_of, root_part
from earwise.corpora.sources import Recording
from earwise.files import printable
from earwise.timeline.segment import UNKNOWN

_GLIMPSED_BYTES = 1 << 15
_NOBODY = {"_silence_", "_background_noise_", "__macosx"}
_TIMIT_REGION = re.compile(r"dr[1-8]", re.IGNORECASE)
_LIBRISPEECH_FILE = re.compile(r"(\d+)-(\d+)-\d{4}\.\w+")
_COMMANDS_FILE = re.compile(r"(.+)_nohash_\d+\.\w+")


def read(root: Path, files: Sequence[Path]) -> Corpus | None:
    """Folders that every recording shares are wrappers. The next one down is the person."""
    folders = {path: path.parts[len(root.parts) : -1] for path in filter(is_audio, files)}
    places = {
        path: tuple(
            name for name in names if not (part_named(name) or _TIMIT_REGION.fullmatch(name))
        )
        for path, names in folders.items()
        if not _NOBODY.intersection(map(str.lower, names))
    }
    if not places:
        return None
    levels = zip(*filter(None, places.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    is_flat = all(len(place) <= shared for place in places.values())
    wrappers, unsplit, clips = shared - (is_flat and shared > 0), root_part(root), []
    for path, place in places.items():
        own = place[wrappers:] if shared or not is_flat else (root.resolve().name,)
        speaker = _speaker_in_name(path, place, is_flat) or (printable(own[0]) if own else None)
        name = printable("/".join((*folders[path], path.name)))
        mark = f"{speaker} {_glimpse(path)}"
        clips.append(
            Utterance(name, Recording(path), part_of(folders[path], unsplit), speaker, mark=mark)
        )
    return corpus_of_clips("a folder a person", root, clips)


def _glimpse(path: Path) -> int:
    """Tells train/ann/1.wav from test/ann/1.wav. A file that cannot be read is reported later."""
    with suppress(OSError), path.open("rb") as file:
        return zlib.crc32(file.read(_GLIMPSED_BYTES))
    return 0


def _speaker_in_name(path: Path, folders: tuple[str, ...], is_flat: bool) -> str | None:
    if UNKNOWN in map(str.lower, folders):
        return UNKNOWN
    if match := _LIBRISPEECH_FILE.fullmatch(path.name):  # which a date can also look like
        is_loose = is_flat and not folders and path.suffix == ".flac"
        return match[1] if is_loose or path.absolute().parts[-3:-1] == match.groups() else None
    match = _COMMANDS_FILE.fullmatch(path.name)
    return match[1] if match else None
