"""A kill or a full disk damages nothing that was written before."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from support import QUICK, make_libriphone

import earwise
from earwise import EarwiseError
from earwise.runtime import run_files

OPTIONS = {"steps": 10, "settings": QUICK | {"precision": "float32"}}
# Imports once, and then trains in a new process for each line, killing it at a random moment.
KILLER = f"""
import gc, os, random, sys, time, torch._dynamo, earwise
torch.set_num_threads(1)
train, chance, seconds = earwise.train, random.Random(0), None
sys.modules["earwise.training.results"].render = str  # drawing is most of a short run
train("phones", "data", "warm", **{OPTIONS})
gc.freeze()
for line in sys.stdin:
    start = time.monotonic()
    if not (child := os.fork()):
        train("phones", "data", "run", seed=1, force=True, **{OPTIONS})
        os._exit(0)
    if seconds:
        time.sleep(chance.uniform(0, seconds))
        os.kill(child, 9)
    os.waitpid(child, 0)
    seconds = seconds or time.monotonic() - start
    print(flush=True)
"""


def weights(run):
    return safetensors.torch.load_file(Path(run, run_files.CHECKPOINT))


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """The files of a run that another is to replace."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARWISE_CACHE", "cache")
    monkeypatch.setattr("earwise.training.results.render", str)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as in the killed runs, so that sums round the same
    make_libriphone(Path("data"), count=5)
    earwise.train("phones", "data", "old", **OPTIONS)
    earwise.train("phones", "data", "new", seed=1, **OPTIONS)
    yield {name: Path("old", name).read_bytes() for name in run_files.ALL}
    torch.set_num_threads(threads)


def restore():
    for folder in ("run", "cache"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree("old", "run")


def assert_resumes_as_one_of_the_two():
    """Through whatever cache was left."""
    earwise.load("run")
    earwise.train("phones", "data", "run", resume=True)
    is_new = earwise.inspect("run").recipe["training"]["seed"] == 1
    torch.testing.assert_close(weights("run"), weights("new" if is_new else "old"), rtol=0, atol=0)
    assert not list(Path().rglob("*.partial"))
    return is_new


@pytest.mark.skipif(not hasattr(os, "fork"), reason="starts its runs by forking")
def test_twenty_kills_at_random_moments(earlier):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", KILLER], **pipes) as killer:
        for _ in range(1 + 20):
            restore()
            killer.stdin.write(b"\n")
            assert killer.stdout.readline()
            assert_resumes_as_one_of_the_two()


def test_a_stop_while_the_new_files_move_into_place(earlier, monkeypatch):
    restore()
    move = Path.replace

    def stop_at_the_recipe(source, target):
        if target == Path("run", run_files.RECIPE):
            raise SystemExit
        return move(source, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", stop_at_the_recipe)
        earwise.train("phones", "data", "run", seed=1, force=True, **OPTIONS)
    assert assert_resumes_as_one_of_the_two()


def test_a_replacement_killed_before_its_first_checkpoint_is_cleared_away(earlier):
    restore()
    Path("run/.replacement").mkdir()
    Path("run/.replacement/.split.partial").touch()
    assert not assert_resumes_as_one_of_the_two()
    assert not Path("run/.replacement").exists()


# The cache, its index, the split, the recipe, a checkpoint, metrics; the model and the report.
def test_a_disk_that_fills_up(earlier, monkeypatch):
    for allowed in (0, 1, 2, 3, 4, 7, 26, 28):
        restore()

        def fail_later(_, calls=itertools.count(), allowed=allowed):  # noqa: B008
            if next(calls) >= allowed:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch, pytest.raises(EarwiseError, match="No space left"):
            patch.setattr(os, "fsync", fail_later)
            earwise.train("phones", "data", "run", seed=1, force=True, **OPTIONS)
        assert {name: Path("run", name).read_bytes() for name in run_files.ALL} == earlier
        assert_resumes_as_one_of_the_two()


def test_a_damaged_or_newer_checkpoint_and_an_edited_recipe_are_explained(earlier):
    checkpoint, recipe = (Path("old", name) for name in (run_files.CHECKPOINT, run_files.RECIPE))
    recipe.write_text(recipe.read_text().replace("width = 32", "width = 16"))
    newer = safetensors.torch.save({}, {"earwise": '{"format_version": 2, "step": "other"}'})
    whole = checkpoint.read_bytes()
    for content, cause in {
        whole: "not of the network",
        whole[:999]: "damaged",
        newer: "Upgrade",
    }.items():
        checkpoint.write_bytes(content)
        with pytest.raises(EarwiseError, match=cause):
            earwise.train("phones", "data", "old", resume=True)
