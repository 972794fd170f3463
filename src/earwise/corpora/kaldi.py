"""Kaldi's data folders: wav.scp and utt2spk or text, with or without segments."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from earwise.corpora.clips import LabelKind, Listing
from earwise.corpora.corpus import Utterance
from earwise.corpora.parts import part_of, root_part
from earwise.corpora.sources import Recording, span_of
from earwise.errors import EarwiseError
from earwise.files import LIST_MEGABYTES, read_lines


def read(root: Path, files: Sequence[Path], kind: LabelKind) -> Listing | None:
    folders = [path.parent for path in files if path.name == "wav.scp"]
    # Kaldi keeps copies of a folder's lists below it, for parallel jobs.
    folders = [folder for folder in folders if not set(folder.parents) & set(folders)]
    if not folders:
        return None
    found = [pair for folder in folders for pair in _clips(root, folder, kind)]
    return Listing("Kaldi", [clip for clip, _ in found], [label for _, label in found], [])


def _clips(root: Path, folder: Path, kind: LabelKind) -> Iterator[tuple[Utterance, str | None]]:
    paths = {name: _recording(folder, place) for name, place in _listed(folder / "wav.scp")}
    needs_speakers = kind == "speaker" or (folder / "utt2spk").exists()
    speakers = dict(_listed(folder / "utt2spk")) if needs_speakers else {}
    labels = speakers if kind == "speaker" else dict(_listed(folder / "text"))
    part = part_of(folder.parts[len(root.parts) :], root_part(root))
    for name, recording in _utterances(folder / "segments", paths):
        label = labels.get(name)
        yield Utterance(name, recording, part, speakers.get(name), mark=f"{label} {name}"), label


def _utterances(segments: Path, paths: dict[str, Path]) -> Iterator[tuple[str, Recording]]:
    if not segments.exists():
        yield from ((name, Recording(path)) for name, path in paths.items())
        return
    for name, rest in _listed(segments):
        recording, *times = rest.split()
        if recording not in paths or len(times) != 2:
            raise EarwiseError(
                f"{segments}: {name} needs a recording of wav.scp, a start and an end. Correct it."
            )
        start, end = times[0], "" if times[1] == "-1" else times[1]
        yield name, Recording(paths[recording], span_of(start, end, f"{segments}, {name}"))


def _listed(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in read_lines(path, LIST_MEGABYTES):
        if len(fields := line.split(maxsplit=1)) < 2:
            raise EarwiseError(f"{path}, line {number}: has a name and nothing more. Correct it.")
        yield fields[0], fields[1]


def _recording(folder: Path, place: str) -> Path:
    if place.endswith("|"):
        raise EarwiseError(
            f"{folder / 'wav.scp'}: holds a command ({place[:60]!r}), and Earwise runs none. "
            "List the audio files themselves."
        )
    # A relative path starts from a recipe's top, which is usually a folder or two above.
    paths = [top / place for top in (folder, *folder.resolve().parents[:3], Path())]
    return next(filter(Path.is_file, paths), paths[0])
