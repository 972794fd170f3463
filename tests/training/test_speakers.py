import signal

import pytest
import torch
from support import DEMO, csv_rows, make_hw4

import earwise
from earwise import EarwiseError
from earwise.training.export import read_weights

SMALL = {
    "default": {},
    "speaker-conformer": {"width": 16, "blocks": 1, "size": 16},
    "speaker-transformer-simple": {"warmup_steps": 1, "rate": 5e-3, "size": 8},
    "speaker-transformer": {"warmup_steps": 1, "width": 16, "rate": 1e-2, "size": 8},
}


@pytest.mark.parametrize("recipe", SMALL)
def test_each_recipe_writes_the_courses_submission(tmp_path, recipe):
    answers = make_hw4(tmp_path / "data/Dataset")
    options = {"recipe": recipe, "settings": SMALL[recipe], "steps": 60}
    run = earwise.train("speakers", tmp_path / "data", tmp_path / "run", **options)
    earwise.predict(run, tmp_path / "data", tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv") == [["Id", "Category"], *answers]
    scores = earwise.evaluate(run, tmp_path / "data")
    assert "saved validation" in scores.scored and (scores.clips, scores.top_1) == (6, 1)
    assert earwise.inspect(tmp_path / "data").speakers == 6


def test_recordings_are_learnt_from_scratch_and_resume_exactly(recordings, tmp_path):
    def interrupt(progress):
        if progress.stage == "Training" and progress.done > 0.5:
            signal.raise_signal(signal.SIGINT)

    options = {"init": "none", "steps": 40, "settings": {"speeds": [1.2], "copies": 1}}
    whole = earwise.train("speakers", recordings, tmp_path / "a", **options)
    with pytest.raises(KeyboardInterrupt):
        earwise.train("speakers", recordings, tmp_path / "b", on_progress=interrupt, **options)
    again = earwise.train("speakers", recordings, tmp_path / "b", resume=True, **options)
    torch.testing.assert_close(read_weights(whole.model), read_weights(again.model), rtol=0, atol=0)
    assert earwise.load(whole).labels == ["awb", "kal16", "rms", "slt"]
    assert earwise.evaluate(whole, DEMO / "test").top_1 > 0.95


def test_the_built_in_encoder_knows_the_people_after_one_step(cli, recordings, tmp_path):
    (recordings / "slt").rename(recordings / "=<b>")
    finished = cli("train", "speakers", recordings, "--out", tmp_path / "run", "--steps", 1)
    assert "built-in model" in finished.err and "Top-1 accuracy 1.000" in finished.out
    assert "DET curve" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    earwise.predict(tmp_path / "run", DEMO / "test/slt", tmp_path / "out.csv")
    assert {row[1] for row in csv_rows(tmp_path / "out.csv")[1:]} == {"'=<b>"}


def test_the_tasks_are_not_mixed_up(run, recordings, tmp_path):
    make_hw4(tmp_path / "hw4")
    slips = {
        "is for phones": lambda: earwise.train(
            "speakers", recordings, tmp_path / "a", recipe="cmu-mlp"
        ),
        "model for phones": lambda: earwise.train("speakers", recordings, tmp_path / "a", init=run),
        "has no phones": lambda: earwise.train("phones", tmp_path / "hw4", tmp_path / "a"),
        "model for speakers": lambda: earwise.align("voices", [0.0], "a"),
        "one for speakers": lambda: earwise.load().embed([0.0]),
    }
    for message, slip in slips.items():
        with pytest.raises(EarwiseError, match=message):
            slip()
