"""A random order of very many items, in bounded time and memory."""

import numpy as np

from earwise.units import Integers

_MOST_ROWS = 1 << 22


class Shuffle:
    """Items fill a table column by column, and its rows are shuffled.

    Each sweep down the rows takes from every row its next item, counting from a random column.
    """

    def __init__(
        self, items: int, chance: np.random.Generator, most_rows: int = _MOST_ROWS
    ) -> None:
        self._items, rows = items, min(items, most_rows)
        self._rows = np.arange(rows, dtype=np.int32)
        chance.shuffle(self._rows)
        self._first_columns = np.zeros(rows, np.int32)
        # The last sweep is only of the rows that hold one item more.
        self._longer_rows = self._rows[self._rows < items % rows]
        if items > rows:
            self._first_columns = chance.integers(1 << 30, size=rows, dtype=np.int32)

    def between(self, first: int, last: int) -> Integers:
        count = len(self._rows)
        sweeps, places = np.divmod(np.arange(first, last), count)
        rows = self._rows[places].astype(np.int64)
        if (in_last := sweeps == self._items // count).any():
            rows[in_last] = self._longer_rows[places[in_last]]
        lengths = -(-(self._items - rows) // count)
        return np.asarray(rows + count * ((self._first_columns[rows] + sweeps) % lengths))
