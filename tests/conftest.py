import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from hypothesis import settings
from support import DEMO, PAUSE, QUICK, WORDS, demo_sentences, make_libriphone, spoken_words

import earwise
from earwise.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARWISE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def run(tmp_path_factory, private_cache):
    """A model that has learned the demo corpus."""
    return earwise.train("phones", DEMO, tmp_path_factory.mktemp("run"), steps=500, init="none")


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
def wake_run(tmp_path_factory, words, private_cache):
    """From a flat folder of one word, and nothing else."""
    out = tmp_path_factory.mktemp("wake")
    return earwise.train("keywords", words / "train/thursday", out, steps=120)
