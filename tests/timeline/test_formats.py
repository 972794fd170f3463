import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import OUTSIDE, needs_outside_files

from earwise import EarwiseError, Segment, Timeline
from earwise.timeline.formats import textgrid

AWKWARD_LABELS = ["=1+1", "<b>", 'say "a"', "a, b", "中文", "@", "ʃ"]
AWKWARD = Timeline(
    "a b.wav", 7.0, {"phones": [Segment(n, n + 1, text) for n, text in enumerate(AWKWARD_LABELS)]}
)


@given(st.lists(st.tuples(st.integers(1, 500), st.sampled_from(AWKWARD_LABELS)), min_size=1))
def test_a_textgrid_reads_back_as_written(tmp_path_factory, runs):
    segments, frame = [], 0
    for length, label in runs:
        segments.append(Segment(frame / 100, (frame + length) / 100, label))
        frame += length
    path = tmp_path_factory.mktemp("grid") / "a.TextGrid"
    Timeline("a.wav", frame / 100, {"phones": segments}).save(path)
    assert textgrid.read(path) == segments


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
