"""Machine-made transcripts for the built-in English model's training speech that has none.

    python tools/transcribe_english.py DATA OUT.tsv [MOST_RECORDINGS]

Needs `transformers`, and downloads the teacher. A line of OUT.tsv is a path and its words.
"""

import csv
import random
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from earwise.audio.decode import AudioFile
from earwise.units import SAMPLE_RATE

TEACHER = "facebook/wav2vec2-base-960h"


def untranscribed(data: Path) -> list[Path]:
    labelled = {path.name for path in data.glob("read-speech/*/*/*/*.flac")}
    for table in data.glob("extra/common-voice-13/*.tsv"):
        with table.open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            labelled |= {row["path"] for row in rows}
    readers = sorted(data.glob("extra/librispeech-251-readers/*.flac"))
    clips = sorted(data.glob("extra/common-voice-13/clips/*.mp3"))
    random.Random(0).shuffle(clips)
    return [path for path in readers + clips if path.name not in labelled]


@torch.no_grad()
def main(data: str, out: str, most: str | None = None) -> None:
    processor = Wav2Vec2Processor.from_pretrained(TEACHER)
    teacher = Wav2Vec2ForCTC.from_pretrained(TEACHER, dtype=torch.bfloat16)
    with open(out, "w", encoding="utf-8") as table:
        for path in untranscribed(Path(data))[: most and int(most)]:
            samples = np.concatenate(list(AudioFile(path)))
            values = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
            (text,) = processor.batch_decode(teacher(values.bfloat16()).logits.argmax(dim=2))
            print(path.relative_to(data).as_posix(), text, sep="\t", file=table, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
