"""What a data folder or a model file holds."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from earwise.corpora import person_folders, timed_labels
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.courses import course_in
from earwise.corpora.faults import some_of
from earwise.corpora.listings import files_of, is_table, listing_in
from earwise.corpora.people import read_people
from earwise.corpora.phones import has_transcripts, read_phones
from earwise.corpora.sources import Recording
from earwise.corpora.track import UNLABELLED, Track
from earwise.corpora.words import is_marked_as_words, read_words
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.parallel import map_files
from earwise.runtime import run_files
from earwise.runtime.built_in import resolved
from earwise.runtime.metadata import Metadata
from earwise.units import FRAME_RATE, frame_count
from earwise.workflows.model import load

_RARE_FRAMES = 30


@dataclass(frozen=True)
class PartSummary:
    utterances: int
    labelled: int
    hours: float
    speakers: int


@dataclass(frozen=True)
class DataSummary:
    layout: str
    root: str
    hours: float
    speakers: int
    parts: dict[str, PartSummary]
    class_frames: dict[str, int]
    problems: list[str]


def inspect(path: PathLike, *, tier: str | None = None) -> DataSummary | Metadata:
    """Describe a model, or read every file of a data folder and list what is wrong."""
    path = resolved(path)
    is_run = (path / run_files.MODEL).is_file() or (path / run_files.CHECKPOINT).is_file()
    if is_run or path.suffix.lower() == ".onnx":
        return load(path).metadata
    return _summary(_read(path, tier))


def _read(path: Path, tier: str | None) -> Corpus:
    """As data for phones where label files or transcripts say so, and else as clips."""
    if course := course_in(path):
        return course
    if is_marked_as_words(path):
        return read_words(path)
    files = files_of(path)
    beside = None if is_table(path) else timed_labels.read(path, files, tier)
    if beside and (beside.labelled() or beside.faults or has_transcripts(beside)):
        return beside
    if listing := listing_in(path, files, "phone"):
        with suppress(EarwiseError):  # turns of speakers look the same, and may overlap
            if not (timed := timed_labels.of_listing(path, listing)).faults:
                return timed
    is_kaldi_text = any(f.name == "wav.scp" and not f.with_name("utt2spk").exists() for f in files)
    if is_kaldi_text or not listing_in(path, files, "speaker"):
        if listing_in(path, files, "text"):
            return read_phones(path, tier)
        if listing_in(path, files, "word"):
            return read_words(path)
    people = read_people(path)
    if people.layout == person_folders.LAYOUT:
        people = replace(people, layout="a folder a person or word")
    return people if len(people.classes) > 1 or not beside else beside


def _measured(utterance: Utterance) -> tuple[int, Track | None]:
    source = utterance.source
    if isinstance(source, Recording):
        frames = frame_count(sum(map(len, source.blocks())))
    else:
        frames = len(source.load())
    return frames, utterance.track and utterance.track.fitted(frames, source.path)


def _summary(corpus: Corpus) -> DataSummary:
    problems = [str(fault) for fault in corpus.faults]
    class_frames = np.zeros(len(corpus.classes), np.int64)
    part_frames: Counter[str] = Counter()
    for utterance, result in map_files(_measured, corpus.utterances):
        if isinstance(result, EarwiseError):
            problems.append(str(result))
            continue
        frames, track = result
        part_frames[utterance.part] += frames
        if track:
            known = track.classes != UNLABELLED
            np.add.at(class_frames, track.classes[known], track.durations[known])
    by_class = dict(zip(corpus.classes, class_frames.tolist(), strict=True))
    rare = [name for name, frames in by_class.items() if frames < _RARE_FRAMES]
    if rare and class_frames.any():
        problems.append(f"Classes with under {_RARE_FRAMES} frames to learn from: {some_of(rare)}.")
    parts = {
        part: PartSummary(
            len(members),
            sum(utterance.track is not None for utterance in members),
            part_frames[part] / FRAME_RATE / 3600,
            _speakers(members),
        )
        for part in ("train", "valid", "test")
        if (members := [utterance for utterance in corpus.utterances if utterance.part == part])
    }
    hours = sum(part.hours for part in parts.values())
    speakers = _speakers(corpus.utterances)
    root = str(corpus.root)
    return DataSummary(
        corpus.layout, root, hours, speakers, parts, by_class, problems + corpus.notes
    )


def _speakers(utterances: list[Utterance]) -> int:
    return len({utterance.speaker for utterance in utterances} - {None})
