"""Recognising the layout of data that says which sounds are spoken."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earwise.corpora import timed_labels, voxceleb
from earwise.corpora.corpus import Corpus
from earwise.corpora.courses import course_in, refuse_pooling
from earwise.corpora.inventory import match_classes
from earwise.corpora.listings import files_of, is_table, listing_in
from earwise.corpora.sources import resolved
from earwise.corpora.transcripts import Transcripts
from earwise.errors import EarwiseError
from earwise.files import PathLike


def read_phones(data: PathLike, tier: str | None = None) -> Corpus:
    root = Path(data)
    if corpus := course_in(root) or _recordings_in(root, tier):
        if corpus.layout == voxceleb.LAYOUT:
            raise EarwiseError(f"{root}: is a set for speakers, and has no phones.")
        return corpus
    if is_table(root):
        raise EarwiseError(
            f"{root}: has no rows below a header with 'path' and 'text', or with 'path', 'start', "
            "'end' and 'phone'. Add them."
        )
    raise EarwiseError(
        f"{root}: holds neither recordings nor a course's data set. Give a folder of audio files "
        "with their labels, or the folder that the course's archive unpacks to."
    )


def _recordings_in(root: Path, tier: str | None) -> Corpus | None:
    """Timed labels come before transcripts, and a file beside a recording before a list."""
    files = files_of(root)
    beside = None if is_table(root) else timed_labels.read(root, files, tier)
    if beside and (beside.labelled() or beside.faults):
        return beside
    if listing := listing_in(root, files, "phone"):
        return timed_labels.of_listing(root, listing)
    if (beside and has_transcripts(beside)) or not (listing := listing_in(root, files, "text")):
        return beside
    texts = zip(listing.clips, listing.labels, strict=True)
    clips = [replace(clip, text=text or "") for clip, text in texts]
    return Corpus(listing.layout, root, (), clips, faults=listing.faults)


def has_transcripts(corpus: Corpus) -> bool:
    transcripts = Transcripts()
    return any(u.text for u in corpus.utterances) or any(
        transcripts.find(u.source.path) for u in corpus.utterances
    )


def pooled(corpora: Sequence[Corpus]) -> Corpus:
    """Several folders as one corpus, with their classes matched by name. Each file counts once."""
    first, *others = corpora
    refuse_pooling(corpora)
    for other in others:
        places, classes = match_classes(other.classes, first.classes)
        added = [replace(u, track=u.track and u.track.renumbered(places)) for u in other.utterances]
        by_file = {resolved(u.source): u for u in (*first.utterances, *added)}
        first = replace(
            first,
            classes=tuple(classes),
            utterances=list(by_file.values()),
            faults=first.faults + other.faults,
            notes=first.notes + other.notes,
        )
    return first
