"""Work on many files at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from earwise.errors import EarwiseError

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_files(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Result | EarwiseError]]:
    """Each item with its result or its fault, in order, with few results waiting in memory.

    Threads are enough: decoding and matrix arithmetic release the interpreter's lock.
    """

    def attempt(item: Item) -> tuple[Item, Result | EarwiseError]:
        try:
            return item, work(item)
        except EarwiseError as error:
            return item, error

    workers = min(os.cpu_count() or 1, 16)
    waiting: deque[Future[tuple[Item, Result | EarwiseError]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            waiting.append(pool.submit(attempt, item))
            if len(waiting) >= 4 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
