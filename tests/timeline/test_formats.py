import csv
import io
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import OUTSIDE, needs_outside_files

from earwise import EarwiseError, Segment, Timeline
from earwise.timeline.formats import audacity, textgrid

AWKWARD_LABELS = ["=1+1", "<b>", 'say "a"', "a, b", "中文", "@", "ʃ"]
AWKWARD = Timeline(
    "a b.wav", 7.0, {"phones": [Segment(n, n + 1, text) for n, text in enumerate(AWKWARD_LABELS)]}
)


def timeline_of(runs):
    segments, frame = [], 0
    for length, label in runs:
        segments.append(Segment(frame / 100, (frame + length) / 100, label))
        frame += length
    return Timeline("a.wav", frame / 100, {"phones": segments})


def mouth_cues(runs):
    cues = json.loads(timeline_of(runs).render("rhubarb"))["mouthCues"]
    return [(round(100 * cue["start"]), round(100 * cue["end"]), cue["value"]) for cue in cues]


@given(st.lists(st.tuples(st.integers(1, 500), st.sampled_from(AWKWARD_LABELS)), min_size=2))
def test_label_files_read_back_as_written(tmp_path_factory, runs):
    timeline, folder = timeline_of(runs), tmp_path_factory.mktemp("labels")
    for name, read in {"a.TextGrid": textgrid.read, "a.txt": audacity.read}.items():
        timeline.save(folder / name)
        assert read(folder / name) == timeline.tiers["phones"]


def test_nists_formats_keep_their_fields():
    timeline = Timeline("x/a b.wav", 2, {"phones": [Segment(0, 1, "SIL"), Segment(1, 1.5, "p q")]})
    assert timeline.render("ctm").splitlines()[1] == "a_b 1 1.000 0.500 p_q 1.0000"
    assert timeline.render("rttm") == "SPEAKER a_b 1 1.000 0.500 <NA> <NA> p_q 1.0000 <NA>\n"


def test_mouth_shapes_follow_the_phones(tmp_path):
    runs = [(10, "SIL"), (8, "M"), (20, "AY1"), (9, "l"), (12, "AY"), (10, "SIL")]
    assert [cue[2] for cue in mouth_cues(runs)] == list("XADBHDBX")
    timeline_of(runs).save(tmp_path / "a.rhubarb.json")
    assert json.loads((tmp_path / "a.rhubarb.json").read_text())["metadata"]["duration"] == 0.69


@given(st.lists(st.tuples(st.integers(3, 15), st.sampled_from(["AA", "OW", "T", "L"])), min_size=6))
def test_mouth_shapes_are_held_and_the_lips_still_close(runs):
    cues = mouth_cues([*runs[:3], (3, "P"), *runs[3:]])
    assert (cues[0][0], cues[-1][1]) == (0, 3 + sum(length for length, _ in runs))
    assert all(a[1] == b[0] and a[2] != b[2] for a, b in pairwise(cues))
    assert all(end - start >= 7 for start, end, _ in cues) and "A" in [cue[2] for cue in cues]


def test_ipa():
    timeline = timeline_of([(5, label) for label in ("SIL", "CH", "ER1", "ng")])
    assert [s.label for s in timeline.in_ipa().tiers["phones"]] == ["SIL", "tʃ", "ɝ", "ŋ"]


def test_labels_stay_text():
    assert [
        s["label"] for s in json.loads(AWKWARD.render("json"))["tiers"]["phones"]
    ] == AWKWARD_LABELS
    rows = csv.DictReader(io.StringIO(AWKWARD.render("table")), delimiter="\t")
    assert [row["label"] for row in rows] == ["'=1+1", *AWKWARD_LABELS[1:5], "'@", "ʃ"]


def test_saving_replaces_nothing_unasked(tmp_path):
    (tmp_path / "a.json").write_text("mine")
    with pytest.raises(EarwiseError, match="already exists"):
        AWKWARD.save(tmp_path / "a.json")
    assert (tmp_path / "a.json").read_text() == "mine"


@needs_outside_files
def test_real_textgrids():
    folder = OUTSIDE / "awkward/textgrid"
    for name in ("mary", "mary_longfile", "bobby_phones_elan", "utf8"):
        assert len(textgrid.read(folder / f"{name}.TextGrid")) > 3
    long, short = (textgrid.read(folder / f"{n}.TextGrid", "phone") for n in ("H", "H_short_UTF16"))
    assert [s.label for s in long] == [s.label for s in short]
    with pytest.raises(EarwiseError, match=r"--tier.*'Mary', 'Mary_2'"):
        textgrid.read(folder / "all_tiers_have_the_same_name.TextGrid")
