"""Misses and false alarms of wake words, trained or typed, beside microWakeWord's own.

    python benchmarks/score_wake.py WAKE NEGATIVES typed
    python benchmarks/score_wake.py WAKE NEGATIVES trained RUNS [MINUTES]
    python benchmarks/score_wake.py WAKE NEGATIVES peer      # needs pymicro-wakeword

WAKE holds PHRASE/train and PHRASE/test. Misses are counted at the lowest threshold that gives at
most two false alarms in NEGATIVES, and at the default one.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from earwise.audio.decode import AudioFile

EARWISE = [sys.executable, "-m", "earwise"]
ALLOWED, HOLD_STEPS = 2, 60


def show(phrase: str, negatives: str, model: str | Path, data: Path, *options: str) -> list[float]:
    command = [*EARWISE, "eval", model, data, "--negatives", negatives, "--json", *options]
    scores = json.loads(subprocess.check_output(command))
    best = [point for point in scores["trade_off"] if point["false_alarms"] <= ALLOWED][-1]
    usual = scores["at_threshold"]
    figures = [best["missed"], usual["missed"], usual["false_alarms_per_hour"]]
    print(row(phrase, figures), flush=True)
    return figures


def row(name: str, figures: list[float]) -> str:
    return "{}: {:.1%} missed; by default {:.1%}, and {:.2f} an hour".format(name, *figures)


def peer(test: Path, negatives: str) -> None:
    from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

    model, front_end = MicroWakeWord.from_builtin(Model.ALEXA), MicroWakeWordFeatures()

    def scores(path: Path) -> np.ndarray:
        pcm = (np.concatenate(list(AudioFile(path))).clip(-1, 1) * 32_767).astype("<i2").tobytes()
        features = front_end.process_streaming(pcm)
        return np.array([model.process_streaming_prob(each) or 0 for each in features])

    found = np.array([scores(path).max() for path in sorted(test.rglob("*.flac"))])
    heard = np.concatenate(list(map(scores, sorted(Path(negatives).rglob("*.flac")))))
    hours, peaks = len(heard) / 360_000, []
    while len(peaks) <= ALLOWED or peaks[-1] > model.probability_cutoff:
        peaks.append(heard[place := int(heard.argmax())])
        heard[max(0, place - HOLD_STEPS) : place + HOLD_STEPS] = 0
    cutoff = model.probability_cutoff
    alarms = sum(peak > cutoff for peak in peaks) / hours
    print(row("alexa", [np.mean(found <= peaks[ALLOWED]), np.mean(found <= cutoff), alarms]))


def main(wake: str, negatives: str, kind: str, runs: str = "", minutes: str = "3") -> None:
    if kind == "peer":
        peer(Path(wake, "alexa/test"), negatives)
        return
    figures = []
    for test in sorted(Path(wake).glob("*/test")):
        phrase, run = test.parent.name, Path(runs, test.parent.name)
        if kind == "typed":
            figures.append(show(phrase, negatives, "english", test, "--phrase", phrase))
            continue
        start, options = time.perf_counter(), ["--out", run, "--minutes", minutes, "--force"]
        train = [*EARWISE, "train", "keywords", test.with_name("train"), *options]
        subprocess.run(train, check=True, capture_output=True)
        print(f"Trained in {time.perf_counter() - start:.0f} s.", end=" ")
        figures.append(show(phrase, negatives, run, test))
    print(row("Mean", list(np.mean(figures, axis=0))))


if __name__ == "__main__":
    main(*sys.argv[1:])
