"""List the speech that the built-in voice encoder learns from, and the readers who are held out.

    python tools/gather_voices.py DATA

DATA holds the public sets that docs/voices-model.md names. It gets voices-train.csv and
voices-held-out.csv.
"""

import csv
import random
import sys
from collections import defaultdict
from pathlib import Path

HELD_OUT_READERS, LEAST_HELD_OUT_CHAPTERS = 16, 3
MOST_CLIPS_A_READER, MOST_NOISES = 40, 60
Voices = dict[str, list[Path]]


def readers(data: Path) -> Voices:
    patterns = "read-speech/train/**/*.flac", "extra/librispeech-*/**/*.flac"
    files = {path.name: path for pattern in patterns for path in sorted(data.glob(pattern))}
    voices = defaultdict(list)
    for name, path in sorted(files.items()):
        voices[f"librispeech-{name.split('-')[0]}"].append(path)
    return voices


def others(data: Path) -> Voices:
    test_clips = (data / "commands/testing_list.txt").read_text().split()
    held_out = {Path(name).name.split("_")[0] for name in test_clips}
    voices = defaultdict(list)
    for path in sorted(data.glob("commands/[a-z]*/*.wav")):
        if (speaker := path.name.split("_")[0]) not in held_out:
            voices[f"commands-{speaker}"].append(path)
    for line in (data / "extra/speechocean762/train/wav.scp").read_text().splitlines():
        path = data / "extra/speechocean762" / line.split()[1]
        voices[f"speechocean-{path.parent.name}"].append(path)
    # So that noise alone lands far from every person.
    noises = sorted(data.glob("noise/train/*/*.ogg"))
    return voices | {"noise": random.Random(0).sample(noises, MOST_NOISES)}


def write(table: Path, voices: Voices) -> None:
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = [(p.relative_to(table.parent), name) for name, ps in voices.items() for p in ps]
        csv.writer(file).writerows([("path", "speaker"), *rows])
    print(f"{table}: {len(rows)} recordings of {len(voices)} voices.")


def main(data: Path) -> None:
    chance, voices = random.Random(0), readers(data)
    varied = [
        name
        for name, paths in voices.items()
        if len({path.name.split("-")[1] for path in paths}) >= LEAST_HELD_OUT_CHAPTERS
    ]
    held_out = {name: voices.pop(name) for name in chance.sample(varied, HELD_OUT_READERS)}
    voices = {n: chance.sample(ps, min(len(ps), MOST_CLIPS_A_READER)) for n, ps in voices.items()}
    write(data / "voices-train.csv", voices | others(data))
    write(data / "voices-held-out.csv", held_out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
