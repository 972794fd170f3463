"""Gather and label the built-in English model's training speech that has only words.

    python tools/label_english.py DATA ALIGNER TRANSCRIPTS OUT

DATA holds the public sets that docs/english-model.md names, ALIGNER is a model trained on
`read-speech/train`, and TRANSCRIPTS is what transcribe_english.py wrote. OUT gets a link and a CTM
file for each recording that aligns well. Those that it already holds are kept.
"""

import csv
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import earwise
from earwise.audio.decode import stated_duration
from earwise.corpora.transcripts import Transcripts
from earwise.workflows.align import Aligner

MOST_CLIPS_A_SPEAKER = {
    "librispeech": 200,
    "common-voice": 60,
    "commands": 2,
    "speechocean762": 20,
    "machine-transcribed": 1,
}
LEAST_WORD_SCORE, LEAST_MEAN_SCORE = 0.02, 0.55
CHECKED_BY_PEOPLE = "librispeech", "common-voice"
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


def speechocean(data: Path) -> Iterator[Clip]:
    folder = data / "extra/speechocean762"
    texts = dict(_pairs(folder / "train/text"))
    for name, file in _pairs(folder / "train/wav.scp"):
        yield Path(file).parent.name, folder / file, texts[name]


def machine_transcribed(data: Path, table: Path) -> Iterator[Clip]:
    for file, text in _pairs(table):
        speaker = Path(file).stem.split("-")[0]
        if not (data / "read-speech/train" / speaker).exists():  # who may be held out
            yield speaker, data / file, text


def _pairs(table: Path) -> Iterator[list[str]]:
    return (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())


def fits(timeline: earwise.Timeline, is_checked: bool) -> bool:
    """In a checked transcript, one word that fits badly is more likely hard than wrong."""
    scores = [word.score for word in timeline.tiers["words"]]
    mostly_fits = min(scores) > 0 and sum(scores) / len(scores) >= LEAST_MEAN_SCORE
    return min(scores) >= LEAST_WORD_SCORE or (is_checked and mostly_fits)


def main(data: Path, model: Path, transcripts: Path, out: Path) -> None:
    aligner = Aligner(model, None, warns=False)
    sets = [read(data) for read in (librispeech, common_voice, commands, speechocean)]
    sets.append(machine_transcribed(data, transcripts))
    for name, clips in zip(MOST_CLIPS_A_SPEAKER, sets, strict=True):
        kept: Counter[str] = Counter()
        seconds, refused = 0.0, 0
        for speaker, path, text in clips:
            if kept[speaker] == MOST_CLIPS_A_SPEAKER[name]:
                continue
            link = out / name / speaker / f"{kept[speaker]}-{path.name}"
            if not link.exists():
                try:
                    timeline = aligner.align(path, text, 16_000, None)
                except earwise.EarwiseError:
                    timeline = None
                if not timeline or not fits(timeline, name in CHECKED_BY_PEOPLE):
                    refused += 1
                    continue
                timeline.save(link.with_suffix(".ctm"))
                link.symlink_to(path.resolve())
            kept[speaker] += 1
            seconds += stated_duration(path)
        print(
            f"{name}: {kept.total()} recordings by {len(kept)} speakers, {seconds / 3600:.1f} "
            f"hours; {refused} left out.",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
