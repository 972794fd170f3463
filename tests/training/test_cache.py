from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from earwise.corpora.phones import read_phones
from earwise.networks.front_ends import FrontEnd, FrontEndSettings
from earwise.training.feature_cache import cached_features


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EARWISE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def features(folder, bands=40):
    """With the number of files that had to be computed."""
    corpus, computed = read_phones(folder), []
    front_end = FrontEnd(FrontEndSettings(bands=bands), "audio")
    sources = [utterance.source for utterance in corpus.utterances]
    cached = cached_features(corpus, sources, front_end, computed.append)
    return torch.cat([cached.frames[at : at + count] for at, count in cached.places]), len(computed)


def test_two_runs_at_once_compute_each_file_once(recordings):
    with ThreadPoolExecutor(2) as pool:
        (first, one), (second, other) = pool.map(features, [recordings] * 2)
    assert torch.equal(first, second) and one + other == 24


def test_another_front_end_leaves_the_first_one_cached(recordings):
    assert [features(recordings, bands)[1] for bands in (40, 24, 40)] == [24, 24, 0]


def test_the_command_lists_and_clears_only_what_is_asked(cli, recordings, cache):
    own = cache / "features/mine/a.f16"
    own.parent.mkdir(parents=True)
    own.write_text("not Earwise's")
    features(recordings), features(recordings / "slt", 24)
    listed = cli("cache").out.splitlines()
    assert sorted(line.split()[-1] for line in listed) == [str(recordings), str(recordings / "slt")]
    assert "24 bands" in cli("cache", recordings / "slt", "--clear").out
    assert len(cli("cache").out.splitlines()) == 1 and features(recordings)[1] == 0
    cli("cache", "--clear")
    assert not cli("cache").out and own.exists() and features(recordings)[1] == 24
