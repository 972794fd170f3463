"""Recordings with timed labels: TextGrid, .phn, .lab, Audacity, CTM or a table."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from earwise.audio.decode import is_audio, stated_duration
from earwise.corpora.blanks import blanks_with_speech
from earwise.corpora.class_folders import folders_of
from earwise.corpora.clips import Listing
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import some_of
from earwise.corpora.inventory import class_names
from earwise.corpora.label_files import LabelFiles
from earwise.corpora.parts import part_named, part_of, root_part
from earwise.corpora.sources import Recording
from earwise.corpora.track import UNLABELLED, Track
from earwise.errors import EarwiseError, LabelMismatchError
from earwise.files import printable
from earwise.timeline.segment import SILENCE, Segment
from earwise.units import FRAME_RATE

MOST_CLASSES = 2_000
_LONGEST_SECONDS = 100 * 3600
_MOST_OVERLAP_FRAMES = 2
_LIBRISPEECH_ID = re.compile(r"(\d+)-\d+-\d+")


@dataclass(frozen=True)
class _Runs:
    """One recording's labels as spelled. None is speech without a label; the last is the tail."""

    labels: list[str | None]
    ends: np.ndarray


def read(root: Path, files: list[Path], tier: str | None) -> Corpus | None:
    unsplit, recordings = root_part(root), []
    for audio in filter(is_audio, files):
        folders = folders_of(audio, root)
        name, part = printable("/".join((*folders, audio.name))), part_of(folders, unsplit)
        recordings.append(Utterance(name, Recording(audio), part, _speaker(audio, folders)))
    if not recordings:
        return None
    label_files = LabelFiles(files, tier)
    corpus = _labelled(root, recordings, label_files.segments_of)
    if strays := label_files.names_without_audio:
        corpus.notes.append(f"Names in a CTM file that have no recording: {some_of(strays)}.")
    return corpus


def of_listing(root: Path, listing: Listing) -> Corpus:
    """Of a table with a row a phone. A row that is lost would be learnt as a pause."""
    if listing.faults:
        raise listing.faults[0]
    recordings: dict[Path, Utterance] = {}
    segments: dict[Path, list[Segment]] = defaultdict(list)
    for clip, label in zip(listing.clips, listing.labels, strict=True):
        assert isinstance(clip.source, Recording)
        path, (start, end) = clip.source.path, clip.source.span or (0, math.inf)
        name = clip.name.rsplit(" at ", 1)[0]
        recordings[path] = Utterance(name, Recording(path), clip.part, clip.speaker)
        segments[path].append(Segment(start, end, label or ""))
    return _labelled(root, list(recordings.values()), segments.__getitem__)


def _labelled(
    root: Path, recordings: list[Utterance], segments_of: Callable[[Path], list[Segment]]
) -> Corpus:
    runs: dict[Path, _Runs | None] = {}
    faults = []
    for audio in (recording.source.path for recording in recordings):
        try:
            runs[audio] = _runs(audio, segments_of(audio))
        except EarwiseError as fault:
            faults.append(fault)

    counts = Counter(label for each in runs.values() if each for label in each.labels[:-1])
    names = class_names({"": 0} | {label: n for label, n in counts.items() if label is not None})
    classes = sorted(set(names.values()), key=lambda name: (name != SILENCE, name))
    if len(classes) > MOST_CLASSES:
        raise EarwiseError(
            f"{root}: has {len(classes)} different labels, and the limit is {MOST_CLASSES}. "
            "If they are words, choose the phone tier with --tier."
        )
    numbers: dict[str | None, int] = {label: classes.index(name) for label, name in names.items()}
    numbers[None] = UNLABELLED
    utterances = []
    for recording in (u for u in recordings if u.source.path in runs):
        track = None
        if each := runs[recording.source.path]:
            numbered = np.array([numbers[label] for label in each.labels], np.int16)
            track = Track(numbered[:-1], each.ends, int(numbered[-1]))
        utterances.append(replace(recording, track=track))

    findings = {
        "Recordings without timed labels": [u.name for u in utterances if not u.track],
        "Recordings labelled only in part (their blank speech is not used)": [
            audio.name for audio, each in runs.items() if each and None in each.labels
        ],
    }
    notes = [f"{finding}: {some_of(found)}." for finding, found in findings.items() if found]
    layout = "audio with timed labels" if counts else "audio without timed labels"
    return Corpus(layout, root, tuple(classes), utterances, SILENCE, faults=faults, notes=notes)


def _speaker(audio: Path, folders: tuple[str, ...]) -> str | None:
    if match := _LIBRISPEECH_ID.fullmatch(audio.stem):
        return match[1]
    return folders[-1] if folders and not part_named(folders[-1]) else None


def _runs(audio: Path, segments: list[Segment]) -> _Runs | None:
    segments = [segment for segment in segments if segment.label and segment.end != segment.start]
    if not segments:
        return None
    tiling = _tiled(audio, segments)
    spoken = blanks_with_speech(audio, tiling)
    ends = np.array([round(segment.end * FRAME_RATE) for segment in tiling[:-1]], np.int32)
    # A label shorter than half a frame has no frame of its own.
    kept = np.diff(ends, prepend=0) > 0
    labels = [
        None if not segment.label and segment in spoken else segment.label
        for segment, keep in zip(tiling, [*kept.tolist(), True], strict=True)
        if keep
    ]
    return _Runs(labels, ends[kept]) if kept.any() else None


def _tiled(audio: Path, segments: list[Segment]) -> list[Segment]:
    """The segments in order, with a blank in each gap and one more up to the recording's end."""
    tiling: list[Segment] = []
    reached = 0.0
    for segment in sorted(segments, key=lambda segment: segment.start):
        overlaps = segment.start < reached - _MOST_OVERLAP_FRAMES / FRAME_RATE
        if overlaps or not segment.start < segment.end < _LONGEST_SECONDS:
            cause = "overlaps the one before" if overlaps else f"ends at {segment.end:.2f} s"
            raise LabelMismatchError(
                f"{audio}: the label {segment.label!r} at {segment.start:.2f} s {cause}. "
                "Give one track of labels, each ending after it starts."
            )
        if segment.start > reached + 0.5 / FRAME_RATE:
            tiling.append(Segment(reached, segment.start, ""))
        if segment.end > reached:
            tiling.append(segment)
            reached = segment.end
    return [*tiling, Segment(reached, max(reached, stated_duration(audio)), "")]
