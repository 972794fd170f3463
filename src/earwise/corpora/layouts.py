"""Recognising a folder's layout."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from earwise.corpora import cmu, libriphone, timed_labels, timit, voxceleb
from earwise.corpora.corpus import Corpus
from earwise.corpora.inventory import match_classes
from earwise.errors import EarwiseError
from earwise.files import PathLike

# Each gives None for a folder that is not in its layout.
_COURSE_READERS: tuple[Callable[[Path], Corpus | None], ...] = (
    libriphone.read,
    timit.read,
    cmu.read,
    voxceleb.read,
)
_WRAPPER_PATTERNS = ("*/", "*/*/")


def read_corpus(data: PathLike, tier: str | None = None) -> Corpus:
    root = Path(data)
    if corpus := course_in(root) or timed_labels.read(root, tier):
        if corpus.layout == voxceleb.LAYOUT:
            raise EarwiseError(f"{root}: is a set for speakers, and has no phones.")
        return corpus
    raise EarwiseError(
        f"{root}: holds neither recordings nor a course's data set. Give a folder of audio files "
        "with their labels, or the folder that the course's archive unpacks to."
    )


def course_in(root: Path) -> Corpus | None:
    """The course's set in this folder, or in the wrapper folders that archives add."""
    if not root.is_dir():
        cause = "is a file" if root.exists() else "does not exist"
        raise EarwiseError(f"{root} {cause}. Give the folder that holds the data.")
    for folders in ([root], *(root.glob(pattern) for pattern in _WRAPPER_PATTERNS)):
        real = (folder for folder in folders if "__MACOSX" not in folder.parts)
        found = [corpus for folder in real for read in _COURSE_READERS if (corpus := read(folder))]
        if len(found) > 1:
            places = ", ".join(sorted(str(corpus.root) for corpus in found))
            raise EarwiseError(f"{root}: holds several data sets ({places}). Give one of them.")
        if found:
            return found[0]
    return None


def refuse_pooling(corpora: Sequence[Corpus]) -> None:
    first, *others = corpora
    for other in others:
        if first.course or other.course:
            raise EarwiseError(
                f"{first.root} ({first.layout}) cannot be pooled with {other.root} "
                f"({other.layout}): a course's set keeps its own split. Give it alone."
            )


def pooled(corpora: Sequence[Corpus]) -> Corpus:
    """Several folders as one corpus, with their classes matched by name. Each file counts once."""
    first, *others = corpora
    refuse_pooling(corpora)
    for other in others:
        places, classes = match_classes(other.classes, first.classes)
        added = [replace(u, track=u.track and u.track.renumbered(places)) for u in other.utterances]
        by_file = {u.source.path.resolve(): u for u in (*first.utterances, *added)}
        first = replace(
            first,
            classes=tuple(classes),
            utterances=list(by_file.values()),
            faults=first.faults + other.faults,
            notes=first.notes + other.notes,
        )
    return first
