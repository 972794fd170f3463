import csv
import json
import unicodedata

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earwise import EarwiseError
from earwise.corpora.people import people_to_learn, read_people
from earwise.corpora.sources import Recording
from earwise.corpora.split import fingerprint, split_people

RAMP = np.arange(32_000, dtype=np.int16)


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / name, RAMP + ("/y/" in name), 16_000)
    return root


def speakers(root):
    return {clip.source.path.name: clip.speaker for clip in read_people(root).utterances}


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("ann/1.wav bob/2.wav loose.wav", ["ann", "bob", None]),
        ("zip/set/ann/day/1.wav zip/set/bob/2.wav", ["ann", "bob"]),
        ("train/ann/1.wav test/ANN/2.wav train/ann/3.wav test/4.wav", ["ann", "ann", "ann", None]),
        ("ann/1.wav ann/2.wav", ["ann", "ann"]),
        ("1.wav 2.wav", ["data", "data"]),
        ("ann/01-02-2024.flac bob/01-03-2024.flac", ["ann", "bob"]),
        ("dev-clean/7/1/7-1-0001.flac more/9/2/9-2-0001.flac", ["7", "9"]),
        ("7-1-0001.flac 9-2-0001.flac", ["7", "9"]),
        ("up/x_nohash_0.wav no/y_nohash_0.wav", ["x", "y"]),
        ("TRAIN/DR1/FCJF0/1.WAV TRAIN/DR2/MABC0/2.WAV", ["FCJF0", "MABC0"]),
        ("ann/1.wav _unknown_/7-1-0001.flac", ["ann", "_unknown_"]),
    ],
)
def test_folders_name_the_people(tmp_path, names, people):
    found = speakers(make(tmp_path / "data", *names.split()))
    assert [found[name.split("/")[-1]] for name in names.split()] == people


@pytest.mark.parametrize(
    "text",
    [
        "path,speaker\nclips/a.wav,Ann\nclips/b.wav,Bob\n",
        '\ufeffVoices;;\r\n;;\r\nFile Name; LABEL\r\n"clips\\a.wav";Ann \r\n;;\r\nB.WAV;Bob;1\r\n',
        'client_id\tpath\tsentence\nAnn\ta.wav\t"Oh\nBob\tb.wav\tno\n',
        "label,speaker,audio\nyes,Ann,C:/old/clips/a\nno,Bob,b\nno,Bob,b\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    make(tmp_path, "clips/a.wav", "clips/b.wav")
    (tmp_path / "list.csv").write_text(text, "utf-8", newline="")
    (tmp_path / "predicted.csv").write_text("file,label,score\nclips/a.wav,Bob,1\n")
    assert speakers(tmp_path) == speakers(tmp_path / "list.csv") == {"a.wav": "Ann", "b.wav": "Bob"}


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z", "M"]), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_name_survives_a_table(tmp_path_factory, name, separator):
    root = make(tmp_path_factory.mktemp("table"), "a.wav")
    with (root / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("path", "speaker"), ("a.wav", name)])
    assert speakers(root) == {"a.wav": unicodedata.normalize("NFC", name)}


def test_a_table_and_kaldi_give_the_same_stretches(tmp_path):
    make(tmp_path, "audio/talk.flac")
    rows = [("Ann", 0.5, 1), ("Bob", 1.25, None)]
    records = [{"path": "audio/talk.flac", "speaker": n, "start": s, "end": e} for n, s, e in rows]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    (kaldi := tmp_path / "data/train").mkdir(parents=True)
    (kaldi / "wav.scp").write_text("talk audio/talk.flac\n")
    (kaldi / "utt2spk").write_text("u1 Ann\nu2 Bob\n")
    (kaldi / "segments").write_text("u1 talk 0.5 1\nu2 talk 1.25 -1\n")
    for data in (tmp_path / "t.jsonl", kaldi):
        ann, bob = (np.concatenate(list(c.source.blocks())) for c in read_people(data).utterances)
        np.testing.assert_array_equal(ann * 32_768, RAMP[8_000:16_000])
        np.testing.assert_array_equal(bob * 32_768, RAMP[20_000:])
    with pytest.raises(EarwiseError, match="ends before 9 s"):
        list(Recording(tmp_path / "audio/talk.flac", (9, 10)).blocks())
    (kaldi / "wav.scp").write_text(f"talk touch {tmp_path}/ran |\n")
    with pytest.raises(EarwiseError, match="runs none"):
        read_people(kaldi)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("row", "cause"),
    [("c.wav,Cy,,", "does not exist"), ("a.wav,Cy,,", "two speakers"), ("a.wav,Cy,2,1", "stretch")],
)
def test_a_wrong_row_is_named(tmp_path, row, cause):
    make(tmp_path, "a.wav")
    (tmp_path / "t.csv").write_text(f"path,speaker,start,end\na.wav,Ann,,\n{row}\n")
    (fault,) = read_people(tmp_path).faults
    assert cause in str(fault)


def test_too_few_people_are_explained(tmp_path):
    with pytest.raises(EarwiseError, match="holds no recordings"):
        read_people(tmp_path)
    make(tmp_path, "ann/1.wav", "_unknown_/2.wav", "test/bob/3.wav")
    with pytest.raises(EarwiseError, match=r"only one person \(ann\)"):
        people_to_learn(read_people(tmp_path))


def test_everyone_keeps_a_recording_to_learn_from(tmp_path):
    make(tmp_path, "ann/0.wav", *(f"{n}/{d}/{i}.wav" for n in "bc" for d in "xy" for i in range(5)))
    corpus = read_people(tmp_path)
    assert len(set(map(fingerprint, corpus.utterances))) == 21
    assert sorted(clip.speaker for clip in split_people(corpus).valid) == ["b", "c"]
    assert {clip.speaker for clip in split_people(corpus, 0.99).train} == {"ann", "b", "c"}
