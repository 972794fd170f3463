import json
import re
import shutil
import signal

import numpy as np
import pytest
import soundfile
import soxr
import torch
from support import DEMO, PAUSE, WORDS, csv_rows, demo_sentences

import earwise
from earwise import EarwiseError
from earwise.runtime.built_in import BACKGROUND, ENGLISH
from earwise.training.export import read_weights
from earwise.training.keywords import material

SMALL = {"width": 48, "blocks": 2, "batches.size": 12}


def sound(path):
    return soundfile.read(path, dtype="float32")[0]


def events(model, samples, rate=16_000):
    return model.label(samples, rate).tiers["keywords"]


@pytest.fixture(scope="module")
def other_speech(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    for path, text in demo_sentences("test"):
        if not any(word in text for word in WORDS):
            shutil.copy(path, folder)
    return folder


def test_a_wake_word_is_learnt_from_its_takes_alone(cli, wake_run, words, other_speech):
    assert BACKGROUND.stat().st_size <= 15e6
    finished = cli("eval", wake_run.folder, words, "--negatives", other_speech, "--json")
    scores = json.loads(finished.out)
    assert scores["accuracy"] > 0.9 and "counted as _unknown_" in finished.err
    assert scores["at_threshold"]["false_alarms"] == 0 and scores["negative_hours"] > 0.01
    assert "hours of the built-in background" in wake_run.report.read_text()
    encoder, trained = read_weights(ENGLISH), read_weights(wake_run.model)
    assert all(torch.equal(encoder[name], trained[name]) for name in encoder if "head" not in name)


def test_each_utterance_is_one_event_at_its_time(wake_run, words):
    model, takes = earwise.load(wake_run), list(map(sound, words.glob("test/thursday/*")))
    stream = np.concatenate(takes)
    starts = (np.cumsum([0, *map(len, takes[:-1])]) + PAUSE) / 16_000
    forms = (stream, 16_000), (stream / 30, 16_000), (soxr.resample(stream, 16_000, 44_100), 44_100)
    for samples, rate in forms:
        found = events(model, samples, rate)
        assert [event.start for event in found] == pytest.approx(starts, abs=0.15)
    assert not events(model, np.zeros(32_000))


def test_predict_answers_unknown_for_other_words(wake_run, words, tmp_path):
    rows = csv_rows(earwise.predict(wake_run, words / "test", tmp_path / "out.csv"))[1:]
    right = [("thursday" if "thursday" in f else "_unknown_") == label for f, label, _ in rows]
    assert np.mean(right) > 0.9


def test_commands_are_learnt_from_scratch_with_silence(words, tmp_path):
    data = shutil.copytree(words, tmp_path / "data")
    (data / "train/pleasure").rename(data / "train/<b>pleasure")
    (data / "test/pleasure").rename(data / "test/<b>pleasure")
    (data / "_background_noise_").mkdir()
    noise = np.random.default_rng(0).standard_normal(80_000) / 50
    soundfile.write(data / "_background_noise_/hiss.wav", noise[:64_000], 16_000)
    run = earwise.train("keywords", data, tmp_path / "run", steps=200, init="none", settings=SMALL)
    model = earwise.load(run)
    assert model.labels == ["<b>pleasure", "evening", "thursday", "_silence_"]
    assert earwise.evaluate(model, data / "test").accuracy > 0.9
    assert model.identify(noise[64_000:])[0] == "_silence_"
    assert model.identify(DEMO / "test/slt/slt-test-00.opus")[0] != "_unknown_"
    assert "<b>pleasure" not in run.report.read_text()
    assert earwise.inspect(words).problems == []


def test_deep_kws_streams_and_finds_a_phrase_of_two_words(words, tmp_path):
    (folder := tmp_path / "thursday evening").mkdir()
    halves = (sorted(words.glob(f"train/{word}/*")) for word in ("thursday", "evening"))
    takes = [
        np.r_[np.trim_zeros(a * (abs(a) > 2e-3), "b"), b[PAUSE:]]
        for a, b in zip(*(map(sound, half) for half in halves), strict=False)
    ]
    for number, take in enumerate(takes[1:]):
        soundfile.write(folder / f"{number}.wav", take, 16_000)
    model = earwise.load(earwise.train("keywords", folder, tmp_path / "run", recipe="deep-kws"))
    assert model.metadata.parameters == (41 * 40 + 1) * 128 + 2 * 129 * 128 + 129 * 3
    assert model.metadata.look_ahead_seconds < 0.12
    assert [event.label for event in events(model, takes[0])] == ["thursday evening"]
    assert not events(model, sound(next(words.glob("test/evening/*"))))


def test_negatives_lose_the_phrase_and_refit_the_threshold(words, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(material, "_LEAST_HELD_OUT_FRAMES", 1_000)
    sentences = dict(demo_sentences("test"))
    options = {"negatives": DEMO / "test", "init": "none", "steps": 30}
    bars = []
    for rate in (0.5, 5_000):
        settings = SMALL | {"false_alarms": rate}
        out = tmp_path / str(rate)
        run = earwise.train("keywords", words / "train/thursday", out, settings=settings, **options)
        bars += earwise.load(run).spotting.bars
    (warning, _) = (line for line in caplog.messages if "hold a keyword" in line)
    holding = [path for path, text in sentences.items() if "thursday" in text]
    dropped = re.findall(r"\w+-test-\d+.opus", warning)
    assert len(dropped) == 5 and set(dropped) <= {path.name for path in holding}
    assert bars[0] > bars[1] and run.scores.negative_hours > 0.005
    with pytest.raises(EarwiseError, match="same --noise"):
        earwise.train("keywords", words / "train/thursday", out, resume=True)


def test_a_resumed_run_has_the_weights_of_an_unbroken_one(words, tmp_path):
    def interrupt(progress):
        if progress.stage == "Training" and progress.done == 0.5:
            signal.raise_signal(signal.SIGINT)

    data = words / "train/evening"
    whole = earwise.train("keywords", data, tmp_path / "whole", steps=4)
    with pytest.raises(KeyboardInterrupt):
        earwise.train("keywords", data, tmp_path / "broken", steps=4, on_progress=interrupt)
    resumed = earwise.train("keywords", data, tmp_path / "broken", resume=True)
    torch.testing.assert_close(
        read_weights(resumed.model), read_weights(whole.model), rtol=0, atol=0
    )


def test_what_cannot_be_trained_says_why(words, tmp_path):
    data, out = words / "train/evening", tmp_path / "run"
    with pytest.raises(EarwiseError, match="fixed encoder"):
        earwise.train("keywords", data, out, recipe="keyword-adapt", init="none")
    with pytest.raises(EarwiseError, match="is a model for speakers"):
        earwise.train("keywords", data, out, init="voices")
    (tmp_path / "talk").mkdir()
    for number, length in enumerate([1, 16_000, 32_000]):
        hiss = np.random.default_rng(0).standard_normal(length) * 0.01 * (number - 1)
        soundfile.write(tmp_path / f"talk/{number}.wav", hiss, 16_000)
    with pytest.raises(EarwiseError, match="None of the recordings"):
        earwise.train("keywords", tmp_path / "talk", out)
    for number in range(3):
        talk = np.tile(sound(DEMO / f"test/slt/slt-test-0{number}.opus"), 3)
        soundfile.write(tmp_path / f"talk/{number}.wav", talk, 16_000)
    with pytest.raises(EarwiseError, match="Say it once"):
        earwise.train("keywords", tmp_path / "talk", out)
