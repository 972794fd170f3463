"""What each format version stored must open, whole, in every later Earwise."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

import earwise
from earwise.evaluation.history import read_history
from earwise.runtime.metadata import FORMAT_VERSION

HERE = Path(__file__).parent
answers = runpy.run_path(HERE / "make.py")["answers"]


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return shutil.copytree(HERE / f"version-{request.param}", tmp_path / "stored")


def test_models_give_the_answers_that_they_gave(stored):
    for name, expected in json.loads((stored / "answers.json").read_text()).items():
        given = answers(earwise.load(stored / name), stored / "data/sentence0/slt_nohash_0.flac")
        assert given == [pytest.approx(row, abs=1e-3) for row in expected]


@pytest.mark.parametrize("task", ["phones", "speakers", "keywords"])
def test_runs_are_reported_started_from_and_resumed(stored, task):
    run, data = stored / task, stored / "data"
    before = read_history(run / "metrics.jsonl")
    assert task in earwise.report([run], stored / "a.html").read_text(encoding="utf-8")
    assert earwise.train(task, data, stored / "next", init=run, steps=1).steps == 1
    assert earwise.train(task, data, run, resume=True, steps=152).steps == 152
    after = read_history(run / "metrics.jsonl")
    assert after[: len(before)] == before and after[-1].train_loss < 1.2 * before[-1].train_loss


def test_enrolled_people_can_be_changed(stored):
    labels = earwise.enroll(None, stored / "people.onnx", remove=["awb"]).labels
    assert labels == ["kal16", "rms", "slt", "_unknown_"]
