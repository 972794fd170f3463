"""Data whose clips are listed, by a table or by Kaldi's files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from earwise.corpora import kaldi, tables
from earwise.corpora.clips import LabelKind, Listing, corpus_of_clips
from earwise.corpora.corpus import Corpus
from earwise.corpora.table_rows import SUFFIXES
from earwise.files import files_below


def is_table(data: Path) -> bool:
    return data.is_file() and data.suffix.lower() in SUFFIXES


def files_of(data: Path) -> list[Path]:
    return files_below(data.parent if is_table(data) else data)


def listing_in(data: Path, files: Sequence[Path], kind: LabelKind) -> Listing | None:
    by_kaldi = None if is_table(data) or kind == "phone" else kaldi.read(data, files, kind)
    return by_kaldi or tables.read(data, files, kind)


def read_classes(
    data: Path, kind: LabelKind, read_folders: Callable[[Path, Sequence[Path]], Corpus | None]
) -> Corpus | None:
    """Clips of speakers or of words. Where nothing lists them, their folders name them."""
    files = files_of(data)
    if listing := listing_in(data, files, kind):
        words = listing.labels if kind == "word" else None
        return corpus_of_clips(listing.layout, data, listing.clips, listing.faults, words)
    return None if is_table(data) else read_folders(data, files)
