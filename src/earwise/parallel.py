"""Work on many files at once."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from earwise.errors import EarwiseError

_MOST_THREADS = 16
# Processes repay their start from about an hour of FLAC. Windows allows no more than 61.
_LEAST_BYTES, _BYTES_A_PROCESS, _MOST_PROCESSES = 60_000_000, 4_000_000, 61
_may_spawn = ContextVar("may_spawn", default=False)
_own_work: Callable[[Any], object]


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def processes_allowed() -> Iterator[None]:
    """Only for the command: a new process would run a user's script again from its top."""
    token = _may_spawn.set(True)
    try:
        yield
    finally:
        _may_spawn.reset(token)


def map_files[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], *, holds_lock: bool = False
) -> Iterator[tuple[Item, Result | EarwiseError]]:
    """Each item with its result or its fault, in order, with few results waiting in memory.

    It uses threads: decoding and matrix arithmetic release the interpreter's lock. Work that
    holds it is only slowed by them.
    """
    if holds_lock:
        return ((item, _attempt(work, item)) for item in items)
    workers = min(cores(), _MOST_THREADS)
    return _in_order(ThreadPoolExecutor(workers), workers, work, items)


def map_models[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], paths: Iterable[Path]
) -> Iterator[tuple[Item, Result | EarwiseError]]:
    """As `map_files`, but in processes where there is much to do, so `work` must pickle.

    A quarter of running a model holds the lock, which would leave most cores of a laptop idle.
    """
    workers = (
        _processes_for(paths, min(cores(), len(items), _MOST_PROCESSES)) if _may_spawn.get() else 1
    )
    if workers < 2:
        return map_files(work, items)
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_process, (work,))
    return _in_order(pool, workers, _do_own_work, items)


def _processes_for(paths: Iterable[Path], most: int) -> int:
    size = 0
    for path in filter(os.path.isfile, paths):
        if (size := size + path.stat().st_size) >= max(_LEAST_BYTES, most * _BYTES_A_PROCESS):
            break
    return min(most, size // _BYTES_A_PROCESS) if size >= _LEAST_BYTES else 1


def _start_process(work: Callable[[Any], object]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    global _own_work
    _own_work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _do_own_work(item: Any) -> Any:
    return _own_work(item)


def _attempt[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | EarwiseError:
    try:
        return work(item)
    except EarwiseError as error:
        return error


def _in_order[Item, Result](
    pool: Executor, workers: int, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Result | EarwiseError]]:
    waiting: deque[tuple[Item, Future[Result | EarwiseError]]] = deque()
    try:
        for item in items:
            waiting.append((item, pool.submit(partial(_attempt, work, item))))
            if len(waiting) >= 4 * workers:
                first, future = waiting.popleft()
                yield first, future.result()
        yield from ((item, future.result()) for item, future in waiting)
    except BrokenExecutor as error:
        raise EarwiseError("A worker process was killed. Free some memory, and retry.") from error
    finally:
        pool.shutdown(cancel_futures=True)
