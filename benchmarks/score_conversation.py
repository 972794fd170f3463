"""Splice clips into a conversation, and score who the model says speaks when.

    python benchmarks/score_conversation.py MODEL PROBES

PROBES has a folder of clips for each person, and strangers in `_unknown_`. Each clip is one turn.
"""

import random
import sys
import time

import numpy as np

import earwise
from earwise.audio.decode import AudioFile
from earwise.corpora.people import read_people


def frame_labels(segments: list[earwise.Segment], frames: int) -> np.ndarray:
    labels = np.full(frames, "", object)
    for segment in segments:
        labels[round(100 * segment.start) : round(100 * segment.end)] = segment.label
    return labels


def main(model: str, probes: str) -> None:
    clips = read_people(probes).labelled()
    random.Random(0).shuffle(clips)
    turns = [np.concatenate(list(AudioFile(clip.source.path))) for clip in clips]
    truth = np.concatenate(
        [np.full(len(t) // 160, clip.speaker, object) for clip, t in zip(clips, turns, strict=True)]
    )
    sound = np.concatenate([turn[: len(turn) // 160 * 160] for turn in turns])
    start = time.perf_counter()
    answer = frame_labels(earwise.load(model).label(sound).tiers["speakers"], len(truth))
    speed = len(truth) / 100 / (time.perf_counter() - start)
    spoken = frame_labels(earwise.load().label(sound).tiers["phones"], len(truth)) != "SIL"
    right = answer == truth
    print(
        f"{len(clips)} turns, at {speed:.0f}x real time. Right: {right[spoken].mean():.3f} of the "
        f"time that the phone model calls speech, and {right.mean():.3f} of all the time."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
