"""The interface that every table has, and a table that is held in memory."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Self

import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.tables.decimals import as_numbers, holds_decimals
from pytest_fairgate.data.tables.tidying import Tidying

Conversion = Callable[[Column], Column]
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Table(ABC):
    """Raw rows, read a few whole columns or a chunk of rows at a time.

    Attributes:
        columns: The columns' names.
        tidyings: Where these rows differ from what plain pandas reads from the same source.
        from_text: Whether the source may spell a missing value as a word, such as NA.
        has_sure_header: False if the columns' names might be a first row's values, which no
            message may then list.
        class_names: For a column that holds classes by number, their names in order.
    """

    ROWS_PER_CHUNK = 131_072

    tidyings: Sequence[Tidying] = ()
    from_text = False
    has_sure_header = True
    class_names: Mapping[str, Sequence[str]] = _NOTHING

    def __init__(self, columns: Sequence[str], levels: Sequence[Any], decimals: list[str]) -> None:
        self.columns = list(columns)
        self._stored_names = {name: name for name in columns}
        self._levels = [name for name in levels if name is not None and name not in self.columns]
        self._conversions: dict[str, Conversion] = dict.fromkeys(decimals, as_numbers)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _read(self, stored: list[str]) -> pd.DataFrame:
        """All rows of the columns with these names in the source, with their index."""

    @abstractmethod
    def _chunks(self, stored: list[str]) -> Iterator[pd.DataFrame]:
        """As `_read`, at most `ROWS_PER_CHUNK` rows at a time."""

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """All rows of `columns`, or of every column."""
        wanted = self.columns if columns is None else columns
        return self._converted(self._named(self._read(self._stored(wanted)), wanted))

    def chunks(self, columns: Sequence[str]) -> Iterator[tuple[slice, pd.DataFrame]]:
        """Consecutive chunks of rows, each with its place in the table."""
        start = 0
        for rows in self.unconverted_chunks(columns):
            yield slice(start, start + len(rows)), self._converted(rows)
            start += len(rows)

    def unconverted_chunks(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        """The cells as the source holds them, which is what a stored digest is of."""
        return (self._named(rows, columns) for rows in self._chunks(self._stored(columns)))

    def converting(self, column: str, conversion: Conversion) -> Self:
        """A table like this one, whose `column` is read through `conversion`."""
        table = copy.copy(self)
        table._conversions = self._conversions | {self._stored_names[column]: conversion}
        return table

    def answering_to(self, names: Sequence[Any]) -> Self:
        """This table, or one like it that also has those of `names` that clearly mean something.

        A name may be that of an index level, or differ from one column's only in letter case.
        """
        table = self
        for name in names:
            if isinstance(name, str) and name not in table.columns:
                free = [one for one in (*table.columns, *table._levels) if one not in names]
                alike = {one for one in free if str(one).casefold() == name.casefold()}
                found = {name} if name in table._levels else alike
                if len(found) == 1:
                    table = table._renamed(found.pop(), name)
        return table

    def _renamed(self, old: str, new: str) -> Self:
        table = copy.copy(self)
        stored = self._stored_names if old in self.columns else self._stored_names | {old: old}
        table._stored_names = {new if name == old else name: stored[name] for name in stored}
        table.columns = list(table._stored_names)
        table.class_names = {
            new if name == old else name: x for name, x in self.class_names.items()
        }
        written, others = old, []
        for one in self.tidyings:
            if (one.column, one.kind) == (old, "name"):
                written = one.as_written[old]
            else:
                others.append(replace(one, column=new) if one.column == old else one)
        table.tidyings = [Tidying(new, "name", {new: written})] * (written != new) + others
        return table

    def _stored(self, columns: Sequence[str]) -> list[str]:
        stored = (self._stored_names[name] for name in columns)
        return [name for name in stored if name not in self._levels]

    def _named(self, rows: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        if list(rows.columns) == list(columns):
            return rows
        stored = [self._stored_names[name] for name in columns]
        levels = {
            name: rows.index.get_level_values(name) for name in self._levels if name in stored
        }
        return rows.assign(**levels)[stored].set_axis(list(columns), axis=1)

    def _converted(self, rows: pd.DataFrame) -> pd.DataFrame:
        for name in rows.columns if self._conversions else ():
            if conversion := self._conversions.get(self._stored_names[name]):
                rows = rows.copy(deep=False)
                rows[name] = conversion(rows[name])
        return rows


class MemoryTable(Table):
    """A DataFrame that nobody else edits."""

    def __init__(self, frame: pd.DataFrame) -> None:
        decimals: list[Any] = [name for name, column in frame.items() if holds_decimals(column)]
        super().__init__(list(frame.columns), frame.index.names, decimals)
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame)

    def _read(self, stored: list[str]) -> pd.DataFrame:
        return self._frame[stored]

    def _chunks(self, stored: list[str]) -> Iterator[pd.DataFrame]:
        for start in range(0, len(self), self.ROWS_PER_CHUNK):
            yield self._frame.iloc[start : start + self.ROWS_PER_CHUNK][stored]
