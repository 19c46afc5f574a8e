"""The rows that stand in for an engine's table, and what a digest of that table is taken of."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pytest_fairgate.data.counted.tally import Tally
from pytest_fairgate.data.tables.base import MemoryTable
from pytest_fairgate.data.tables.engines import EngineTable

_MOST_DIGESTED = 10_000_000  # values


class CountedTable(MemoryTable):
    """Of the columns of `source`, it has only those that were counted."""

    def __init__(self, frame: pd.DataFrame, source: EngineTable, tally: Tally) -> None:
        super().__init__(frame)
        self._source, self._tally = source, tally

    def chunks(self, columns: Sequence[str]) -> Iterator[tuple[slice, pd.DataFrame]]:
        yield slice(0, len(self)), self.read(columns)

    def unconverted_chunks(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        """For a digest: the rows of a small table in this process, and otherwise the counts."""
        source = self._source
        if source.engine.is_local and len(source) * len(source.columns) <= _MOST_DIGESTED:
            return iter([source.peek(columns)])
        return iter([self._summary(columns)])

    def _summary(self, columns: Sequence[str]) -> pd.DataFrame:
        """A row for each combination of `columns`, whose cells spell out that and its sums."""
        tally = self._tally
        keys = [name for name in columns if name in tally.cells]
        # With further columns these are the data, and not the decisions alone.
        found = tally.sums_by(keys, amounts=len(keys) < len(columns))
        spelt = [f"{tally.places} {row}" for row in found.to_csv(header=False).splitlines()]
        return pd.DataFrame(dict.fromkeys(columns, spelt))
