import random
import shutil

import numpy as np
import pytest
import torch
from support import (
    CMU_PHONES,
    OUTSIDE,
    QUICK,
    csv_rows,
    make_cmu,
    make_libriphone,
    make_timit,
    needs_outside_files,
    utterances,
)

import earwise
from earwise import EarwiseError
from earwise.corpora.phones import read_phones
from earwise.corpora.sources import FeatureFile, load_array


def submission(tmp_path, data, settings=QUICK, **options):
    run = earwise.train("phones", data, tmp_path / "run", steps=80, settings=settings, **options)
    header, *rows = csv_rows(earwise.predict(run, data, tmp_path / "out.csv"))
    assert [row[0] for row in rows] == list(map(str, range(len(rows))))
    return header, np.array([row[1] for row in rows])


@pytest.mark.parametrize(
    ("count", "seed", "training"), [(4_286, 1337, 3_428), (3_429, 1213, 2_571)]
)
def test_libriphone_keeps_each_years_split(tmp_path, count, seed, training):
    root = tmp_path / "download/libriphone"
    (root / "feat").mkdir(parents=True)
    names = [f"1-2-{number}" for number in range(count)]
    (root / "train_split.txt").write_text("\n".join(names))
    (root / "train_labels.txt").write_text("".join(f"{name} 0 1\n" for name in names))
    random.seed(seed)
    random.shuffle(names)
    assert [u.name for u in read_phones(tmp_path).labelled("valid")] == names[training:]


def test_libriphone_submission(tmp_path):
    answers = make_libriphone(tmp_path / "data")
    header, labels = submission(tmp_path, tmp_path / "data")
    assert header == ["Id", "Class"]
    assert np.mean(labels.astype(int) == answers) > 0.9


@pytest.mark.parametrize("damage", [lambda p: p.unlink(), lambda p: p.write_bytes(b"PK")])
def test_a_bad_test_file_refuses_the_submission(tmp_path, libriphone_run, damage):
    make_libriphone(tmp_path / "data")
    path = tmp_path / "data/feat/test/2-4-97.pt"
    damage(path)
    with pytest.raises(EarwiseError, match=path.name):
        earwise.predict(libriphone_run, tmp_path / "data", tmp_path / "out.csv")
    assert [each.name for each in tmp_path.iterdir()] == ["data"]


def test_timit_utterances_are_recovered_and_split_at_the_courses_row(tmp_path):
    make_timit(tmp_path / "data")
    corpus = read_phones(tmp_path / "data")
    tests = [u.source.load() for u in corpus.utterances if u.part == "test"]
    for found, (features, _) in zip(tests, utterances(4, 39, seed=1), strict=True):
        np.testing.assert_array_equal(found, features)
    rows = len(np.load(tmp_path / "data/train_label_11.npy"))
    assert sum(u.track.frames for u in corpus.labelled("train")) == int(0.8 * rows)


@pytest.mark.parametrize(
    ("shuffled", "recipe", "settings"),
    [(False, None, QUICK), (True, None, {"size": 64}), (True, "timit-mlp", {"size": 64})],
)
def test_timit_submission(tmp_path, shuffled, recipe, settings):
    answers = make_timit(tmp_path / "data", shuffled)
    header, labels = submission(tmp_path, tmp_path / "data", settings, recipe=recipe)
    assert header == ["Id", "Class"]
    assert np.mean(labels.astype(int) == answers) > 0.9


def test_cmu_2022_submits_integers_in_sorted_order_and_warns_of_the_rule(tmp_path, caplog):
    answers = make_cmu(tmp_path / "data", width=15)
    header, labels = submission(tmp_path, tmp_path / "data")
    assert header == ["id", "label"]
    assert (
        np.mean(labels.astype(int) == np.concatenate([answers[n] for n in sorted(answers)])) > 0.9
    )
    assert "cmu-mlp-tuned" in caplog.text
    with pytest.raises(EarwiseError, match="cannot take audio"):
        earwise.load(tmp_path / "run").label(np.zeros(999))


def test_later_cmu_submits_names_in_the_listed_order(tmp_path, caplog):
    data = tmp_path / "data"
    answers = make_cmu(data, width=28, bracketed=True)
    order = sorted(answers, reverse=True)
    (data / "test-clean/test_order.csv").write_text("\r\n".join(["file", *order, ""]))
    _, labels = submission(tmp_path, data, {"size": 64}, recipe="cmu-mlp-tuned")
    numbers = np.concatenate([answers[name] for name in order])
    assert np.mean(labels == np.array(["[SIL]", *CMU_PHONES[1:]])[numbers]) > 0.9
    assert "allows only" not in caplog.text
    rows = csv_rows(earwise.predict(tmp_path / "run", data, tmp_path / "n.csv", labels="integers"))
    assert np.mean([int(label) for _, label in rows[1:]] == numbers) > 0.9
    for part in ("train-clean-100", "dev-clean"):
        shutil.rmtree(data / part)
    alone = earwise.predict(tmp_path / "run", data, tmp_path / "alone.csv")
    assert alone.read_text() == (tmp_path / "out.csv").read_text()


def test_other_features_than_the_models_are_refused(tmp_path, libriphone_run):
    make_timit(tmp_path / "data")
    with pytest.raises(EarwiseError, match="takes libriphone features"):
        earwise.evaluate(libriphone_run, tmp_path / "data")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was run",)


def test_pickles_and_nans_are_refused(tmp_path):
    torch.save(Trap(), tmp_path / "trap.pt")
    np.save(tmp_path / "trap.npy", np.array([Trap()]))
    np.save(tmp_path / "nan.npy", np.full((3, 39), np.nan))
    for path in tmp_path.iterdir():
        with pytest.raises(EarwiseError, match=path.name):
            FeatureFile(path, 39).load()


@needs_outside_files
def test_a_really_damaged_feature_file_is_named():
    (path,) = OUTSIDE.glob("awkward/features/*.pt")
    with pytest.raises(EarwiseError, match="damaged"):
        FeatureFile(path, 39).load()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_arrays_read_as_numpy_wrote_them(tmp_path, version):
    path, table = tmp_path / "a.npy", np.arange(30).reshape(3, 10)
    for array in (table, table.T, table.astype(">f4"), np.array(["SIL", "AA"]), table[:0]):
        with path.open("wb") as file:
            np.lib.format.write_array(file, array, version)
        np.testing.assert_array_equal(load_array(path), array, strict=True)
    np.save(path, np.array([{}, {}]))
    for content in (path.read_bytes(), path.read_bytes()[:130], b""):
        path.write_bytes(content)
        with pytest.raises(EarwiseError, match="not a plain array"):
            load_array(path)
