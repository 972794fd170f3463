import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO

import earwise
from earwise import EarwiseError, Segment, Timeline
from earwise.corpora.inventory import class_names, match_classes
from earwise.corpora.phones import read_phones
from earwise.corpora.split import split_corpus
from earwise.training.plan import Request, read_data

EXPECTED = ["SIL"] * 10 + ["sh"] * 15 + ["iy"] * 20 + ["SIL"] * 3
GRID = Timeline(
    "",
    0.5,
    {
        "words": [Segment(0.1, 0.45, "she")],
        "Phones": [Segment(0.1, 0.25, "sh"), Segment(0.25, 0.45, "iy1")],
    },
)
FILES = {
    "TextGrid": ("a.TextGrid", GRID.render("textgrid")),
    "TIMIT": ("A.PHN", "0 800 h#\n800 2000 sh\n2000 3600 iy\n3600 4000 h#\n"),
    "HTK": ("a.lab", "0 1000000 sil\n1000000 2500000 sh -1.5\n2500000 4500000 iy\n"),
    "HTK in seconds": ("a.lab", "0.1 0.25 sh\n0.25 0.45 iy\n"),
    "Festival": ("a.lab", "separator ;\nnfields 1\n#\n0.1 125 pau\n0.25 125 sh\n0.45 125 iy\n"),
    "Audacity": ("a.txt", "0.1\t0.25\tsh\n\\\t100\t900\n0.2\t0.2\tpoint\n0.25\t0.45\tiy\n"),
    "Audacity, untidy": (
        "a.txt",
        "\ufeffMy labels\r\n\r\n0,25\t0,45\tiy \r\n0,1\t0,25\tsh\r\n\t\t\r\n",
    ),
    "Audacity, commas": ("a.txt", 'start,end,label\n0.1,0.25,sh,\n"0,25","0,45",iy,\n'),
    "Audacity, quoted": ("a.txt", '"0.1"\t"0.25"\t"sh"\n"0.25"\t"0.45"\t"iy"\n'),
    "CTM, semicolons": ("all.ctm", "a;1;0,10;0,15;sh\na;1;0,25;0,20;iy\n"),
    "CTM": ("all.ctm", ";; note\na 1 0.10 0.15 sh 0.9\na 1 0.25 0.20 iy\n"),
    "CTM, with ending": ("all.ctm", "a.wav A 0.10 0.15 sh\na.wav A 0.25 0.20 iy 1\n"),
}


def folder_with(folder, name, text, samples=None):
    soundfile.write(folder / "a.wav", np.zeros(4_000) if samples is None else samples, 8_000)
    (folder / name).write_bytes(text.encode())
    return folder


def frame_names(folder, frames):
    corpus = read_phones(folder)
    (utterance,) = corpus.labelled()
    track = utterance.track.fitted(frames, utterance.source.path)
    return [(*corpus.classes, None)[number] for number in track.per_frame()]


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_frames(tmp_path, kind):
    assert frame_names(folder_with(tmp_path, *FILES[kind]), 48) == EXPECTED


@pytest.mark.parametrize("text", ["she had your suit", "0 46797 She had your suit."])
def test_a_transcript_is_not_timed_labels(tmp_path, text):
    assert (
        "without timed labels: 1 (a.wav)"
        in read_phones(folder_with(tmp_path, "a.txt", text)).notes[0]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\t0.2\ta\n0.2\tx\tb\n", "a.txt, line 2"),
        ("-0.1\t0.2\ta\n0.2\t0.4\tb\n", "a.txt, line 1"),
        ("0\t0.3\ta\n0.1\t0.4\tb\n", "overlaps"),
        ("0\t3\ta\n", "lasts 0.50 s, but its labels run to 3.00 s"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    assert cause in earwise.inspect(folder_with(tmp_path, "a.txt", text)).problems[0]


def test_a_label_just_past_the_end_is_clipped(tmp_path):
    assert frame_names(folder_with(tmp_path, "a.txt", "0\t0.55\tx\n"), 48) == ["x"] * 48


@pytest.mark.parametrize(("rest", "expected"), [(0.3, None), (0.003, "SIL")])
def test_blank_speech_is_not_taken_for_silence(tmp_path, rest, expected):
    sound = np.random.default_rng(0).uniform(-1, 1, 24_000) * np.repeat([0.3, rest, rest], 8_000)
    folder = folder_with(tmp_path, "a.txt", "0\t1\tx\n", sound)
    assert frame_names(folder, 298) == ["x"] * 100 + [expected] * 198


@given(
    st.sampled_from(["a.txt", "a.lab", "a.phn", "a.ctm", "a.TextGrid"]),
    st.text('019 .,e-\t\n#ax"', max_size=60),
)
def test_any_text_is_read_or_explained(tmp_path_factory, name, text):
    folder = folder_with(tmp_path_factory.mktemp("any"), name, text)
    try:
        summary = earwise.inspect(folder)
    except EarwiseError as error:
        assert name in str(error)
    else:
        assert summary.problems or sum(summary.class_frames.values()) == 48


def test_stress_and_case_fold_only_in_arpabet():
    assert set(class_names({"AH0": 2, "ah1": 1, "T": 1, "sp": 1}).values()) == {"AH", "T", "SIL"}
    others = {"ma3": 1, "ma1": 1, "er2": 1, "S": 1, "s": 1}
    assert class_names(others) == {label: label for label in others}
    assert match_classes(["t", "zh"], ["AA", "T"]) == ([1, 2], ["AA", "T", "zh"])


def test_speakers_are_held_out_whole(recordings):
    split = split_corpus(read_phones(recordings))
    assert split.method == "by speaker" and split.valid
    assert not {u.speaker for u in split.train} & {u.speaker for u in split.valid}


def pooled_data(data, valid=None):
    return read_data(Request("phones", data, valid=valid), {})


def test_test_folders_are_never_trained_on():
    for data in ([DEMO], [DEMO / "train", DEMO / "test"]):
        split = split_corpus(pooled_data(data), valid_share=0)
        assert len(split.train) >= 240
        assert not [u for u in split.train if "-test-" in u.name]
    with pytest.raises(EarwiseError, match="nothing to train on"):
        split_corpus(read_phones(DEMO / "test"))


def test_validation_data_inside_the_training_folder_is_not_trained_on(recordings):
    held = recordings / "held"
    (recordings / "slt").rename(held)
    rows = (recordings / "phones.ctm").read_text().splitlines(keepends=True)
    (held / "phones.ctm").write_text("".join(row for row in rows if row.startswith("slt")))
    split = split_corpus(pooled_data([recordings], held))
    assert (len(split.train), {u.name[:3] for u in split.valid}) == (18, {"slt"})
