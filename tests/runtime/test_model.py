import json
import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import onnx
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DEMO, ROOT, agreement, frame_labels

import earwise
from earwise import EarwiseError


def test_segments_tile_the_recording_on_the_grid(model, speech):
    timeline = model.label(speech)
    segments = timeline.tiers["phones"]
    assert segments[0].start == 0
    assert segments[-1].end == timeline.duration == len(speech) / 16_000
    for first, second in pairwise(segments):
        assert first.end == second.start == round(second.start, 2)
        assert first.label != second.label


@settings(max_examples=6)
@given(st.lists(st.integers(0, 44_100 * 70), max_size=20), st.sampled_from([16_000, 44_100]))
def test_any_chunking_gives_the_segments_of_the_whole(model, speech, cuts, rate):
    samples = soxr.resample(np.resize(speech, 16_000 * 70), 16_000, rate)
    stream = model.stream(rate)
    chunks = np.split(samples, sorted([1, 2, *cuts]))
    segments = [s for chunk in chunks for s in stream.push(chunk)] + stream.flush()
    assert segments == model.label(samples, rate).tiers["phones"]
    assert (
        stream.push(samples[:rate]) + stream.flush()
        == model.label(samples[:rate], rate).tiers["phones"]
    )


def test_times_stay_right_far_into_a_long_file(model, speech, tmp_path):
    clip = speech[: len(speech) // 480 * 480]
    soundfile.write(tmp_path / "long.wav", np.tile(clip, 100), 16_000)
    repeats = frame_labels(model.label(tmp_path / "long.wav")).reshape(100, -1)
    assert (repeats == repeats[1]).mean(axis=1).min() > 0.93


def test_int16_equals_floats(model, speech):
    integers = (speech * 32_767).astype(np.int16)
    assert model.label(integers) == model.label(integers / 32_768)


@pytest.mark.parametrize(
    ("change", "rate", "least"),
    [
        (lambda x: (x * 1_000).astype(np.int16), 16_000, 0.93),
        (lambda x: x + 0.2, 16_000, 0.99),
        (lambda x: np.stack([soxr.resample(x, 16_000, 48_000)] * 2, 1), 48_000, 0.96),
        (lambda x: soxr.resample(x, 16_000, 8_000), 8_000, 0.8),
        (lambda x: np.pad(x, (0, 160_000)), 16_000, 0.93),
    ],
    ids=["30 dB quieter", "DC offset", "48 kHz stereo", "8 kHz", "long pause after"],
)
def test_labels_survive_how_a_recording_was_saved(model, speech, change, rate, least):
    assert agreement(model.label(change(speech), rate), model.label(speech)) >= least


@pytest.mark.parametrize("level", [0, 1e-3])
def test_silence_is_silence(model, level):
    noise = level * np.random.default_rng(0).standard_normal(48_000)
    assert [s.label for s in model.label(noise).tiers["phones"]] == ["SIL"]


@pytest.mark.parametrize("length", [1, 399, 400, 700])
def test_tiny_inputs_give_one_finite_segment(model, libriphone_run, speech, length):
    for each in (model, earwise.load(libriphone_run)):
        (segment,) = each.label(speech[9_000:][:length]).tiers["phones"]
        assert segment.end == length / 16_000 and 0 <= segment.score <= 1


def test_no_samples_is_explained(model):
    with pytest.raises(EarwiseError, match="no sound"):
        model.label(np.zeros(0))


def test_unusable_model_files_are_explained(run, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(run.model.read_bytes()[:9_999])
    with pytest.raises(EarwiseError, match="damaged"):
        earwise.load(path)
    graph = onnx.load(run.model)
    newer = {"earwise": json.dumps({"format_version": 99})}
    for properties, cause in [({}, "not Earwise's"), (newer, "Upgrade")]:
        onnx.helper.set_model_props(graph, properties)
        onnx.save(graph, path)
        with pytest.raises(EarwiseError, match=cause):
            earwise.load(path)


def test_labelling_never_imports_pytorch(run):
    recording = DEMO / "test/slt/slt-test-00.opus"
    command = [sys.executable, "-X", "importtime", "-m", "earwise", "label", recording]
    done = subprocess.run([*command, "--model", run], capture_output=True, text=True, check=True)
    assert "onnxruntime" in done.stderr and "SIL" in done.stdout
    assert not re.search(r"\| +(torch|matplotlib)\b", done.stderr)


def test_the_manuals_example_runs_the_file_with_onnxruntime_alone(
    run, model, speech, tmp_path, monkeypatch
):
    page = (ROOT / "docs/model-file.md").read_text(encoding="utf-8")
    (tmp_path / "model.onnx").write_bytes(run.model.read_bytes())
    soundfile.write(tmp_path / "speech.wav", speech, 16_000)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    expected = frame_labels(model.label(speech))[: len(names["phones"])]
    assert np.mean(expected == names["phones"]) > 0.9
