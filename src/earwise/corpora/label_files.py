"""Pairing recordings with the files that hold their timed labels."""

from collections import Counter, defaultdict
from pathlib import Path

from earwise.audio.decode import is_audio, stated_rate
from earwise.errors import EarwiseError
from earwise.timeline.formats import audacity, ctm, lab, phn, textgrid
from earwise.timeline.formats.rows import field
from earwise.timeline.segment import Segment


class LabelFiles:
    """A label file beside a recording comes first, then the nearest CTM in a folder above it."""

    def __init__(self, files: list[Path], tier: str | None) -> None:
        self._tier = tier
        self._by_name = {(f.parent, f.name.lower()): f for f in files}
        recordings = [file for file in files if is_audio(file)]
        own_tables = {self._beside(audio, ".ctm") for audio in recordings}
        tables: dict[Path, list[Path]] = defaultdict(list)
        for file in files:
            if file.suffix.lower() == ".ctm" and file not in own_tables:
                tables[file.parent].append(file)
        below: dict[Path, list[Path]] = defaultdict(list)
        for audio in recordings:
            for folder in tables.keys() & set(audio.parents):
                below[folder].append(audio)
        self._from_ctm: dict[Path, list[Segment] | EarwiseError] = {}
        self.names_without_audio: list[str] = []
        for folder in sorted(tables, key=lambda folder: len(folder.parts)):
            self._pair_ctm(folder, tables[folder], below[folder])

    def segments_of(self, audio: Path) -> list[Segment]:
        """Empty where the recording has no timed labels."""
        if path := self._beside(audio, ".textgrid"):
            return textgrid.read(path, self._tier)
        if path := self._beside(audio, ".phn"):
            return phn.read(path, stated_rate(audio))
        for suffix, read in ((".lab", lab.read), (".txt", audacity.read)):
            if (path := self._beside(audio, suffix)) and (segments := read(path)):
                return segments
        if path := self._beside(audio, ".ctm"):
            return _own_ctm(path)
        found = self._from_ctm.get(audio, [])
        if isinstance(found, EarwiseError):
            raise found
        return found

    def _beside(self, audio: Path, suffix: str) -> Path | None:
        return self._by_name.get((audio.parent, audio.stem.lower() + suffix))

    def _pair_ctm(self, folder: Path, tables: list[Path], recordings: list[Path]) -> None:
        wanted = (self._tier or "phon").lower()
        tables = [table for table in tables if wanted in table.stem.lower()] or tables
        by_name: dict[str, list[Path]] = defaultdict(list)
        for audio in recordings:
            relative = "/".join(audio.parts[len(folder.parts) :])
            names = {audio.stem, audio.name, relative, relative.removesuffix(audio.suffix)}
            for name in names | {field(audio.stem)}:
                by_name[name.lower()].append(audio)
        times_named: Counter[str] = Counter()
        for table in tables:
            for name, segments in ctm.read(table).items():
                times_named[name] += 1
                if times_named[name] > 1:
                    raise EarwiseError(
                        f"{folder}: several CTM files label '{name}'. Name the right one "
                        "phones.ctm, or choose it with --tier."
                    )
                matches = by_name.get(name.lower(), [])
                if not matches:
                    self.names_without_audio.append(name)
                for audio in matches:
                    self._from_ctm[audio] = (
                        segments
                        if len(matches) == 1
                        else EarwiseError(
                            f"{audio}: {table.name} calls {len(matches)} files '{name}'. "
                            "Give each its own name, or its path from that file's folder."
                        )
                    )


def _own_ctm(path: Path) -> list[Segment]:
    segments, *others = ctm.read(path).values()
    if others:
        raise EarwiseError(
            f"{path}: has one recording's name, but labels {1 + len(others)}. Name it phones.ctm."
        )
    return segments
