import numpy as np
import pytest
from support import QUICK

import earwise
from earwise import EarwiseError
from earwise.corpora.inventory import match_classes
from earwise.corpora.phones import read_phones
from earwise.runtime.aligner import _NAT
from earwise.workflows.aligned_labels import with_labels


def test_labels_from_transcripts_agree_with_the_synthesisers(recordings):
    timed = read_phones(recordings)
    (recordings / "phones.ctm").unlink()
    aligned = with_labels(read_phones(recordings))
    places, _ = match_classes(timed.classes, aligned.classes)
    truths = {u.name: u.track.renumbered(places) for u in timed.utterances}
    agreeing = [
        np.mean(u.track.per_frame() == truths[u.name].resized(u.track.frames).per_frame())
        for u in aligned.utterances
    ]
    assert len(agreeing) == len(truths) and np.mean(agreeing) > 0.65


def test_the_built_in_model_is_trained_on_with_transcripts_alone(recordings, tmp_path, caplog):
    (recordings / "phones.ctm").unlink()
    (recordings / "slt/slt-valid-00.txt").write_text("zebra " * 30)
    run = earwise.train("phones", recordings, tmp_path / "run", steps=2, init="english")
    assert "slt-valid-00.opus: its transcript does not match" in caplog.text
    assert earwise.load(run).metadata.trained_on.layout == "audio with transcripts"
    scores = earwise.evaluate(run, recordings)
    assert "validation" in scores.scored and scores.frame_accuracy > 0.6


def test_a_run_keeps_its_alignments_when_the_aligner_changes(recordings, tmp_path, monkeypatch):
    (recordings / "phones.ctm").unlink()
    run = earwise.train("phones", recordings, tmp_path / "run", steps=2, settings=QUICK)
    monkeypatch.setattr("earwise.runtime.aligner._PAUSE_COST", 500 * _NAT)
    assert "validation" in earwise.evaluate(run, recordings).scored
    monkeypatch.delattr("earwise.workflows.align.Aligner.align")
    assert earwise.train("phones", recordings, run, steps=4, resume=True).steps == 4


def test_no_labels_of_any_kind_is_explained(recordings):
    for path in (recordings / "phones.ctm", *recordings.rglob("*.txt")):
        path.unlink()
    with pytest.raises(EarwiseError, match="timed labels or a transcript"):
        with_labels(read_phones(recordings))
