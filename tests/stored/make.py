"""Make the files that stand for a new format version. Those of a released one never change.

python tests/stored/make.py FOLDER
"""

import json
import sys
from pathlib import Path

import soundfile

import earwise
from earwise.runtime.built_in import VOICES
from earwise.workflows.people_file import write_people

DEMO = Path(__file__).parents[2] / "demo/corpus/valid"
SMALL = {"width": 16, "blocks": 1, "bands": 16, "batches.size": 4, "precision": "float32"}


def make_data(folder):
    """Half a second of two sentences by four voices. It is laid out for all three tasks."""
    for path in DEMO.glob("*/*-0[01].opus"):
        clip = folder / f"sentence{path.stem[-1]}/{path.parent.name}_nohash_0.flac"
        clip.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(clip, soundfile.read(path, 8_000)[0], 16_000)
        earwise.load().label(clip).save(clip.with_suffix(".txt"))


def answers(model, clip):
    if model.metadata.task == "phones":
        return [[s.label, s.start, s.score] for s in model.label(clip).tiers["phones"]]
    return [list(model.identify(clip))]


def main(folder):
    make_data(folder / "data")
    for task in ("phones", "speakers", "keywords"):
        settings = SMALL | {"embedding": 16} if task == "speakers" else SMALL
        earwise.train(task, folder / "data", folder / task, steps=150, settings=settings)
        (folder / task / ".lock").unlink(missing_ok=True)
    encoder, clips = earwise.load(folder / "speakers"), sorted(folder.glob("data/*0/*.flac"))
    people = {clip.name.split("_")[0]: [encoder.embed(clip)[None]] for clip in clips}
    calibration = earwise.load(VOICES).metadata.enrolment.calibration
    write_people(folder / "people.onnx", encoder, calibration, people)
    names = "phones", "speakers", "keywords", "people.onnx"
    given = {name: answers(earwise.load(folder / name), clips[-1]) for name in names}
    (folder / "answers.json").write_text(json.dumps(given))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
