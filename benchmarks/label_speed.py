"""Labelling speed on one core, beside pocketsphinx's phone loop (`pip install pocketsphinx`).

    python benchmarks/label_speed.py MODEL FOLDER

FOLDER holds 16 kHz FLAC files, as LibriSpeech does. Linux only, for pinning to a core.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pocketsphinx
import soundfile

import earwise

HOUR = 3600


def show(name: str, audio_seconds: float, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    print(f"{name:<28}{audio_seconds:7.0f} s in {seconds:6.2f} s: {audio_seconds / seconds:5.0f}x")


def command(model: str, name: str, files: list[Path]) -> None:
    def run() -> None:
        arguments = [sys.executable, "-m", "earwise", "label", *files, "--model", model]
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        print(f"{usage.ru_maxrss / 1024:4.0f} MB  ", end="")

    show(name, duration(files), run)


def duration(files: list[Path]) -> float:
    return sum(soundfile.info(file).duration for file in files)


def phone_loop(files: list[Path]) -> None:
    phones = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
    decoder = pocketsphinx.Decoder(allphone=phones, lm=None, lw=2.0, loglevel="FATAL")
    for file in files:
        decoder.start_utt()
        decoder.process_raw(soundfile.read(file, dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        assert list(decoder.seg())


def main(model: str, folder: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    files = sorted(Path(folder).rglob("*.flac"))
    command(model, "command, one clip", [min(files[:200], key=lambda f: abs(duration([f]) - 5))])
    command(model, "command, every 20th file", files[::20])
    with tempfile.TemporaryDirectory() as scratch:
        long = Path(scratch, "long.flac")
        with soundfile.SoundFile(long, "w", 16_000, 1) as joined:
            for file in files:
                if joined.frames < 3 * HOUR * joined.samplerate:
                    joined.write(soundfile.read(file, dtype="int16")[0])
        command(model, "command, one long file", [long])
    loaded = earwise.load(model)
    show(
        "Python, every 20th file", duration(files[::20]), lambda: [*map(loaded.label, files[::20])]
    )
    show("pocketsphinx, every 100th", duration(files[::100]), lambda: phone_loop(files[::100]))


if __name__ == "__main__":
    main(*sys.argv[1:])
