"""Parquet, streamed a chunk of rows at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from pytest_fairgate.data.tables.base import Table
from pytest_fairgate.errors import FairgateError, needs_extra


class ParquetTable(Table):
    def __init__(self, path: Path) -> None:
        with needs_extra("parquet", f"Reading {path}"):
            from pyarrow import ArrowException, parquet
        try:
            self._file = parquet.ParquetFile(path, pre_buffer=False)
        except ArrowException as error:
            raise FairgateError(f"{path} is not a readable Parquet file: {error}") from error
        self.columns = list(self._file.schema_arrow.empty_table().to_pandas().columns)

    def __len__(self) -> int:
        return int(self._file.metadata.num_rows)

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        wanted = list(self.columns if columns is None else columns)
        frame: pd.DataFrame = self._file.read(wanted, use_pandas_metadata=True).to_pandas()
        return frame

    def chunks(self, columns: Sequence[str]) -> Iterator[tuple[slice, pd.DataFrame]]:
        start = 0
        for batch in self._file.iter_batches(
            self.ROWS_PER_CHUNK, columns=list(columns), use_pandas_metadata=True
        ):
            span, frame = slice(start, start + len(batch)), batch.to_pandas()
            if isinstance(frame.index, pd.RangeIndex):
                frame.index = pd.RangeIndex(span.start, span.stop)
            yield span, frame
            start = span.stop
