"""Gather and label the built-in English model's training speech that has only words.

    python tools/label_english.py DATA ALIGNER OUT

DATA holds the public sets that docs/english-model.md names, and ALIGNER is a model trained on
`read-speech/train`. OUT gets a link and a CTM file for each recording that aligns well.
"""

import csv
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import earwise
from earwise.corpora.transcripts import Transcripts
from earwise.workflows.align import Aligner

MOST_CLIPS_A_SPEAKER = {"librispeech": 60, "common-voice": 25, "commands": 2}
LEAST_WORD_SCORE = 0.02
Clip = tuple[str, Path, str]
"""The speaker, the recording and its words."""


def librispeech(data: Path) -> Iterator[Clip]:
    labelled = {path.name for path in data.glob("read-speech/*/*/*/*.flac")}
    transcripts = Transcripts()
    for folder in ("librispeech-dev-other", "librispeech-three-readers"):
        for path in sorted(data.glob(f"extra/{folder}/*/*/*.flac")):
            if path.name not in labelled:
                yield path.stem.split("-")[0], path, transcripts.of(path)


def common_voice(data: Path) -> Iterator[Clip]:
    folder = data / "extra/common-voice-13"
    with (folder / "validated.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if (path := folder / "clips" / row["path"]).exists():
                yield row["client_id"][:12], path, row["sentence"]
    folder = data / "extra/common-voice-1"
    with (folder / "cv-valid-dev.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):  # which names no speakers
            yield Path(row["filename"]).stem, folder / row["filename"], row["text"]


def commands(data: Path) -> Iterator[Clip]:
    lists = (path.read_text().split() for path in data.glob("commands/*_list.txt"))
    held_out = {Path(name).name.split("_")[0] for names in lists for name in names}
    clips = data.glob("commands/[a-z]*/*.wav")
    for path in sorted(
        clips, key=lambda path: zlib.crc32(f"{path.parent.name}{path.name}".encode())
    ):
        if (speaker := path.name.split("_")[0]) not in held_out:
            yield speaker, path, path.parent.name


def main(data: Path, model: Path, out: Path) -> None:
    aligner = Aligner(model, None, warns=False)
    for name, clips in zip(
        MOST_CLIPS_A_SPEAKER, (librispeech(data), common_voice(data), commands(data)), strict=True
    ):
        kept: Counter[str] = Counter()
        seconds, refused = 0.0, 0
        for speaker, path, text in clips:
            if kept[speaker] == MOST_CLIPS_A_SPEAKER[name]:
                continue
            try:
                timeline = aligner.align(path, text, 16_000, None)
            except earwise.EarwiseError:
                timeline = None
            if not timeline or min(w.score for w in timeline.tiers["words"]) < LEAST_WORD_SCORE:
                refused += 1
                continue
            link = out / name / speaker / f"{kept[speaker]}-{path.name}"
            timeline.save(link.with_suffix(".ctm"))
            link.symlink_to(path.resolve())
            kept[speaker] += 1
            seconds += timeline.duration
        print(
            f"{name}: {kept.total()} recordings by {len(kept)} speakers, {seconds / 3600:.1f} "
            f"hours; {refused} left out.",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
