"""Fit a speaker model's thresholds on readers whom it never heard, and write it as an encoder.

    python tools/calibrate_voices.py MODEL HELD_OUT.csv OUT.onnx

Readers are enrolled from three utterances of a chapter, and probed with 3 s of other chapters.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import earwise
from earwise.audio.decode import AudioFile
from earwise.corpora.people import read_people
from earwise.runtime.metadata import Calibration
from earwise.units import SAMPLE_RATE
from earwise.workflows.people_file import write_people
from earwise.workflows.voiceprints import take_of, voiceprint

TAKES, PROBES_A_CHAPTER, PROBE_SAMPLES = 3, 15, 3 * SAMPLE_RATE
GROUP_SIZES, GROUPS = (1, 2, 4, 8, 12), 300
THRESHOLDS = np.linspace(0, 1, 201)


def embedded(model: earwise.Model, table: str) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """For each chapter: a voiceprint, its probes of 3 s and of 1 s, and its reader's number."""
    chapters = defaultdict(list)
    for clip in read_people(table).utterances:
        chapters[clip.speaker, clip.source.path.stem.split("-")[1]].append(clip.source)
    prints, probes, readers = [], [], []
    for (reader, _), recordings in chapters.items():
        clips = (
            AudioFile(each.path).excerpt(0, SAMPLE_RATE // 2 + PROBE_SAMPLES) for each in recordings
        )
        whole = [
            clip[-PROBE_SAMPLES:] for clip in clips if len(clip) == SAMPLE_RATE // 2 + PROBE_SAMPLES
        ]
        if len(whole) >= TAKES:
            prints.append(voiceprint([take_of(model, each, reader) for each in recordings[:TAKES]]))
            pairs = ((clip, clip[:SAMPLE_RATE]) for clip in whole[:PROBES_A_CHAPTER])
            probes.append(np.array([list(map(model.embed, pair)) for pair in pairs]))
            readers.append(reader)
    return np.stack(prints), probes, np.unique(readers, return_inverse=True)[1]


def above(scores: np.ndarray) -> np.ndarray:
    return 1 - np.sort(scores).searchsorted(THRESHOLDS) / len(scores)


def equal_error(scores: np.ndarray, same: np.ndarray, counted: np.ndarray) -> tuple[float, float]:
    """The threshold and the rate."""
    rejects, accepts = 1 - above(scores[same & counted]), above(scores[~same])
    gaps = rejects - accepts
    return float(np.interp(0, gaps, THRESHOLDS)), float(np.interp(0, gaps, rejects))


def open_set(
    scores: np.ndarray, chapters: np.ndarray, readers: np.ndarray, size: int
) -> np.ndarray:
    """At each threshold, the errors on a group's own people and on strangers."""
    chance, errors = np.random.default_rng(0), []
    for _ in range(GROUPS):
        people = chance.permutation(readers.max() + 1)[:size]
        enrolled = [chance.choice(np.flatnonzero(readers == person)) for person in people]
        best, named = scores[:, enrolled].max(axis=1), people[scores[:, enrolled].argmax(axis=1)]
        known = np.isin(readers[chapters], people)
        own = np.where(named == readers[chapters], best, -1)[known & ~np.isin(chapters, enrolled)]
        errors.append([1 - above(own), above(best[~known])])
    return np.mean(errors, axis=0)


def main(model_name: str, table: str, out: str) -> None:
    model = earwise.load(model_name)
    prints, by_chapter, readers = embedded(model, table)
    probes, short_probes = np.concatenate(by_chapter).swapaxes(0, 1)
    chapters = np.repeat(np.arange(len(prints)), list(map(len, by_chapter)))
    scores, owners = probes @ prints.T, readers[chapters, None]
    _, rate = equal_error(scores, owners == readers, chapters[:, None] != np.arange(len(prints)))
    between_clips, _ = equal_error(
        probes @ probes.T, owners == owners.T, chapters[:, None] != chapters
    )
    errors = [open_set(scores, chapters, readers, size) for size in GROUP_SIZES]
    best = [each.mean(axis=0).argmin() for each in errors]
    rise, for_one = np.polyfit(np.log(GROUP_SIZES), THRESHOLDS[best], 1)
    same = readers[:, None] == readers
    alike = prints @ prints.T
    twins = (alike[~same].max() + np.median(alike[same & ~np.eye(len(same), dtype=bool)])) / 2
    short = [open_set(short_probes @ prints.T, chapters, readers, n).mean(0) for n in GROUP_SIZES]
    fall = np.mean(THRESHOLDS[best] - THRESHOLDS[np.argmin(short, axis=1)])
    fitted = between_clips, for_one, rise, errors[-1][1, best[-1]], twins, fall
    calibration = Calibration(*(round(float(value), 3) for value in fitted))
    write_people(Path(out), model, calibration, {})
    print(f"{len(probes)} probes. Equal error rate {rate:.4f}; open-set error", end=" ")
    print(f"{errors[-1].mean(axis=0).min():.4f} among {GROUP_SIZES[-1]} people,", end=" ")
    print(f"and {short[-1].min():.4f} for 1 s. {calibration}")


if __name__ == "__main__":
    main(*sys.argv[1:])
