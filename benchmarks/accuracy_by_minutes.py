"""Validation accuracy against minutes, for the default recipes and the classic ones.

    python benchmarks/accuracy_by_minutes.py LIBRIPHONE HW4 SPEECH_COMMANDS RUNS PICTURE.png

It takes about 35 minutes, and skips the runs that RUNS already holds. Each point of a default
recipe is a whole command from a cold cache, and gets a line of `training_shares.py`'s figures.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import earwise
from earwise.evaluation.history import read_history

HERE = Path(__file__).parent
Points = list[tuple[float, float]]


def output_of(kept: Path, script: str, *arguments: object) -> str:
    if not kept.exists():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, HERE / script, *map(str, arguments)]
            text = subprocess.check_output(command, env=os.environ | {"EARWISE_CACHE": cache})
        kept.write_bytes(text)
    return kept.read_text()


def trained(task: str, data: str, run: Path, *options: object) -> dict[str, float]:
    arguments = task, data, "--out", run, "--force", *options
    text = output_of(run.with_name(f"{run.name}.txt"), "training_shares.py", *arguments)
    return json.loads(text.splitlines()[-1])


def annealed(task: str, data: str, runs: Path, budgets: list[float], *options: str) -> Points:
    points = []
    for minutes in budgets:
        run = runs / "-".join([task, *options[1:], str(minutes)])
        figures = trained(task, data, run, "--minutes", minutes, *options)
        field = {"phones": "frame_accuracy", "speakers": "top_1", "keywords": "accuracy"}[task]
        points.append((minutes, getattr(earwise.evaluate(run, data), field)))
        print(run.name, f"{points[-1][1]:.4f}", json.dumps(figures), flush=True)
    return points


def classic(task: str, data: str, runs: Path, recipe: str, *budget: object) -> Points:
    """One run on Earwise's loop, at each of its validations."""
    trained(task, data, runs / recipe, "--recipe", recipe, *budget)
    rows = read_history(runs / recipe / "metrics.jsonl")
    points = [(row.seconds / 60, row.valid_accuracy) for row in rows if row.valid_accuracy]
    print(recipe, "at {:.1f} minutes: {:.4f}".format(*points[-1]), flush=True)
    return points


def plain_loop(data: str, runs: Path) -> Points:
    text = output_of(runs / "plain.txt", "plain_mlp.py", data, "--minutes", 0.5, 1.5, 5)
    print("plain loop:", "; ".join(text.splitlines()), flush=True)
    return [tuple(map(float, line.split())) for line in text.splitlines()]


def main(libriphone: str, hw4: str, commands: str, folder: str, picture: str) -> None:
    (runs := Path(folder)).mkdir(parents=True, exist_ok=True)
    phones, speakers = ("phones", libriphone, runs), ("speakers", hw4, runs)
    keywords = "keywords", commands, runs
    panels = {
        "Phones: libriphone": {
            "Earwise": annealed(*phones, [0.5, 1.5, 5]),
            "libriphone-mlp, as a plain loop": plain_loop(libriphone, runs),
        },
        "Speakers: 600, as HW4 features": {
            "Earwise": annealed(*speakers, [0.3, 0.75, 2.5]),
            "speaker-transformer": classic(*speakers, "speaker-transformer", "--steps", 4_000),
        },
        "Keywords: 11 of Speech Commands": {
            "Earwise": annealed(*keywords, [0.5, 1, 3]),
            "deep-kws": classic(*keywords, "deep-kws", "--minutes", 2),
            "Earwise, from scratch": annealed(*keywords, [0.5, 1, 3], "--init", "none"),
        },
    }
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for name, points in lines.items():
            axes.plot(*zip(*points, strict=True), "o-", label=name, markersize=4)
        axes.set(title=title, xlabel="Minutes", ylabel="Validation accuracy", xlim=(0, None))
        axes.legend(loc="best")
        axes.grid(alpha=0.25)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
