"""Parquet files and partitioned folders of them, streamed a chunk of rows at a time."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from pytest_fairgate.data.tables.base import Table
from pytest_fairgate.data.tables.partitions import open_partitions
from pytest_fairgate.errors import FairgateError, needs_extra


class ParquetTable(Table):
    """Rows that stay on disk until they are needed, with the index that pandas stored."""

    def __init__(self, path: Path, schema: Any, rows: int, *, in_written_order: bool) -> None:
        from pyarrow import types

        self._path = path
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
        self._index_fields = [name for name in stored if name in schema.names]
        # A range is stored as its ends alone, so it says nothing of rows that have been regrouped.
        self._range = pd.RangeIndex(rows)
        for ends in (one for one in stored if isinstance(one, dict) and in_written_order):
            labels = pd.RangeIndex(ends["start"], ends["stop"], ends["step"], name=ends["name"])
            self._range = labels if len(labels) == rows else self._range
        empty = self._frame(schema.empty_table(), 0)
        decimals = [field.name for field in schema if types.is_decimal(field.type)]
        super().__init__(list(empty.columns), empty.index.names, decimals)

    def __len__(self) -> int:
        return len(self._range)

    @abstractmethod
    def _whole(self, fields: list[str]) -> Any:
        """An Arrow table of every row."""

    @abstractmethod
    def _parts(self, fields: list[str]) -> Iterator[Any]:
        """Arrow tables or batches of at most `ROWS_PER_CHUNK` rows."""

    def _read(self, stored: list[str]) -> pd.DataFrame:
        with reading_arrow(self._path, "Parquet"):
            return self._frame(self._whole([*map(str, stored), *self._index_fields]), 0)

    def _chunks(self, stored: list[str]) -> Iterator[pd.DataFrame]:
        start = 0
        with reading_arrow(self._path, "Parquet"):
            for part in self._parts([*map(str, stored), *self._index_fields]):
                yield self._frame(part, start)
                start += len(part)

    def _frame(self, part: Any, start: int) -> pd.DataFrame:
        frame: pd.DataFrame = part.to_pandas()
        if not self._index_fields:
            frame.index = self._range[start : start + len(part)]
        return frame


class ParquetFile(ParquetTable):
    """One Parquet file."""

    def __init__(self, path: Path) -> None:
        with reading_arrow(path, "Parquet"):
            from pyarrow import parquet

            self._file = parquet.ParquetFile(path, pre_buffer=False)
        rows = self._file.metadata.num_rows
        super().__init__(path, self._file.schema_arrow, rows, in_written_order=True)

    def _whole(self, fields: list[str]) -> Any:
        return self._file.read(fields)

    def _parts(self, fields: list[str]) -> Iterator[Any]:
        yield from self._file.iter_batches(self.ROWS_PER_CHUNK, columns=fields)


class ParquetFolder(ParquetTable):
    """The files under a folder, where a name such as `sex=Female` gives a column's value."""

    def __init__(self, path: Path) -> None:
        with reading_arrow(path, "Parquet"):
            self._dataset = open_partitions(path)
            rows = self._dataset.count_rows()
        one_file = len(self._dataset.files) == 1
        super().__init__(path, self._dataset.schema, rows, in_written_order=one_file)

    def _whole(self, fields: list[str]) -> Any:
        return self._dataset.to_table(fields)

    def _parts(self, fields: list[str]) -> Iterator[Any]:
        import pyarrow

        # Small files are joined, so that the model is not called once for each.
        held: list[Any] = []
        rows = 0
        for batch in self._dataset.to_batches(
            fields, batch_size=self.ROWS_PER_CHUNK, batch_readahead=1, fragment_readahead=1
        ):
            if rows + len(batch) > self.ROWS_PER_CHUNK:
                yield pyarrow.Table.from_batches(held)
                held, rows = [], 0
            held.append(batch)
            rows += len(batch)
        yield pyarrow.Table.from_batches(held)


@contextmanager
def reading_arrow(path: Path, kind: str) -> Iterator[None]:
    """Turn a lack of pyarrow, or its refusal of a file, into a clear error."""
    with needs_extra("parquet", f"Reading {path}"):
        from pyarrow import ArrowException
    try:
        yield
    except (ArrowException, OSError) as error:
        what = f"folder of {kind} files" if path.is_dir() else f"{kind} file"
        raise FairgateError(f"{path} is not a readable {what}: {error}") from error
