import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DEMO, csv_rows

import earwise
from earwise import EarwiseError
from earwise.runtime.built_in import VOICES
from earwise.runtime.metadata import Calibration
from earwise.runtime.voices import unit
from earwise.workflows.voiceprints import threshold_for, usual_threshold


def clip(voice, number=0):
    return DEMO / f"test/{voice}/{voice}-test-{number:02}.opus"


def sound(voice, number=0):
    return soundfile.read(clip(voice, number), dtype="float32")[0]


@pytest.fixture(scope="module")
def talk():
    """The sound, and who speaks in the middle of each part."""
    parts = [
        sound("awb"),
        sound("slt"),
        np.zeros(32_000, np.float32),
        sound("rms"),
        sound("slt", 1),
        sound("awb", 1),
    ]
    middles = (np.cumsum(list(map(len, parts))) - [len(part) / 2 for part in parts]) / 16_000
    return np.concatenate(parts), zip(
        middles, ["awb", "slt", None, "_unknown_", "slt", "awb"], strict=True
    )


def test_people_are_named_and_strangers_are_not(people, tmp_path):
    assert VOICES.stat().st_size <= 6e6
    earwise.predict(people, DEMO / "test", tmp_path / "out.csv")
    rows = csv_rows(tmp_path / "out.csv")[1:]
    right = [
        label == {"awb": "awb", "slt": "slt"}.get(name[:3], "_unknown_") for name, label, _ in rows
    ]
    assert np.mean(right) > 0.9
    scores = earwise.evaluate(people, DEMO / "test")
    assert scores.strangers == 16 and scores.open_set_error == pytest.approx(1 - np.mean(right))


def test_level_offset_and_rate_hardly_change_a_voice(people):
    speech = sound("slt")
    embedding = people.embed(speech)
    assert np.linalg.norm(embedding) == pytest.approx(1, abs=1e-4)
    assert people.embed(speech / 32 + 0.1) @ embedding > 0.99
    assert people.embed(soxr.resample(speech, 16_000, 44_100), 44_100) @ embedding > 0.97
    assert people.identify(np.tile(speech, 20))[0] == "slt"
    assert (
        people.same_speaker(speech, clip("slt", 1)) > 0.5 > people.same_speaker(speech, clip("rms"))
    )


@pytest.mark.parametrize("length", [1, 399, 80_000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_noise_are_nobody(people, level, length):
    noise = level * np.random.default_rng(0).standard_normal(length)
    assert people.label(noise).tiers == {"speakers": []}
    assert people.identify(noise)[0] == "_unknown_"


def test_turns_are_found_and_pauses_left_out(people, talk):
    turns = people.label(talk[0]).tiers["speakers"]
    for time, speaker in talk[1]:
        assert next((turn.label for turn in turns if turn.start < time < turn.end), None) == speaker


@settings(max_examples=3)
@given(st.lists(st.integers(500, 40_000), min_size=2, max_size=9))
def test_any_chunking_gives_the_same_turns(people, talk, sizes):
    stream, chunks = people.stream(), np.split(talk[0], np.resize(sizes, 1_000).cumsum())
    live = [turn for chunk in chunks for turn in stream.push(chunk)]
    whole = people.label(talk[0]).tiers["speakers"]
    assert len(live) >= 3 and live + stream.flush() == whole


def test_two_models_give_two_tiers(cli, people):
    models = "--model", people.path, "--model", "english"
    tiers = json.loads(cli("label", clip("slt"), *models, "--format", "json").out)["tiers"]
    assert list(tiers) == ["speakers", "phones"]
    fields = cli("label", clip("slt"), *models, "--format", "rttm").out.split()
    assert len(fields) == 10 and fields[7] == "slt"
    command = [sys.executable, "-m", "earwise", "listen", "-", *models, "--format", "json"]
    heard = subprocess.check_output(command, input=(sound("slt") * 32_000).astype("<i2").tobytes())
    rows = list(map(json.loads, heard.splitlines()))
    assert [row["label"] for row in rows if row["tier"] == "speakers"] == ["slt"] and len(rows) > 9


def test_people_are_added_and_removed_without_pytorch(people, tmp_path):
    out = shutil.copy(people.path, tmp_path)
    with pytest.raises(EarwiseError, match="--add"):
        earwise.enroll(DEMO / "valid/rms", out)
    with pytest.raises(EarwiseError, match="has no 'zed'"):
        earwise.enroll(None, out, remove=["zed"])
    command = [sys.executable, "-X", "importtime", "-m", "earwise", "enroll", DEMO / "valid/rms"]
    done = subprocess.run(
        [*command, "--out", out, "--add", "--remove", "AWB"], capture_output=True, check=True
    )
    assert b" torch\n" not in done.stderr
    changed = earwise.load(out)
    assert [changed.identify(clip(voice))[0] for voice in ("awb", "rms", "slt")] == [
        "_unknown_",
        "rms",
        "slt",
    ]
    again = earwise.enroll(DEMO / "valid/slt", out, add=True)
    assert again.metadata.enrolment.people["slt"] == people.metadata.enrolment.people["slt"]


def test_poor_recordings_are_named_and_left_out(tmp_path, caplog):
    folder = shutil.copytree(DEMO / "valid/slt", tmp_path / "slt")
    soundfile.write(folder / "silent.wav", np.zeros(48_000), 16_000)
    soundfile.write(folder / "short.wav", sound("slt")[8_000:12_000], 16_000)
    shutil.copy(clip("rms"), folder / "other.opus")
    model = earwise.enroll(folder, tmp_path / "one.onnx")
    assert len(model.metadata.enrolment.people["slt"]) == 6
    for words in ("silent.wav: is silent", "short.wav: is too short", "other.opus: it seems to be"):
        assert words in caplog.text
    for recording in folder.glob("*.opus"):
        recording.unlink()
    with pytest.raises(EarwiseError, match="no usable recording"):
        earwise.enroll(folder, tmp_path / "none.onnx")
    assert not (tmp_path / "none.onnx").exists()


def test_the_threshold_rises_for_people_who_sound_alike():
    chance, calibration = np.random.default_rng(0), Calibration(0.3, 0.3, 0.03, 0.05, 0.7)
    family, voices = chance.standard_normal(128), chance.standard_normal((8, 128))

    def threshold(likeness, people):
        takes = unit(
            likeness * family
            + voices[:people, None, None]
            + 0.5 * chance.standard_normal((people, 3, 3, 128))
        )
        return threshold_for({str(n): list(own) for n, own in enumerate(takes)}, calibration)

    assert threshold(0, 8) < usual_threshold(calibration, 8) < threshold(1.2, 8) - 0.05
    assert threshold(1.2, 2) == usual_threshold(calibration, 2)
