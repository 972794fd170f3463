import os
import shutil
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pytest
import soundfile
from filelock import FileLock
from hypothesis import settings
from support import DEMO, PAUSE, QUICK, WORDS, demo_sentences, make_libriphone, spoken_words

import earwise
from earwise.cli.main import main
from earwise.evaluation.findings import findings_in
from earwise.runtime import run_files
from earwise.runtime.model_file import session_of
from earwise.training.hardware import fastest_precision
from earwise.training.results import TrainedRun

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARWISE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(os, "fsync", lambda file: None)  # it guards against power cuts, and is slow
        patch.setattr("earwise.training.sizing.fastest_precision", cache(fastest_precision))
        patch.setattr("earwise.runtime.model_file.session_of", lru_cache(16)(session_of))
        yield


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    """Drawing them is slow. The report's own tests override this."""
    monkeypatch.setattr("earwise.evaluation.charts.curves", lambda histories: "")


@pytest.fixture(scope="session")
def train_once(tmp_path_factory, private_cache):
    """The processes of one test run share these runs."""
    top = tmp_path_factory.getbasetemp()
    top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top

    def train(task, data, **options):
        with FileLock(top / f"{task}.lock"):
            if not (top / task / run_files.REPORT).exists():
                earwise.train(task, data, top / task, **options)
        findings = findings_in((top / task / run_files.FINDINGS).read_bytes())
        return TrainedRun(top / task, options["steps"], findings.scores)

    return train


@pytest.fixture(scope="session")
def run(train_once):
    """A model that has learned the demo corpus."""
    return train_once("phones", DEMO, steps=500, init="none")


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """Knows awb and slt."""
    folder = tmp_path_factory.mktemp("people")
    for voice in ("awb", "slt"):
        shutil.copytree(DEMO / "valid" / voice, folder / voice)
    return earwise.enroll(folder, folder / "people.onnx")


@pytest.fixture(scope="session")
def model(run):
    return earwise.load(run)


@pytest.fixture(scope="session")
def speech():
    return soundfile.read(DEMO / "test/slt/slt-test-00.opus", dtype="float32")[0]


@pytest.fixture
def recordings(tmp_path):
    """24 labelled recordings by four voices, in a folder that a test may change."""
    return shutil.copytree(DEMO / "valid", tmp_path / "recordings")


@pytest.fixture(scope="session")
def libriphone_run(tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("libriphone")
    make_libriphone(folder / "data")
    return earwise.train("phones", folder / "data", folder / "run", steps=60, settings=QUICK)


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return Finished(stopped.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def words(tmp_path_factory):
    """Three words cut from the demo corpus, between pauses, in `train` and `test`."""
    folder, chance = tmp_path_factory.mktemp("words"), np.random.default_rng(0)
    for path, text in demo_sentences():
        for word in (word for word in WORDS if word in text):
            samples = soundfile.read(path, dtype="float32")[0]
            (span,) = (s for s in spoken_words(path) if s.label.lower() == word)
            said = samples[round(16_000 * span.start) : round(16_000 * span.end)]
            said = np.pad(said, (PAUSE, chance.integers(4_000, 16_000)))
            part = "train" if "train" in path.name else "test"
            (folder / part / word).mkdir(parents=True, exist_ok=True)
            noise = 3e-4 * chance.standard_normal(len(said))
            soundfile.write(folder / part / word / f"{path.stem}.wav", said + noise, 16_000)
    return folder


@pytest.fixture(scope="session")
def wake_run(train_once, words):
    """From a flat folder of one word, and nothing else."""
    return train_once("keywords", words / "train/thursday", steps=120)
