"""Damaged and outsized input gets a message, and nothing in a file is run."""

import io
import json
import os
import pickle
import shutil
import stat
from contextlib import suppress

import numpy as np
import onnx
import pytest
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DEMO, make_libriphone

import earwise
from earwise import EarwiseError, Segment, Timeline
from earwise.audio.decode import AudioFile
from earwise.corpora.sources import FeatureFile
from earwise.runtime.built_in import ENGLISH

CLIP = DEMO / "test/slt/slt-test-00.opus"
CHANGES = st.lists(st.tuples(st.integers(0, 130), st.integers(0, 255)), min_size=1, max_size=4)


def damaged(content, changes, length):
    content = bytearray(content)
    for place, value in changes:
        content[place % len(content)] = value
    return bytes(content[:length])


@settings(max_examples=150)
@given(st.sampled_from(["wav", "flac", "aiff", "nist"]), CHANGES, st.integers(0, 9_000))
def test_any_damage_to_audio_gives_samples_or_a_message(tmp_path_factory, kind, changes, length):
    path = tmp_path_factory.getbasetemp() / f"damaged.{kind}"
    soundfile.write(path, np.sin(np.arange(2_000)) / 2, 16_000)
    path.write_bytes(damaged(path.read_bytes(), changes, length))
    try:
        samples = np.concatenate(list(AudioFile(path)))
    except EarwiseError as error:
        assert path.name in str(error)
    else:
        assert len(samples) < 100_000 and np.isfinite(samples).all()


@settings(max_examples=150)
@given(st.sampled_from(["npy", "pt"]), CHANGES, st.integers(0, 4_000))
def test_any_damage_to_features_gives_them_or_a_message(tmp_path_factory, kind, changes, length):
    path, content = tmp_path_factory.getbasetemp() / f"damaged.{kind}", io.BytesIO()
    torch.save(torch.ones(5, 3), content) if kind == "pt" else np.save(content, np.ones((5, 3)))
    path.write_bytes(damaged(content.getvalue(), changes, length))
    try:
        assert FeatureFile(path, 3).load().shape[1] == 3
    except EarwiseError as error:
        assert path.name in str(error)


@settings(max_examples=80)
@given(st.integers(0, 600), st.integers(0, 30), st.text('0123456789.-e"=\n x[]', max_size=8))
def test_any_damage_to_a_textgrid_is_read_or_explained(tmp_path_factory, place, lost, added):
    (folder := tmp_path_factory.getbasetemp() / "grid").mkdir(exist_ok=True)
    soundfile.write(folder / "a.wav", np.zeros(8_000), 16_000)
    phones = [Segment(0, 0.2, "a"), Segment(0.2, 0.5, "b")]
    text = Timeline("a.wav", 0.5, {"phones": phones}).render("textgrid")
    (folder / "a.TextGrid").write_text(text[:place] + added + text[place + lost :])
    summary = earwise.inspect(folder)
    assert summary.problems or sum(summary.class_frames.values()) == 48


@settings(max_examples=80)
@given(
    st.sampled_from(["a.csv", "a.jsonl", "wav.scp", "segments"]),
    st.lists(st.sampled_from([*'\n\n,,;" {}:\0', "a.wav", "a", "1e999", "-1", "0.1", "nan"])),
)
def test_any_list_is_read_or_explained(tmp_path_factory, name, pieces):
    folder = tmp_path_factory.mktemp("list")
    soundfile.write(folder / "a.wav", np.zeros(8_000), 16_000)
    if "." not in name[-5:] or name == "wav.scp":
        (folder / "wav.scp").write_text("a a.wav\n")
        (folder / "utt2spk").write_text("a ann\n")
    (folder / name).write_text("path,label,start,end\n" * (name == "a.csv") + "".join(pieces))
    try:
        assert earwise.inspect(folder).hours < 0.01
    except EarwiseError as error:
        assert folder.name in str(error)


@pytest.mark.parametrize("name", ["a.txt", "a.TextGrid", "phones.ctm", "a.csv", "model.onnx"])
def test_a_huge_file_is_refused_unread(cli, tmp_path, name):
    shutil.copy(CLIP, tmp_path / "a.opus")
    with (tmp_path / name).open("wb") as file:
        file.truncate(2_100_000_000)
    finished = cli("eval", tmp_path if name == "model.onnx" else "english", tmp_path)
    (tmp_path / name).unlink()
    assert finished.code == 1 and f"{name}: has 2,100 MB, and the limit" in finished.err


def test_outsized_lines_words_rates_and_tensors_are_refused(tmp_path):
    shutil.copy(CLIP, tmp_path / "a.opus")
    (tmp_path / "phones.ctm").write_text("a 1 0 1 x\na" + " " * 100_000 + "b\n")
    with pytest.raises(EarwiseError, match=r"line 2.*over 1,000 characters"):
        earwise.inspect(tmp_path)
    with pytest.raises(EarwiseError, match="over 200 letters"):
        earwise.align("english", CLIP, "a" * 100_000)
    soundfile.write(tmp_path / "slow.wav", np.zeros(100_000), 1)
    with pytest.raises(EarwiseError, match=r"slow\.wav: a sample rate of 1 Hz"):
        earwise.load().label(tmp_path / "slow.wav")
    torch.save(torch.zeros(1, 39).expand(10**10, 39), tmp_path / "a.pt")
    with pytest.raises(EarwiseError, match="10,000,000,000 frames, and the limit"):
        FeatureFile(tmp_path / "a.pt", 39).load()


@pytest.mark.parametrize("changes", [{"width": 60_000}, {"size": 60_000, "slice_frames": 60_000}])
def test_an_outsized_network_or_batch_is_refused(tmp_path, changes):
    make_libriphone(tmp_path / "data", count=4)
    with pytest.raises(EarwiseError, match=r"the limit is 300,000,000|at most 2,000,000"):
        earwise.train("phones", tmp_path / "data", tmp_path / "run", steps=1, settings=changes)


@pytest.mark.parametrize(
    "changes",
    [{"labels": ["SIL"]}, {"stepping": None}, {"task": "keywords"}, {"task": "speakers"}],
)
def test_metadata_of_another_model_is_refused(tmp_path, changes):
    graph = onnx.load(ENGLISH)
    about = json.loads(graph.metadata_props[0].value) | changes
    onnx.helper.set_model_props(graph, {"earwise": json.dumps(about)})
    onnx.save(graph, tmp_path / "a.onnx")
    with pytest.raises(EarwiseError, match=r"a\.onnx: its metadata is"):
        earwise.load(tmp_path / "a.onnx")


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("name", ["a.pt", "a.npy", "model.onnx", "wav.scp"])
def test_no_file_runs_code(tmp_path, name):
    path, mark = tmp_path / name, tmp_path / "ran"
    if name == "a.npy":
        np.save(path, np.array([[MakesFolder(mark)]]), allow_pickle=True)
    elif name == "wav.scp":
        path.write_text(f"a mkdir {mark} |\n")
        (tmp_path / "utt2spk").write_text("a ann\n")
    else:
        path.write_bytes(pickle.dumps(MakesFolder(mark), protocol=2))
    with pytest.raises(EarwiseError, match=name):
        FeatureFile(path, 1).load() if name.startswith("a.") else earwise.inspect(tmp_path)
    assert not mark.exists()


def test_a_replaced_file_stays_private_and_a_long_name_is_written(tmp_path):
    timeline, path = earwise.load().label(CLIP), tmp_path / f"{'a' * 245}.json"
    path.touch(0o600)
    before = stat.S_IMODE(path.stat().st_mode)
    timeline.save(path, force=True)
    assert stat.S_IMODE(path.stat().st_mode) == before and "SIL" in path.read_text()


def test_what_the_system_refuses_gets_one_line(cli, tmp_path):
    finished = cli("label", tmp_path / ("a" * 5_000))
    assert finished.code == 1 and len(finished.err.splitlines()) == 1
    with suppress(AttributeError):  # Windows has no such pipes
        os.mkfifo(tmp_path / "pipe.json")
        assert "a pipe" in cli("label", CLIP, "--out", tmp_path / "pipe.json", "--force").err
