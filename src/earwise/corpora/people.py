"""Recognising the layout of data that says who speaks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earwise.corpora import person_folders, voxceleb
from earwise.corpora.clips import corpus_of_clips
from earwise.corpora.corpus import Corpus
from earwise.corpora.courses import course_in, refuse_pooling
from earwise.corpora.faults import some_of
from earwise.corpora.listings import is_table, read_classes
from earwise.corpora.sources import resolved
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.timeline.segment import UNKNOWN


def read_people(data: PathLike) -> Corpus:
    root = Path(data)
    if course := course_in(root):
        if course.layout != voxceleb.LAYOUT:
            raise EarwiseError(f"{root}: is a {course.layout} set, which is for phones.")
        return course
    if corpus := read_classes(root, "speaker", person_folders.read):
        return corpus
    if is_table(root):
        raise EarwiseError(
            f"{root}: has no rows below a header with 'path' and 'speaker'. Add them."
        )
    raise EarwiseError(
        f"{root}: holds no recordings of people. Give a folder with a folder of audio files for "
        "each person, or a table whose header names a 'path' and a 'speaker'."
    )


def pooled_people(corpora: Sequence[Corpus]) -> Corpus:
    """One name is one person in all of them. Each clip counts once."""
    first, *others = corpora
    if not others:
        return first
    refuse_pooling(corpora)
    clips = {resolved(clip.source): clip for corpus in corpora for clip in corpus.utterances}
    faults = (fault for corpus in corpora for fault in corpus.faults)
    return corpus_of_clips(first.layout, first.root, list(clips.values()), faults)


def people_to_learn(corpus: Corpus) -> Corpus:
    """Without strangers, and without those who are only in a test or validation part."""
    learned = {clip.speaker for clip in corpus.labelled("train")} - {UNKNOWN}
    if len(learned) < 2 and corpus.faults:
        raise corpus.faults[0]
    if len(learned) < 2:
        found = f"only one person ({learned.pop()})" if learned else "nobody in a training part"
        raise EarwiseError(
            f"{corpus.root}: has {found}, and training needs two or more. Give a folder for each "
            "person, or a table with a 'path' and a 'speaker'. One person can be enrolled."
        )
    kept = corpus_of_clips("", corpus.root, [c for c in corpus.utterances if c.speaker in learned])
    others = sorted({str(c.speaker) for c in corpus.labelled("train", "valid")} - learned)
    notes = corpus.notes + [f"Speakers who are not learnt: {some_of(others)}."] * bool(others)
    return replace(corpus, classes=kept.classes, utterances=kept.utterances, notes=notes)
