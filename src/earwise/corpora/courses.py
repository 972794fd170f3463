"""Recognising a course's data set."""

from collections.abc import Callable, Sequence
from pathlib import Path

from earwise.corpora import cmu, libriphone, timit, voxceleb
from earwise.corpora.corpus import Corpus
from earwise.corpora.listings import is_table
from earwise.errors import EarwiseError

# Each gives None for a folder that is not in its layout.
_COURSE_READERS: tuple[Callable[[Path], Corpus | None], ...] = (
    libriphone.read,
    timit.read,
    cmu.read,
    voxceleb.read,
)
_WRAPPER_PATTERNS = ("*/", "*/*/")


def course_in(root: Path) -> Corpus | None:
    """The course's set in this folder, or in the wrapper folders that archives add."""
    if is_table(root):
        return None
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
