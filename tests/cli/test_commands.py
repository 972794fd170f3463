import json
import os
import shutil
import subprocess
import sys

import pytest
from matplotlib.image import imread
from praatio import textgrid
from support import DEMO, QUICK, csv_rows, make_libriphone

import earwise
from earwise.training.catalogue import built_in_recipes
from earwise.training.recipe import load_recipe

CLIP = DEMO / "test/slt/slt-test-00.opus"


def assert_one_message(finished, *words):
    assert finished.code == 1 and not finished.out
    (line,) = (line for line in finished.err.splitlines() if not line.startswith("Reading"))
    assert all(word in line for word in words), line


def test_train_takes_settings_as_people_type_them(cli, recordings, tmp_path):
    sets = "widths=16,8", "dropout=[0.1, 0.2]", "norm=Layer", "rate=1e-2", "input_norm=True"
    options = [
        "--recipe",
        "timit-mlp",
        "--steps",
        3,
        "--init",
        "none",
        *(f"--set={s}" for s in sets),
    ]
    finished = cli("train", "phones", recordings, "--out", tmp_path / "run", *options)
    assert finished.code == 0 and "model.onnx" in finished.out
    recipe = load_recipe(tmp_path / "run/recipe.toml")
    network = recipe.network
    assert (network.widths, network.dropout, network.norm) == ((16, 8), (0.1, 0.2), "layer")
    assert (recipe.optimiser.rate, recipe.budget.epochs) == (0.01, None)


def test_version(cli):
    assert cli("--version").out == f"Earwise {earwise.__version__}\n"


def test_help_lists_the_recipes(cli):
    text = cli("train", "--help").out
    assert all(f"  {name} " in text for name in built_in_recipes())


def test_bad_training_input_gets_one_message_and_leaves_nothing(cli, run, tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    assert_one_message(cli("train", "phones", data, "--out", out), "data does not exist")
    make_libriphone(data)
    assert_one_message(cli("train", "phones", data, "--out", out, "--set", "nope=1"), "nope")
    assert_one_message(cli("train", "phones", data, "--out", out, "--recipe", "x"), "timit-mlp")
    assert_one_message(cli("train", "phones", data, "--out", out, "--minutes", 0), "above 0")
    before = run.model.read_bytes()
    assert_one_message(cli("train", "phones", data, "--out", run.folder), "--force")
    assert run.model.read_bytes() == before
    labels = data / "train_labels.txt"
    frames = len(labels.read_text().splitlines()[0].split()) - 1
    labels.write_text(labels.read_text().replace("\n", " 0 0\n", 1))
    finished = cli("train", "phones", data, "--out", out)
    assert_one_message(finished, "0-5-99", f"{frames} frames", f"{frames + 2} labels")
    assert not out.exists()


def test_label_formats_agree(cli, run, tmp_path):
    document = json.loads(cli("label", CLIP, "--model", run.folder, "--format", "json").out)
    expected = [(s["start"], s["end"], s["label"]) for s in document["tiers"]["phones"]]
    assert list(document) == ["file", "duration", "tiers"] and len(expected) > 20
    assert cli("label", CLIP, "--model", run.model, "--out", tmp_path / "a.TextGrid").code == 0
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), True)
    assert list(map(tuple, grid.getTier("phones").entries)) == expected
    table = cli("label", CLIP, CLIP.with_name("slt-test-01.opus"), "--model", run.model).out
    assert [row.split("\t")[4] for row in table.splitlines()[1:21]] == [s[2] for s in expected[:20]]
    assert table.count("label") == 1


def test_label_mirrors_folders_and_finishes_past_a_damaged_file(cli, run, recordings, tmp_path):
    (recordings / "awb/bad.wav").write_text("no")
    arguments = "label", recordings, "--model", run.folder, "--format", "textgrid", "--out"
    assert_one_message(cli(*arguments, tmp_path / "out"), "bad.wav")
    assert len(list(tmp_path.glob("out/*/*.TextGrid"))) == 24
    assert_one_message(cli(*arguments, tmp_path / "out"), "already exists")


def test_label_files_never_collide_or_replace_a_recording(cli, run, tmp_path):
    clips = [shutil.copy(CLIP, tmp_path / name) for name in ("a.opus", "a.ogg")]
    options = "--model", run.folder, "--force", "--format", "json", "--out"
    assert_one_message(cli("label", *clips, *options, tmp_path / "out"), "both be written")
    assert_one_message(cli("label", clips[0], *options, clips[0]), "recording's name")


@pytest.mark.parametrize("format", ["textgrid", "ctm", "audacity", "one ctm"])
def test_what_label_writes_is_scored_as_its_own_labels(cli, run, tmp_path, format):
    for number, name in enumerate(("telephone.opus", "take 2.1.opus")):
        shutil.copy(CLIP.with_stem(f"slt-test-0{number}"), tmp_path / name)
    options = "label", tmp_path, "--model", run.folder, "--format"
    if format == "one ctm":
        (tmp_path / "all.ctm").write_text(cli(*options, "ctm").out)
    else:
        cli(*options, format, "--out", tmp_path)
    scores = json.loads(cli("eval", run.folder, tmp_path, "--json").out)
    assert (scores["utterances"], scores["frame_accuracy"], scores["phone_error_rate"]) == (2, 1, 0)


def test_printed_recordings_are_never_confused(cli, run, tmp_path):
    clips = [shutil.copy(CLIP, tmp_path / name) for name in ("a.opus", "a.ogg")]
    options = "label", *clips, "--model", run.folder, "--format"
    assert_one_message(cli(*options, "ctm"), "one name")
    assert_one_message(cli(*options, "audacity"), "one recording")


def test_label_draws_a_picture(cli, run, tmp_path):
    clip = shutil.copy(CLIP, tmp_path / "$\\a$.opus")
    options = "label", clip, "--model", run.folder, "--ipa", "--plot", tmp_path / "a.png"
    assert "\tə\t" in cli(*options).out
    assert imread(tmp_path / "a.png").std() > 0.1
    assert_one_message(cli(*options), "already exists")


def test_ipa_needs_named_phones(cli, libriphone_run):
    assert_one_message(cli("label", CLIP, "--model", libriphone_run.folder, "--ipa"), "ARPAbet")


def test_eval_prints_each_figure(cli, run):
    text = cli("eval", run.folder, DEMO / "test").out
    assert all(w in text for w in ("test part", "Frame accuracy", "error rate", " ms", "->"))


def test_predict_gives_a_row_a_clip(cli, run, model, tmp_path):
    (tmp_path / "clips").mkdir()
    for name in ('=a, "b".opus', "中文.OPUS", "._中文.OPUS"):
        shutil.copy(CLIP, tmp_path / "clips" / name)
    assert cli("predict", run.folder, tmp_path / "clips", "--out", tmp_path / "a.csv").code == 0
    header, *rows = csv_rows(tmp_path / "a.csv")
    phones = " ".join(s.label for s in model.label(CLIP).tiers["phones"] if s.label != "SIL")
    assert header == ["file", "label", "score"]
    assert [row[:2] for row in rows] == [['\'=a, "b".opus', phones], ["中文.OPUS", phones]]


def test_inspect_lists_every_problem(cli, run, recordings):
    (recordings / "awb/awb-valid-00.opus").write_text("no")
    (recordings / "awb/awb-valid-01.opus").rename(recordings / "awb/other.opus")
    text = cli("inspect", recordings).out
    assert all(w in text for w in ("timed labels", "Speakers  4", "SIL", "00.opus: damaged"))
    assert "(awb/other.opus)" in text and "(awb-valid-01)" in text
    summary = json.loads(cli("inspect", DEMO / "test", "--json").out)
    rows = (DEMO / "test/phones.ctm").read_text().splitlines()
    assert summary["hours"] * 3600 == pytest.approx(
        sum(float(r.split()[3]) for r in rows), rel=0.02
    )
    assert "240 utterances" in cli("inspect", run.model).out


def test_training_without_the_extra_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("earwise.errors.find_spec", lambda module: None)
    assert_one_message(cli("train", "phones", DEMO, "--out", tmp_path), "[train]")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_names_that_are_not_utf8_are_escaped(recordings, tmp_path):
    folder = (recordings / "slt").rename(recordings / os.fsdecode(b"caf\xe9"))
    run = earwise.train("phones", recordings, tmp_path / "run", steps=2, settings=QUICK)
    audio = next(folder.glob("*.opus"))
    earwise.load(run).label(audio).save(tmp_path / "saved.json")
    command = [sys.executable, "-m", "earwise", "label", audio, "--model", run, "--format", "json"]
    for text in (subprocess.check_output(command), (tmp_path / "saved.json").read_bytes()):
        assert json.loads(text.decode())["file"] == str(audio)
