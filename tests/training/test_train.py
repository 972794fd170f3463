import json
import os
import signal

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
from support import DEMO, OUTSIDE, QUICK, make_cmu, make_libriphone, needs_outside_files

import earwise
from earwise import EarwiseError
from earwise.runtime import run_files
from earwise.training.export import read_weights
from earwise.training.recipe import load_recipe
from earwise.training.run_folder import claimed

SMALL = {
    "default": QUICK,
    "libriphone-mlp": {"widths": [32, 32], "size": 64, "rate": 3e-3},
    "libriphone-bilstm": {"width": 16, "layers": 2, "size": 4, "rate": 2e-2},
}


@pytest.fixture
def data(tmp_path):
    make_libriphone(tmp_path / "data")
    return tmp_path / "data"


def assert_same_weights(first, second):
    tensors = (safetensors.torch.load_file(run / run_files.CHECKPOINT) for run in (first, second))
    torch.testing.assert_close(*tensors, rtol=0, atol=0)
    models = (read_weights(run / run_files.MODEL) for run in (first, second))
    torch.testing.assert_close(*models, rtol=0, atol=0)


def interrupt_at(share):
    def on_progress(progress):
        if progress.stage == "Training" and progress.done >= share:
            signal.raise_signal(signal.SIGINT)

    return on_progress


def test_the_default_recipe_learns_unheard_sentences(run):
    assert all((run.folder / name).is_file() for name in run_files.ALL)
    scores = earwise.evaluate(run, DEMO / "test")
    assert scores.frame_accuracy > 0.85 and scores.phone_error_rate < 0.15


def test_eval_says_what_it_scored(run, libriphone_run, recordings):
    assert "saved validation" in (own := earwise.evaluate(run, DEMO)).scored
    assert own.utterances == 24
    assert own.frame_accuracy == pytest.approx(run.scores.frame_accuracy, abs=0.005)
    assert earwise.evaluate(run, DEMO / "test").scored == "the test part"
    assert earwise.evaluate(run, DEMO / "train").scored == "all the labelled data"
    with pytest.raises(EarwiseError, match="inventory"):
        earwise.evaluate(libriphone_run, recordings)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("recipe", SMALL)
def test_each_network_learns_in_each_precision(data, tmp_path, recipe, precision):
    settings = SMALL[recipe] | {"precision": precision}
    run = earwise.train(
        "phones", data, tmp_path / "run", recipe=recipe, settings=settings, steps=60
    )
    assert earwise.evaluate(run, data).frame_accuracy > 0.9


@pytest.mark.parametrize("kind", ["mfcc", "libriphone"])
def test_other_front_ends_are_inside_the_model(recordings, tmp_path, kind):
    settings = QUICK | {"front_end.kind": kind}
    run = earwise.train("phones", recordings, tmp_path / "run", settings=settings, steps=40)
    from_file = earwise.evaluate(run, recordings).frame_accuracy
    assert from_file == pytest.approx(run.scores.frame_accuracy, abs=0.01)


@needs_outside_files
def test_a_model_of_real_libriphone_features_labels_their_recordings(tmp_path):
    data = OUTSIDE / "sample/libriphone"
    run = earwise.train("phones", data, tmp_path / "run", steps=100)
    name, *labels = (data / "train_labels.txt").read_text().splitlines()[0].split()
    (audio,) = OUTSIDE.glob(f"sample/read-speech/**/{name}.flac")
    segments = earwise.load(run).label(audio).tiers["phones"]
    assert np.mean([labels[int(50 * (s.start + s.end))] == s.label for s in segments]) > 0.4


@pytest.mark.parametrize("recipe", SMALL)
def test_ctrl_c_leaves_a_model_and_resuming_equals_an_unbroken_run(data, tmp_path, recipe):
    options = {"recipe": recipe, "settings": SMALL[recipe], "steps": 50}
    earwise.train("phones", data, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        earwise.train(
            "phones", data, tmp_path / "broken", on_progress=interrupt_at(0.65), **options
        )
    assert earwise.evaluate(tmp_path / "broken", data).frame_accuracy > 0.5
    earwise.train("phones", data, tmp_path / "broken", resume=True, **options)
    assert_same_weights(tmp_path / "whole", tmp_path / "broken")


def test_a_minutes_run_resumes_with_the_time_left_and_a_larger_budget_carries_on(
    data, tmp_path, monkeypatch
):
    ticks = iter(range(1, 10**9))
    monkeypatch.setattr("earwise.training.loop.monotonic", lambda: next(ticks) / 2)

    def train(**options):
        run = earwise.train("phones", data, tmp_path / "run", started=next(ticks) / 2, **options)
        return run.steps, json.loads((run.folder / run_files.METRICS).read_text().splitlines()[-1])

    with pytest.raises(KeyboardInterrupt):
        train(minutes=1, settings=QUICK | {"strength": 0}, on_progress=interrupt_at(0.5))
    steps, last = train(resume=True)
    assert 50 < last["seconds"] <= 60
    assert train(resume=True)[0] == steps
    more_steps, last = train(resume=True, minutes=2)
    assert more_steps > 1.8 * steps and 110 < last["seconds"] <= 120


def test_resuming_refuses_other_settings_and_other_data(data, tmp_path):
    earwise.train("phones", data, tmp_path / "run", steps=2, settings=QUICK)
    with pytest.raises(EarwiseError, match="other settings"):
        earwise.train("phones", data, tmp_path / "run", resume=True, seed=5)
    make_libriphone(tmp_path / "fewer", count=10)
    with pytest.raises(EarwiseError, match="same data"):
        earwise.train("phones", tmp_path / "fewer", tmp_path / "run", resume=True)


@pytest.mark.parametrize("recipe", SMALL)
def test_init_starts_from_the_model_file_on_the_same_split(data, tmp_path, recipe):
    first = earwise.train(
        "phones", data, tmp_path / "a", recipe=recipe, settings=SMALL[recipe], steps=60
    )
    make_libriphone(tmp_path / "grown", count=30)
    second = earwise.train(
        "phones",
        tmp_path / "grown",
        tmp_path / "b",
        init=first.model,
        steps=1,
        settings={"rate": 1e-6},
    )
    held_out = [set(earwise.inspect(run).trained_on.held_out) for run in (first, second)]
    assert held_out[0] == held_out[1]
    assert second.scores.frame_accuracy == pytest.approx(first.scores.frame_accuracy, abs=0.02)


def test_the_model_holds_the_best_weights_not_the_last(data, tmp_path, monkeypatch):
    # The rate turns negative at step 20, so the network unlearns.
    monkeypatch.setattr("earwise.training.loop.rate_share", lambda _, step, *__: 20 - step)
    run = earwise.train("phones", data, tmp_path / "run", recipe="libriphone-simple", steps=50)
    rows = map(json.loads, (run.folder / run_files.METRICS).read_text().splitlines())
    accuracies = [row["valid_accuracy"] for row in rows if "valid_accuracy" in row]
    assert accuracies[-1] < max(accuracies) - 0.02
    assert earwise.evaluate(run, data).frame_accuracy == pytest.approx(max(accuracies), abs=0.01)


def test_a_share_of_zero_trains_on_everything(data, tmp_path):
    run = earwise.train(
        "phones", data, tmp_path / "run", steps=3, settings=QUICK | {"valid_share": 0}
    )
    trained_on = earwise.inspect(run).trained_on
    assert (trained_on.utterances, trained_on.held_out) == (20, [])


def test_a_longer_budget_gets_a_larger_network(run, recordings, tmp_path):
    short = earwise.train("phones", recordings, tmp_path / "short", steps=2, init="none")
    with pytest.raises(KeyboardInterrupt):
        earwise.train(
            "phones", DEMO, tmp_path / "long", epochs=100, init="none", on_progress=interrupt_at(0)
        )
    small, large = (load_recipe(f / run_files.RECIPE) for f in (short.folder, tmp_path / "long"))
    assert large.network.width > small.network.width
    assert large.augment.strength > small.augment.strength


def test_one_damaged_recording_is_named_and_skipped(recordings, tmp_path, caplog):
    (recordings / "awb/awb-valid-00.opus").write_bytes(b"OggS")
    run = earwise.train("phones", recordings, tmp_path / "run", steps=2, settings=QUICK)
    assert "awb-valid-00.opus" in caplog.text and "Skipped 1 of 24" in caplog.text
    assert run.model.exists()


def test_the_cache_is_reused_but_for_a_changed_file(data, tmp_path, monkeypatch):
    before = sorted(data.rglob("*"))
    earwise.train("phones", data, tmp_path / "a", steps=1, settings=QUICK)
    assert sorted(data.rglob("*")) == before
    changed = data / "feat/train/0-5-99.pt"
    os.utime(changed, (1, 1))
    loaded, load = [], torch.load
    monkeypatch.setattr(torch, "load", lambda f, **k: loaded.append(f.name) or load(f, **k))
    earwise.train("phones", data, tmp_path / "b", steps=1, settings=QUICK)
    assert loaded == [str(changed)]
    assert_same_weights(tmp_path / "a", tmp_path / "b")


def test_two_runs_cannot_write_one_folder(data, tmp_path):
    with (
        claimed(tmp_path / "run", resume=False, force=False),
        pytest.raises(EarwiseError, match="another run"),
    ):
        earwise.train("phones", data, tmp_path / "run", steps=1)


def test_divergence_is_explained_and_a_replaced_run_survives_it(data, tmp_path):
    run = earwise.train("phones", data, tmp_path / "run", steps=1, settings=QUICK)
    before = {path: path.read_bytes() for path in run.folder.glob("[!.]*")}
    settings = {"optimiser.kind": "sgd", "rate": 1e9}
    with pytest.raises(EarwiseError, match="lower rate"):
        earwise.train(
            "phones", data, run, recipe="cmu-mlp", steps=50, settings=settings, force=True
        )
    assert {path: path.read_bytes() for path in run.folder.glob("[!.]*")} == before


def test_export_fails_if_it_disagrees_with_pytorch(data, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "earwise.training.export.ModelFile.score_features", lambda _, x: 0 * x[:, :1]
    )
    with pytest.raises(EarwiseError, match="differ from PyTorch"):
        earwise.train("phones", data, tmp_path / "run", steps=1, settings=QUICK)
    assert not (tmp_path / "run" / run_files.MODEL).exists()


def test_the_cache_follows_a_folder_whose_features_change_width(tmp_path):
    for width in (15, 28):
        make_cmu(tmp_path / "data", width)
        run = earwise.train(
            "phones", tmp_path / "data", tmp_path / str(width), steps=60, settings=QUICK
        )
        assert earwise.evaluate(run, tmp_path / "data").frame_accuracy > 0.9


def test_one_long_recording_trains_and_is_sampled_in_part(speech, tmp_path):
    (tmp_path / "data").mkdir()
    soundfile.write(tmp_path / "data/a.wav", np.resize(speech, 16_000 * 100), 16_000)
    (tmp_path / "data/a.txt").write_text("0\t50\ta\n50\t100\tb\n")
    settings = QUICK | {"scored_frames": 3_000}
    run = earwise.train("phones", tmp_path / "data", tmp_path / "run", steps=2, settings=settings)
    assert run.scores.frames == 4_000 and "nothing was held out" in run.scores.scored
