"""The built-in model, which stands for every model with a state."""

import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DEMO, OUTSIDE, ROOT, agreement, frame_labels, needs_outside_files

import earwise
from earwise.runtime.built_in import ENGLISH
from earwise.runtime.scorers import scores_of


@pytest.fixture(scope="module")
def english():
    return earwise.load()


def all_scores(model, samples):
    return np.concatenate(list(scores_of(model, [samples])))


def test_it_is_small_and_has_a_name(english):
    assert ENGLISH.stat().st_size <= 6e6
    assert earwise.inspect("english") == english.metadata


@settings(max_examples=8)
@given(st.lists(st.integers(1, 9_000), min_size=1, max_size=9), st.sampled_from([16_000, 44_100]))
def test_any_chunking_gives_the_segments_of_the_whole(english, speech, sizes, rate):
    samples = soxr.resample(speech, 16_000, rate)
    stream = english.stream(rate)
    chunks = np.split(samples, np.resize(sizes, 3_000).cumsum())
    segments = [s for chunk in chunks for s in stream.push(chunk)] + stream.flush()
    whole = english.label(samples, rate).tiers["phones"]
    assert [(s.start, s.end, s.label) for s in segments] == [
        (s.start, s.end, s.label) for s in whole
    ]
    assert [s.score for s in segments] == pytest.approx([s.score for s in whole], abs=1e-3)


@pytest.mark.parametrize("frame", [100, 101, 102])
def test_no_frame_hears_more_than_150_ms_ahead(english, speech, frame):
    assert english.metadata.look_ahead_seconds <= 0.15
    heard = (frame + 1) * 160 + round(16_000 * english.metadata.look_ahead_seconds)
    other = np.r_[speech[:heard], speech[heard:][::-1]]
    difference = np.abs(all_scores(english, speech) - all_scores(english, other)).max(axis=1)
    assert difference[: frame + 1].max() < 1e-5 < difference[frame + 4]


def test_segments_come_while_the_speech_goes_on(english, speech):
    stream = english.stream()
    delays = [
        (start + 160) / 16_000 - segment.end
        for start in range(0, len(speech), 160)
        for segment in stream.push(speech[start : start + 160])
    ]
    assert len(delays) > 20 and np.median(delays) < 0.25


@pytest.mark.parametrize("length", [1, 399, 400, 559, 560, 720, 1_999, 2_000, 200_000])
def test_every_frame_is_scored_once(english, speech, length):
    scores = all_scores(english, np.resize(speech[9_000:], length))
    assert len(scores) == max(1, 1 + (length - 400) // 160) and np.isfinite(scores).all()


@pytest.mark.parametrize("change", [lambda x: x / 32, lambda x: x + 0.2])
def test_level_and_offset_change_nothing(english, speech, change):
    assert agreement(english.label(change(speech)), english.label(speech)) > 0.98


@pytest.mark.parametrize("level", [0, 1e-3])
def test_a_long_silence_is_silence_and_harms_nothing(english, speech, level):
    quiet = level * np.random.default_rng(0).standard_normal(16_000 * 300, np.float32)
    labels = frame_labels(english.label(np.r_[quiet, speech]))
    alone = frame_labels(english.label(speech))
    assert set(labels[:29_990]) == {"SIL"} and np.mean(labels[30_000:] == alone) > 0.8


@needs_outside_files
def test_it_labels_real_speech():
    assert earwise.evaluate("english", OUTSIDE / "sample/read-speech").frame_accuracy > 0.78


def test_the_command_needs_no_model_and_no_pytorch():
    recording = DEMO / "test/slt/slt-test-00.opus"
    command = [sys.executable, "-X", "importtime", "-m", "earwise", "label", recording]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "SIL" in done.stdout and not re.search(r"\| +torch\b", done.stderr)


def test_the_manuals_example_streams_with_onnxruntime_alone(english, speech, tmp_path, monkeypatch):
    page = (ROOT / "docs/model-file.md").read_text(encoding="utf-8")
    (tmp_path / "model.onnx").write_bytes(ENGLISH.read_bytes())
    soundfile.write(tmp_path / "speech.wav", speech, 16_000, "FLOAT")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    found = names["scores"]
    assert len(found) > 200
    np.testing.assert_allclose(found, all_scores(english, speech)[: len(found)], atol=1e-3)
