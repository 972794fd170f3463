"""A table with a row a clip: its file, its label, and perhaps a start and an end."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.corpora.clips import LabelKind, Listing
from earwise.corpora.corpus import Utterance
from earwise.corpora.parts import part_named, part_of, root_part
from earwise.corpora.sources import Recording, Source, span_of
from earwise.corpora.table_rows import SUFFIXES, Row, rows_of
from earwise.errors import EarwiseError

_COLUMNS = {
    "file": "path filepath file filename audio audiopath audiofile audiofilepath wav wavpath clip",
    "speaker": "speaker speakerid speakername spk spkid clientid person",
    "start": "start starttime begin offset",
    "end": "end endtime stop",
    "part": "split part",
}
_LABELS = {
    "speaker": f"{_COLUMNS['speaker']} label name",
    "word": "label word keyword command phrase class text sentence",
    "phone": "phone phoneme label",
    "text": "text sentence transcript transcription",
}
_NAMES = {
    kind: {field: names.split() for field, names in (_COLUMNS | {"label": labels}).items()}
    for kind, labels in _LABELS.items()
}
_TIMELINE = {"file", "tier", "start", "end", "label", "score"}
_OWN_OUTPUTS = {"file", "label", "score"}, _TIMELINE, _TIMELINE | {"speaker"}


def read(root: Path, files: Sequence[Path], kind: LabelKind) -> Listing | None:
    """`root` is a folder, or the table itself."""
    places = [root] if root.is_file() else files
    tables = {
        path: rows
        for path in places
        if path.suffix.lower() in SUFFIXES and (rows := rows_of(path, partial(_is_header, kind)))
    }
    if not tables:
        return None
    splits = [path for path in tables if part_named(path.stem) or part_named(path.parent.name)]
    chosen = splits or [path for path in tables if path.stem == "validated"] or list(tables)
    if not splits and len(chosen) > 1:
        names = ", ".join(path.name for path in chosen)
        raise EarwiseError(f"{root}: holds several tables ({names}). Give one of them as the data.")
    top = root.parent if root.is_file() else root
    finder, faults = _Finder(files), []
    clips: dict[Source, tuple[Utterance, str]] = {}
    for table in chosen:
        for row in tables[table]:
            try:
                clip, label = _clip(top, table, row, finder, kind)
                if clips.setdefault(clip.source, (clip, label))[1] != label:
                    raise EarwiseError(f"{table}: gives {clip.name} two {kind}s. Keep one row.")
            except EarwiseError as fault:
                faults.append(fault)
    labels = [label for _, label in clips.values()]
    if clips and not any(labels):
        raise EarwiseError(f"{chosen[0]}: its {kind} column is empty. Fill it in for each row.")
    return Listing("a table", [clip for clip, _ in clips.values()], [*labels], faults)


def _is_header(kind: LabelKind, columns: Collection[str]) -> bool:
    needed = ("file", "label", "start") if kind == "phone" else ("file", "label")
    named = all(set(_NAMES[kind][field]) & set(columns) for field in needed)
    return named and set(columns) not in _OWN_OUTPUTS


def _clip(
    top: Path, table: Path, row: Row, finder: _Finder, kind: LabelKind
) -> tuple[Utterance, str]:
    line, cells = row
    file, speaker, start, end, split, label = (
        next((cells[n] for n in names if n in cells), "") for names in _NAMES[kind].values()
    )
    speaker = label if kind == "speaker" else speaker
    where, name = f"{table}, line {line}", file.replace("\\", "/")
    path = finder.find(table.parent, name, where)
    span = span_of(start, end, where, cells.get("duration", "")) if start or end else None
    folders = (*table.parent.parts[len(top.parts) :], *Path(name).parts[-3:-1])
    part = part_of((*folders, table.stem, split), root_part(top))
    name += f" at {span[0]:g} s" if span else ""
    mark = f"{label} {name}"
    return Utterance(name, Recording(path, span), part, speaker or None, mark=mark), label


class _Finder:
    """A table's paths may be from another machine, or lack a folder or an ending."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in filter(is_audio, files):
            self._by_name[path.name.casefold()].append(path)
            self._by_name[path.stem.casefold()].append(path)

    def find(self, folder: Path, name: str, where: str) -> Path:
        if "\0" not in name and (folder / name).is_file():
            return folder / name
        *folders, last = name.casefold().split("/")
        found = self._by_name.get(last, [])
        for depth, folder_name in enumerate(reversed(folders), 2):
            if len(found) > 1:
                found = [p for p in found if p.parts[-depth:][0].casefold() == folder_name]
        if len(found) != 1:
            cause = "could be several recordings" if found else "does not exist"
            raise EarwiseError(f"{where}: {name!r} {cause}. Give its path from the table's folder.")
        return found[0]
