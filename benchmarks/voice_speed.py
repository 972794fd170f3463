"""Embedding and enrolling on one core, beside Resemblyzer.

    python benchmarks/voice_speed.py READERS

READERS holds `enroll` and `probe`, each with a folder a person. Linux only, for pinning to a core.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from resemblyzer import VoiceEncoder
from threadpoolctl import threadpool_limits

import earwise
from earwise.audio.decode import AudioFile


def speed(embed: Callable[[np.ndarray], object], clips: list[np.ndarray]) -> float:
    embed(clips[0])
    start = time.perf_counter()
    for clip in clips:
        embed(clip)
    return sum(map(len, clips)) / 16_000 / (time.perf_counter() - start)


def show_command(*arguments: str | Path) -> None:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "earwise", *arguments], check=True, capture_output=True)
    print(f"earwise {arguments[0]}: {time.perf_counter() - start:.1f} s")


def main(readers: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    threadpool_limits(1)
    ours, peer = earwise.load("voices"), VoiceEncoder("cpu", verbose=False)
    for part in ("probe", "enroll"):
        clips = [
            np.concatenate(list(AudioFile(path)))
            for path in sorted((readers / part).rglob("*.flac"))[:200]
        ]
        mean_seconds = np.mean(list(map(len, clips))) / 16_000
        # The peer is spared its own trimming and levelling.
        speeds = speed(ours.embed, clips), speed(peer.embed_utterance, clips)
        print(
            f"Clips of {mean_seconds:.0f} s: Earwise {speeds[0]:.0f}x, Resemblyzer {speeds[1]:.0f}x"
        )
    with tempfile.TemporaryDirectory() as scratch:
        people = Path(scratch, "people.onnx")
        show_command("enroll", readers / "enroll", "--out", people)
        show_command("predict", people, readers / "probe", "--out", people.with_suffix(".csv"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
