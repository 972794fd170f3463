"""Data that says which word each clip holds: folders, Speech Commands, a table or Kaldi's lists."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.corpora.class_folders import (
    COMMANDS_FILE,
    NO_SPEECH_FOLDERS,
    clip_at,
    filed,
    folders_of,
)
from earwise.corpora.clips import class_of, corpus_of_clips
from earwise.corpora.corpus import Corpus, Part, Utterance
from earwise.corpora.courses import course_in
from earwise.corpora.faults import some_of
from earwise.corpora.listings import read_classes
from earwise.corpora.parts import root_part
from earwise.corpora.sources import resolved
from earwise.corpora.track import Track
from earwise.errors import EarwiseError
from earwise.files import PathLike, read_lines
from earwise.timeline.segment import NO_SPEECH, NOT_WORDS, UNKNOWN

_LISTS: dict[str, Part] = {"validation_list.txt": "valid", "testing_list.txt": "test"}
_LEAST_TAKES = 3


def read_words(data: PathLike) -> Corpus:
    root = Path(data)
    if course := course_in(root):
        raise EarwiseError(f"{root}: is a {course.layout} set, which has no keywords.")
    if corpus := read_classes(root, "word", _read_folders):
        return corpus
    raise EarwiseError(
        f"{root}: holds no recordings of words. Give a folder with a folder of audio files for "
        "each word, or a table whose header names a 'path' and a 'label'."
    )


def is_marked_as_words(root: Path) -> bool:
    """By what only Speech Commands and its like have."""
    return any(any(root.glob(f"{up}{name}")) for name in (*_LISTS, NO_SPEECH) for up in ("", "*/"))


def _read_folders(root: Path, files: Sequence[Path]) -> Corpus | None:
    special = {path: _special(folders_of(path, root)) for path in filter(is_audio, files)}
    spoken = filed(root, (path for path, name in special.items() if not name))
    words = {each.path: each.own_folder for each in spoken}
    words |= {each.path: special[each.path] for each in filed(root, filter(special.get, special))}
    listed = {
        path.parent / name.replace("\\", "/"): _LISTS[path.name]
        for path in files
        if path.name in _LISTS
        for _, name in read_lines(path)
    }
    unsplit, clips = root_part(root), []
    for path, word in words.items():
        named = COMMANDS_FILE.fullmatch(path.name)
        clips.append(clip_at(path, root, listed.get(path, unsplit), word, named and named[1]))
    layout = "Speech Commands" if listed else "a folder a word"
    return corpus_of_clips(layout, root, clips, words=list(words.values())) if clips else None


def _special(folders: Sequence[str]) -> str | None:
    names = set(map(str.lower, folders))
    return NO_SPEECH if names & NO_SPEECH_FOLDERS else UNKNOWN if UNKNOWN in names else None


def words_to_learn(corpora: Sequence[Corpus]) -> Corpus:
    """Several folders as one, each clip once. The words come first among the classes."""
    first = corpora[0]
    found: dict[object, tuple[Utterance, str | None]] = {
        resolved(clip.source) if corpora[1:] else clip.source: (clip, class_of(clip, corpus))
        for corpus in corpora
        for clip in corpus.labelled()
    }
    faults = [fault for corpus in corpora for fault in corpus.faults]
    clips, words = [clip for clip, _ in found.values()], [word for _, word in found.values()]
    corpus = corpus_of_clips(first.layout, first.root, clips, faults, words)
    takes = Counter(class_of(clip, corpus) for clip in corpus.labelled("train"))
    learned = [name for name in corpus.classes if takes[name] and name not in NOT_WORDS]
    if not learned:
        raise (faults or [_nothing_to_learn(first.root)])[0]
    if rare := [name for name in learned if takes[name] < _LEAST_TAKES]:
        raise EarwiseError(
            f"{first.root}: has words with fewer than {_LEAST_TAKES} recordings: {some_of(rare)}. "
            "Record about 20 of each."
        )
    classes = (*learned, *(name for name in NOT_WORDS if takes[name]))
    places = [classes.index(name) if name in classes else None for name in corpus.classes]
    kept = [
        replace(clip, track=Track.throughout(place))
        for clip in corpus.utterances
        if clip.track and (place := places[clip.track.classes[0]]) is not None
    ]
    others = [name for name in corpus.classes if name not in classes]
    notes = [note for each in corpora for note in each.notes]
    notes += [f"Classes in no training part, left out: {some_of(others)}."] * bool(others)
    return replace(corpus, classes=classes, utterances=kept, notes=notes)


def _nothing_to_learn(root: Path) -> EarwiseError:
    return EarwiseError(
        f"{root}: has no word in a training part. Give a folder of recordings for each word."
    )
