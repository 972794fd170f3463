import json
import shutil

import numpy as np
import pytest
from praatio import textgrid
from support import DEMO, agreement

import earwise
from earwise import EarwiseError, Timeline
from earwise.timeline.formats import ctm

CLIP = DEMO / "test/slt/slt-test-00.opus"
TEXTS = [line.split(" ", 1)[1] for line in (CLIP.parent / "slt.trans.txt").read_text().splitlines()]
TEXT, WORDS = TEXTS[0], TEXTS[0].rstrip(".").split()


def test_phones_agree_with_the_synthesisers_times(model, caplog):
    shares = []
    for name, segments in ctm.read(DEMO / "test/phones.ctm").items():
        timeline = earwise.align(model, DEMO / "test" / name.split("-")[0] / f"{name}.opus")
        named = [earwise.Segment(s.start, s.end, s.label.replace("pau", "SIL")) for s in segments]
        shares.append(agreement(timeline, Timeline(name, 0, {"phones": named})))
    assert np.mean(shares) > 0.85 and not caplog.records


def test_words_span_their_phones(model, speech):
    timeline = earwise.align(model, speech, TEXT)
    assert timeline.tiers == earwise.align(model, CLIP).tiers
    words, phones = timeline.tiers.values()
    assert [word.label for word in words] == WORDS
    inside = [p for word in words for p in phones if word.start <= p.start < p.end <= word.end]
    assert inside == [phone for phone in phones if phone.label != "SIL"]
    assert (phones[0].start, phones[-1].end) == (0, timeline.duration)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeff\r\n" + TEXT.replace(" ", ",\r\n", 2)),
        ("A.LAB", TEXT.upper()),
        ("a.txt", f"0 46797 {TEXT}"),
        ("1-2.trans.txt", f"b other words\na {TEXT}"),
    ],
)
def test_transcripts_are_found_as_people_save_them(model, name, text, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    found = earwise.align(model, shutil.copy(CLIP, tmp_path / "a.opus"))
    assert found.tiers["phones"] == earwise.align(model, CLIP).tiers["phones"]


def test_a_transcript_that_does_not_match_is_flagged(model, speech, caplog):
    with pytest.raises(EarwiseError, match="does not match"):
        earwise.align(model, speech, "seven musicians played chess in a very small village")
    words = earwise.align(model, speech, " ".join(WORDS[:-5])).tiers["words"]
    assert words[-1].label == "_unknown_" and "has other speech" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"), [("...", "no words"), ("the 马", r"\(马\).*dictionary")]
)
def test_unusable_text_is_explained(model, speech, text, cause):
    with pytest.raises(EarwiseError, match=cause):
        earwise.align(model, speech, text)


def test_a_corpus_is_aligned_past_a_file_without_a_transcript(cli, run, recordings, tmp_path):
    shutil.copy(CLIP, recordings / "alone.opus")
    out = tmp_path / "out"
    finished = cli("align", recordings, "--model", run.folder, "--format", "textgrid", "--out", out)
    assert finished.code == 1 and "alone.opus: has no transcript" in finished.err
    grids = [textgrid.openTextgrid(str(path), False) for path in out.glob("*/*.TextGrid")]
    assert [grid.tierNames for grid in grids] == [("words", "phones")] * 24


def test_the_command_takes_text_a_dictionary_and_a_tier(cli, run, tmp_path):
    (tmp_path / "own.dict").write_text("zzz AW1 ER0\n")
    options = "align", CLIP, "--model", run.folder, "--dictionary", tmp_path / "own.dict"
    text = " ".join(["zzz", *WORDS[1:]])
    tiers = json.loads(cli(*options, "--text", text, "--format", "json", "--ipa").out)["tiers"]
    assert [phone["label"] for phone in tiers["phones"][:3]] == ["SIL", "aʊ", "ɝ"]
    rows = cli(*options, "--format", "ctm", "--tier", "words").out.splitlines()
    assert [row.split()[4] for row in rows] == WORDS


def test_no_output_replaces_a_transcript(cli, run, tmp_path):
    shutil.copy(CLIP, tmp_path / "a.opus")
    (tmp_path / "a.txt").write_text(TEXT)
    options = "--model", run.folder, "--format", "audacity", "--force", "--out", tmp_path
    assert "holds a transcript" in cli("align", tmp_path, *options).err
    assert (tmp_path / "a.txt").read_text() == TEXT
