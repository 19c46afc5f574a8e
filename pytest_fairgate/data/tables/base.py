"""The interface that every table has, and a table that is held in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import pandas as pd

from pytest_fairgate.data.tables.tidying import Tidying


class Table(ABC):
    """Raw rows, read a few whole columns or a chunk of rows at a time.

    Attributes:
        columns: The columns' names.
        tidyings: Where these rows differ from what plain pandas reads from the same file.
    """

    ROWS_PER_CHUNK = 131_072

    columns: list[str]
    tidyings: Sequence[Tidying] = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """All rows of `columns`, or of every column."""

    @abstractmethod
    def chunks(self, columns: Sequence[str]) -> Iterator[tuple[slice, pd.DataFrame]]:
        """Consecutive chunks of rows, each with its place in the table."""


class MemoryTable(Table):
    def __init__(self, frame: pd.DataFrame, tidyings: Sequence[Tidying] = ()) -> None:
        self._frame, self.tidyings = frame, tidyings
        self.columns = list(frame.columns)

    def __len__(self) -> int:
        return len(self._frame)

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self._frame[list(self.columns if columns is None else columns)]

    def chunks(self, columns: Sequence[str]) -> Iterator[tuple[slice, pd.DataFrame]]:
        for start in range(0, len(self), self.ROWS_PER_CHUNK):
            span = slice(start, min(start + self.ROWS_PER_CHUNK, len(self)))
            yield span, self._frame.iloc[span][list(columns)]
