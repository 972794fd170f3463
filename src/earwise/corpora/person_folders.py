"""A folder for each person. LibriSpeech and Speech Commands name them in the files."""

import re
from collections.abc import Sequence
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.corpora.class_folders import (
    COMMANDS_FILE,
    NO_SPEECH_FOLDERS,
    clip_at,
    filed,
    folders_of,
)
from earwise.corpora.clips import corpus_of_clips
from earwise.corpora.corpus import Corpus
from earwise.corpora.parts import root_part
from earwise.timeline.segment import UNKNOWN

LAYOUT = "a folder a person"
_LIBRISPEECH_FILE = re.compile(r"(\d+)-(\d+)-\d{4}\.\w+")


def read(root: Path, files: Sequence[Path]) -> Corpus | None:
    spoken = (
        path
        for path in filter(is_audio, files)
        if not NO_SPEECH_FOLDERS.intersection(map(str.lower, folders_of(path, root)))
    )
    unsplit, clips = root_part(root), []
    for path, folders, own_folder, is_flat in filed(root, spoken):
        speaker = _speaker_in_name(path, folders, is_flat) or own_folder
        clips.append(clip_at(path, root, unsplit, speaker, speaker))
    return corpus_of_clips(LAYOUT, root, clips) if clips else None


def _speaker_in_name(path: Path, folders: tuple[str, ...], is_flat: bool) -> str | None:
    if UNKNOWN in map(str.lower, folders):
        return UNKNOWN
    if match := _LIBRISPEECH_FILE.fullmatch(path.name):  # which a date can also look like
        is_loose = is_flat and not folders and path.suffix == ".flac"
        return match[1] if is_loose or path.absolute().parts[-3:-1] == match.groups() else None
    match = COMMANDS_FILE.fullmatch(path.name)
    return match[1] if match else None
