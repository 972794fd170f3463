"""A run's split.json, from which a resumed run takes the same utterances in the same order."""

from collections import defaultdict, deque
from pathlib import Path

import msgspec

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.split import Split, fingerprint
from earwise.errors import EarwiseError, reading
from earwise.files import write_text
from earwise.runtime import run_files
from earwise.training.surroundings import Surroundings
from earwise.workflows.aligned_labels import Alignments

_Key = tuple[str, str]


class _SavedSplit(msgspec.Struct):
    method: str
    train: list[_Key]
    valid: list[_Key]
    surroundings: str
    alignments: Alignments = {}
    """Kept, since another built-in model would align differently."""


def _key(utterance: Utterance) -> _Key:
    return utterance.name, fingerprint(utterance)


def save_split(
    folder: Path, split: Split, surroundings: Surroundings, alignments: Alignments
) -> None:
    train, valid = list(map(_key, split.train)), list(map(_key, split.valid))
    saved = _SavedSplit(split.method, train, valid, surroundings.digest, alignments)
    write_text(folder / run_files.SPLIT, msgspec.json.encode(saved).decode())


def _read(folder: Path) -> _SavedSplit:
    path = folder / run_files.SPLIT
    try:
        with reading(path):
            return msgspec.json.decode(path.read_bytes(), type=_SavedSplit)
    except msgspec.DecodeError as error:
        raise EarwiseError(f"{path}: damaged. Start a new run with --init {folder}.") from error


def saved_alignments(folder: Path) -> Alignments:
    return _read(folder).alignments


def load_split(folder: Path, corpus: Corpus, surroundings: Surroundings) -> Split:
    saved = _read(folder)
    if saved.surroundings != surroundings.digest:
        raise EarwiseError(
            f"{folder}: was started with other noises, rooms or negatives. Give the same --noise, "
            "--rooms and --negatives."
        )
    # Two folders may hold versions of one recording, under the same name and labels.
    present: dict[_Key, deque[Utterance]] = defaultdict(deque)
    for utterance in corpus.labelled("train", "valid"):
        present[_key(utterance)].append(utterance)

    def take(key: _Key) -> Utterance:
        if not present[key]:
            raise EarwiseError(
                f"{corpus.root}: {key[0]} is missing or relabelled since {folder} was started. "
                f"Give the same data, or start a new run with --init {folder}."
            )
        return present[key].popleft()

    return Split(list(map(take, saved.train)), list(map(take, saved.valid)), saved.method)
