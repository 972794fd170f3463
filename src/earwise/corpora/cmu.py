"""The feature sets of CMU's 11-785 HW1P2, in each year's form."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

from earwise.corpora.corpus import Corpus, Course, Part, StoredFeatures, Utterance
from earwise.corpora.sources import FeatureFile, load_array
from earwise.corpora.track import Track, run_ends
from earwise.errors import EarwiseError
from earwise.files import read_lines

_PHONES = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W "
    "Y Z ZH"
).split()
_NUMBERS = {"SIL": 0, "[SIL]": 0} | {phone: number for number, phone in enumerate(_PHONES, 1)}
_STARTS, _ENDS = ("<sos>", "[SOS]"), ("<eos>", "[EOS]")
_FOLDERS: dict[str, Part] = {
    "train-clean-100": "train",
    "train-clean-360": "train",
    "dev-clean": "valid",
    "test-clean": "test",
}
_MOST_PARAMETERS = 20_000_000
_FILES_THAT_VOTE = 9


def read(root: Path) -> Corpus | None:
    files = {
        folder: _arrays_in(root / folder / "mfcc")
        for folder in _FOLDERS
        if (root / folder / "mfcc").is_dir()
    }
    if not any(files.values()):
        return None
    width = _usual_width([path for paths in files.values() for path in paths])
    utterances, faults = [], []
    bracketed: set[bool] = set()
    for folder, paths in files.items():
        part = _FOLDERS[folder]
        transcripts = root / folder / "transcript"
        for path in _in_test_order(root, paths) if part == "test" else paths:
            track = None
            if part != "test":
                try:
                    track, in_brackets = _track(transcripts / path.name)
                except EarwiseError as fault:
                    faults.append(fault)
                    continue
                bracketed.add(in_brackets)
            speaker = path.stem.split("-")[0]
            source = FeatureFile(path, width)
            utterances.append(Utterance(f"{folder}/{path.name}", source, part, speaker, track))
    names_wanted = False not in bracketed
    silence = "[SIL]" if names_wanted else "SIL"
    course = Course(("id", "label"), names_wanted if bracketed else None, _MOST_PARAMETERS)
    features = StoredFeatures("stored features", width)
    return Corpus(
        "CMU HW1P2", root, (silence, *_PHONES), utterances, silence, features, course, faults
    )


def _arrays_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.npy"), key=lambda path: path.name)


def _usual_width(paths: list[Path]) -> int:
    """A few files vote, so that one damaged file does not condemn the others."""
    widths: Counter[int] = Counter()
    for path in paths:
        try:
            widths.update(load_array(path).shape[1:2])
        except EarwiseError:
            continue
        if widths.total() == _FILES_THAT_VOTE:
            break
    if not widths:
        raise EarwiseError(f"{paths[0].parent}: holds no (frames, width) array. Download it again.")
    return widths.most_common(1)[0][0]


def _in_test_order(root: Path, paths: list[Path]) -> list[Path]:
    folder = root / "test-clean"
    lists = [path for place in (folder, root) if (path := place / "test_order.csv").is_file()]
    if not lists:
        return paths
    rows = csv.reader(line.replace(";", ",") for _, line in read_lines(lists[0]))
    names = [cell.strip() for row in rows for cell in row if cell.strip().endswith(".npy")]
    if not names:
        raise EarwiseError(f"{lists[0]}: names no .npy file. Restore it from the download.")
    return [folder / "mfcc" / name for name in names]


def _track(path: Path) -> tuple[Track, bool]:
    """The labels between the two marks, and whether this is a year that writes [SIL]."""
    names = load_array(path)
    if names.dtype.kind == "S":
        names = names.astype(str)
    if names.ndim != 1 or len(names) < 3 or names[0] not in _STARTS or names[-1] not in _ENDS:
        raise EarwiseError(f"{path}: not phone names between two marks. Download it again.")
    ends = run_ends(names[1:-1])
    try:
        classes = [_NUMBERS[name] for name in names[ends].tolist()]
    except KeyError as error:
        raise EarwiseError(
            f"{path}: {error} is not one of the 40 phones. Download it again."
        ) from None
    return Track(np.array(classes, np.int16), ends), names[0] == "[SOS]"
