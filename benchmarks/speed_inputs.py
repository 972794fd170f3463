"""The inputs of `speed.py`, cut from LibriSpeech and Speech Commands."""

import shutil
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

import soundfile

import earwise
from earwise.corpora.transcripts import Transcripts
from earwise.files import files_below

_LEAST_CLIPS = 60


@dataclass(frozen=True)
class Inputs:
    """One size of them, and the models that were made from it."""

    top: Path

    def __truediv__(self, name: str) -> Path:
        return self.top / name

    def recordings(self, folder: str) -> list[Path]:
        return [path for path in files_below(self / folder) if path.suffix in (".flac", ".wav")]

    def seconds(self, folder: str) -> float:
        return sum(soundfile.info(path).duration for path in self.recordings(folder))


def _in_turn(paths: list[Path], owner: int) -> list[Path]:
    """So that a few files already hold several people, or words."""
    groups = defaultdict(list)
    for path in paths:
        groups[path.parents[owner]].append(path)
    return list(filter(None, chain.from_iterable(zip_longest(*groups.values()))))


def _copy(paths: list[Path], seconds: float, folder: Path, depth: int) -> dict[Path, Path]:
    copies = {}
    for path in paths:
        copies[path] = folder.joinpath(*path.parts[-depth:])
        copies[path].parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copies[path])
        if (seconds := seconds - soundfile.info(path).duration) <= 0:
            return copies
    raise SystemExit(f"The data is {seconds / 60:.0f} minutes short for {folder.name}.")


def make(data: list[Path], seconds: float, inputs: Inputs) -> None:
    files = [path for folder in data for path in files_below(folder)]
    read = {path.parent for path in files if path.name.endswith(".trans.txt")}
    speech = [path for path in files if path.suffix == ".flac" and path.parent in read]
    clips = [path for path in files if "_nohash_" in path.name]
    _copy(_in_turn(clips, 0), max(_LEAST_CLIPS, seconds), inputs / "clips", 2)
    transcripts, english, texts = Transcripts(), earwise.load(), []
    (inputs / "long").mkdir()
    with (
        soundfile.SoundFile(inputs / "long/all.flac", "w", 16_000, 1) as long,
        (inputs / "sound.pcm").open("wb") as pcm,
        (inputs / "phones.ctm").open("w") as labels,
    ):
        for path, copy in _copy(_in_turn(speech, 1), seconds, inputs / "speech", 3).items():
            texts.append(transcripts.of(path))
            copy.with_suffix(".txt").write_text(texts[-1])
            samples = soundfile.read(path, dtype="int16")[0]
            long.write(samples)
            pcm.write(samples.astype("<i2").tobytes())
            labels.write(english.label(path).render("ctm"))
    (inputs / "phones.ctm").rename(inputs / "speech/phones.ctm")
    (inputs / "long/all.txt").write_text("\n".join(texts))


def make_models(inputs: Inputs) -> None:
    earwise.train("keywords", inputs / "clips", inputs / "words", steps=30)
    earwise.train("phones", inputs / "speech", inputs / "run0", steps=100, init="none")
    earwise.enroll(inputs / "speech", inputs / "people.onnx")
    for number in range(1, 10):
        shutil.copytree(inputs / "run0", inputs / f"run{number}")
