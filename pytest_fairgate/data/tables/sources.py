"""The kinds of table that users bring, and how each is opened."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pytest_fairgate.data.tables.base import MemoryTable, Table
from pytest_fairgate.data.tables.delimited import read_delimited
from pytest_fairgate.data.tables.parquet import ParquetTable
from pytest_fairgate.errors import FairgateError, listing, needs_extra


def open_table(source: Any, expected: Sequence[str] = ()) -> Table:
    """Open a DataFrame, a polars or Arrow table, an aif360 dataset, or a file.

    `expected` names columns that the table should have, which tells a CSV header from a title.
    """
    table = source if isinstance(source, Table) else _open(source, expected)
    repeated = pd.Index(table.columns)[pd.Index(table.columns).duplicated()]
    if len(repeated):
        raise FairgateError(f"The data has two columns named {listing(repeated)}; rename one.")
    if not len(table):
        raise FairgateError("The data has no rows, so nothing can be measured. Check its source.")
    return table


def _open(source: Any, expected: Sequence[str]) -> Table:
    if isinstance(source, partial):  # a configured loader, put off until the rows are needed
        source = source()
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not path.is_file():
            raise FairgateError(f"There is no data file at {path.absolute()}. Check the path.")
        if path.suffix.lower() in (".parquet", ".pq"):
            return ParquetTable(path)
        return read_delimited(path, expected)
    if isinstance(source, pd.DataFrame):
        # A copy, so that later edits to the user's frame cannot disagree with cached decisions.
        return MemoryTable(source.copy())
    if hasattr(source, "convert_to_dataframe"):  # aif360
        return MemoryTable(source.convert_to_dataframe()[0])
    if hasattr(source, "collect"):  # a lazy polars frame
        source = source.collect()
    if hasattr(source, "to_pandas"):
        with needs_extra("parquet", f"Reading a {type(source).__name__}"):
            return MemoryTable(pd.DataFrame(source.to_pandas()))
    raise FairgateError(
        f"data must be a table with named columns, not {type(source).__name__}. Give a pandas, "
        "polars or Arrow table, an aif360 dataset, or the path of a CSV, TSV or Parquet file."
    )
