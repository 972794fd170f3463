"""Finding the words that were said in a recording."""

import re
from pathlib import Path

from earwise.errors import EarwiseError, reading
from earwise.files import read_lines
from earwise.timeline.formats.rows import NUMBER

_TIMED_ROW = re.compile(rf"{NUMBER}\s+{NUMBER}(\s|$)")
_TIMIT_SPAN = re.compile(r"^0 \d{4,} ")


class Transcripts:
    """A .txt or .lab file of the same name comes first, then LibriSpeech's *.trans.txt."""

    def __init__(self) -> None:
        self._folders: dict[Path, _Folder] = {}

    def of(self, audio: Path) -> str:
        if text := self.find(audio):
            return text
        raise EarwiseError(
            f"{audio}: has no transcript. Put its words in {audio.stem}.txt beside it."
        )

    def find(self, audio: Path) -> str | None:
        if audio.parent not in self._folders:
            self._folders[audio.parent] = _Folder(audio.parent)
        folder = self._folders[audio.parent]
        for ending in (".txt", ".lab"):
            path = folder.files.get(audio.stem.lower() + ending)
            if path and (text := words_in(path)):
                return text
        return folder.listed.get(audio.stem)


class _Folder:
    def __init__(self, folder: Path) -> None:
        with reading(folder):
            self.files = {path.name.lower(): path for path in folder.glob("[!.]*")}
        self.listed = {
            fields[0]: fields[1]
            for name, path in self.files.items()
            if name.endswith(".trans.txt")
            for _, line in read_lines(path)
            if len(fields := line.split(maxsplit=1)) == 2
        }


def words_in(path: Path) -> str:
    """Empty where the file holds timed labels."""
    lines = [line for _, line in read_lines(path)]
    timed = sum(bool(_TIMED_ROW.match(line)) for line in lines)
    if timed >= len(lines) / 2 and (timed > 1 or any("\t" in line for line in lines)):
        return ""
    return _TIMIT_SPAN.sub("", " ".join(lines))
