"""Labelling, streaming and aligning on one core, beside pocketsphinx.

    python benchmarks/speed.py MODEL FOLDER

FOLDER is a part of LibriSpeech. Linux only, for pinning to a core.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pocketsphinx
import soundfile
from common import decode, phone_loop

import earwise
from earwise.corpora.transcripts import Transcripts

CHUNK_SAMPLES = 1_280
LONG_SECONDS = 3 * 3600
TRANSCRIPTS = Transcripts()


def show(name: str, files: list[Path], work: Callable[[Path], object]) -> None:
    start = time.perf_counter()
    for file in files:
        work(file)
    show_speed(name, files, time.perf_counter() - start)


def show_command(name: str, files: list[Path], verb: str, model: str) -> None:
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "earwise", verb, *files, "--model", model]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = time.perf_counter() - start
    show_speed(f"{verb}, command, {name} ({usage.ru_maxrss / 1024:.0f} MB)", files, seconds)


def show_speed(name: str, files: list[Path], seconds: float) -> None:
    audio_seconds = sum(map(duration, files))
    print(f"{name:<46}{audio_seconds:6.0f} s in {seconds:5.2f} s: {audio_seconds / seconds:4.0f}x")


def duration(file: Path) -> float:
    return soundfile.info(file).duration


def joined(files: list[Path], path: Path) -> Path:
    texts = []
    with soundfile.SoundFile(path, "w", 16_000, 1) as long:
        for file in files:
            if long.frames < LONG_SECONDS * long.samplerate:
                long.write(soundfile.read(file, dtype="int16")[0])
                texts.append(TRANSCRIPTS.of(file))
    path.with_suffix(".txt").write_text("\n".join(texts))
    return path


def read(file: Path) -> np.ndarray:
    return soundfile.read(file, dtype="float32")[0]


def show_stream(model: earwise.Model, files: list[Path]) -> None:
    stream, delays = model.stream(), []

    def listen(file: Path) -> None:
        samples = read(file)
        for end in range(CHUNK_SAMPLES, len(samples) + CHUNK_SAMPLES, CHUNK_SAMPLES):
            for segment in stream.push(samples[end - CHUNK_SAMPLES : end]):
                delays.append(end / 16_000 - segment.end)
        stream.flush()

    show("stream of 80 ms chunks, every 20th file", files, listen)
    median, worst = np.percentile(delays, [50, 99])
    print(f"A segment comes {median:.2f} s after its end; 99% within {worst:.2f} s.")


def show_pocketsphinx(files: list[Path]) -> None:
    loop = phone_loop()
    show("label, pocketsphinx", files, lambda file: decode(loop, read(file)))
    aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    texts = {file: TRANSCRIPTS.of(file).lower() for file in files}

    def align(file: Path) -> None:
        samples = read(file)
        aligner.set_align_text(texts[file])
        decode(aligner, samples)
        aligner.set_alignment()  # a second pass gives the phones
        decode(aligner, samples)

    known = [file for file in files if all(map(aligner.lookup_word, texts[file].split()))]
    show("align, pocketsphinx", known, align)


def main(model: str, folder: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    files = sorted(Path(folder).rglob("*.flac"))
    with tempfile.TemporaryDirectory() as scratch:
        inputs = {
            "one clip": [min(files[:200], key=lambda file: abs(duration(file) - 5))],
            "every 20th file": files[::20],
            "one long file": [joined(files, Path(scratch, "long.flac"))],
        }
        for verb in ("label", "align"):
            for name, chosen in inputs.items():
                show_command(name, chosen, verb, model)
    loaded = earwise.load(model)
    show("label, Python, every 20th file", files[::20], loaded.label)
    show("align, Python, every 20th file", files[::20], lambda file: earwise.align(loaded, file))
    if loaded.metadata.stepping:
        show_stream(loaded, files[::20])
    show_pocketsphinx(files[::100])


if __name__ == "__main__":
    main(*sys.argv[1:])
