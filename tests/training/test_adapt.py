import re

import pytest
from support import QUICK

import earwise


def test_any_inventory_starts_from_the_built_in_model(recordings, tmp_path):
    labels = recordings / "phones.ctm"
    labels.write_text(
        re.sub(r"(?m)(?<= )(?!pau|SIL)([A-Za-z]+)$", r"\1ʰ", labels.read_text()), "utf-8"
    )
    adapted, fresh = (
        earwise.train("phones", recordings, tmp_path / str(init), steps=10, init=init)
        for init in (None, "none")
    )
    assert "ʰ" in earwise.load(adapted).labels[1]
    assert adapted.scores.frame_accuracy > fresh.scores.frame_accuracy + 0.15
    from_file = earwise.evaluate(adapted, recordings).frame_accuracy
    assert from_file == pytest.approx(adapted.scores.frame_accuracy, abs=0.01)
    again = earwise.train("phones", recordings, adapted, steps=11, recipe="default", resume=True)
    assert again.steps == 11


@pytest.mark.parametrize(
    ("options", "built_in", "streams"),
    [
        ({"settings": {"dropout": 0.1}}, True, True),
        ({"recipe": "streaming"}, True, True),
        ({"settings": QUICK}, False, False),
        ({"recipe": "streaming", "settings": {"bands": 20}}, False, True),
    ],
)
def test_another_shape_starts_from_scratch(
    recordings, tmp_path, caplog, options, built_in, streams
):
    caplog.set_level("INFO", "earwise")
    run = earwise.train("phones", recordings, tmp_path / "run", steps=1, **options)
    assert ("built-in model" in caplog.text) == built_in
    assert bool(earwise.inspect(run).stepping) == streams
