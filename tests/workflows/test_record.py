import io
import sys

import numpy as np
import soundfile

import earwise


def piped(monkeypatch, *sounds):
    samples = np.concatenate([np.pad(sound, (16_000, 8_000)) for sound in sounds])
    samples += 1e-4 * np.random.default_rng(0).standard_normal(len(samples))
    pcm = (samples.clip(-1, 1) * 32_767).astype("<i2").tobytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pcm)))


def test_good_takes_are_added_and_bad_ones_are_named(cli, monkeypatch, speech, tmp_path):
    (folder := tmp_path / "ann").mkdir()
    soundfile.write(folder / "take-01.wav", speech, 16_000)
    earlier = (folder / "take-01.wav").read_bytes()
    piped(monkeypatch, speech, speech / 60, speech * 30, speech, speech)
    finished = cli("record", folder, "--takes", 2, "--input", "-")
    assert finished.code == 0 and "too quiet" in finished.err and "clipped" in finished.err
    assert finished.out.split() == [str(folder / f"take-0{number}.wav") for number in (2, 3)]
    assert (folder / "take-01.wav").read_bytes() == earlier
    take = soundfile.read(folder / "take-03.wav")[0]
    assert np.sum(take**2) > 0.999 * np.sum(speech**2) and len(take) < len(speech) + 16_000
    assert earwise.enroll(folder, tmp_path / "people.onnx").labels[0] == "ann"


def test_sound_that_ends_early_keeps_its_takes(cli, monkeypatch, speech, tmp_path):
    piped(monkeypatch, speech)
    finished = cli("record", tmp_path, "--input", "-")
    assert finished.code == 1 and "1 of 20" in finished.err
    assert [path.name for path in tmp_path.iterdir()] == ["take-01.wav"]
