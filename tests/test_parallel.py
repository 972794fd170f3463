import threading

import pytest
from support import DEMO

from earwise import parallel
from earwise.errors import EarwiseError


@pytest.mark.parametrize(
    "verb", [["label", "--phrase", "evening", "--model", "english"], ["align"]]
)
def test_processes_give_what_threads_do(cli, recordings, monkeypatch, verb):
    (recordings / "awb/awb-valid-00.opus").write_bytes(b"OggS")
    with_threads = cli(*verb, recordings)
    monkeypatch.setattr(parallel, "_processes_for", lambda *_: 2)
    monkeypatch.setattr(parallel, "map_files", None)
    with_processes = cli(*verb, recordings)
    assert with_processes.out == with_threads.out and "slt-valid-05" in with_threads.out
    assert with_processes.code == 1 and "awb-valid-00.opus: damaged" in with_processes.err


def test_the_library_starts_no_process(monkeypatch):
    monkeypatch.setattr(parallel, "_processes_for", lambda *_: 2)
    assert list(parallel.map_models(lambda n: -n, [1, 2], [DEMO])) == [(1, -1), (2, -2)]


def test_work_that_holds_the_lock_stays_on_its_thread_and_outlives_a_fault():
    fault, here = EarwiseError("damaged"), threading.get_ident()

    def work(item):
        if item == "bad":
            raise fault
        return threading.get_ident()

    results = parallel.map_files(work, ["first", "bad", "last"], holds_lock=True)
    assert list(results) == [("first", here), ("bad", fault), ("last", here)]
