import shutil
from dataclasses import dataclass

import pytest
import soundfile
from hypothesis import settings
from support import DEMO, QUICK, make_libriphone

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
