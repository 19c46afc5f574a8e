"""The kinds of table that users bring, in the order in which they are tried."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import pandas as pd

from pytest_fairgate.data.tables.arrays import frame_of_arrays
from pytest_fairgate.data.tables.base import MemoryTable, Table
from pytest_fairgate.data.tables.delimited import read_delimited
from pytest_fairgate.data.tables.engines import NO_ROWS, EngineTable, engine_of
from pytest_fairgate.data.tables.loaders import frame_of_dataset, frame_of_loader
from pytest_fairgate.data.tables.parquet import ParquetFile, ParquetFolder, reading_arrow
from pytest_fairgate.data.tables.spreadsheet import read_spreadsheet
from pytest_fairgate.data.tables.text import read_json_lines
from pytest_fairgate.errors import FairgateError, listing, needs_extra

_COMPRESSIONS = (".gz", ".gzip", ".bz2", ".xz", ".zip", ".zst", ".snappy")


class Source(NamedTuple):
    """One kind of table: how to tell it, and how to open it given the names that it should have."""

    accepts: Callable[[Any], bool]
    open: Callable[[Any, Sequence[str]], Table | pd.DataFrame]


def _ending(*suffixes: str) -> Callable[[Any], bool]:
    def accepts(source: Any) -> bool:
        if not isinstance(source, Path):
            return False
        packed = source.suffix.lower() in _COMPRESSIONS
        return (source.with_suffix("") if packed else source).suffix.lower() in suffixes

    return accepts


def _instance(module: str, *names: str) -> Callable[[Any], bool]:
    """An object's library has been imported already, so this never imports one."""
    return lambda source: any(
        isinstance(source, getattr(sys.modules.get(module), name, ())) for name in names
    )


def _having(method: str) -> Callable[[Any], bool]:
    return lambda source: hasattr(source, method)


def _read_feather(path: Path) -> pd.DataFrame:
    with reading_arrow(path, "Feather"):
        return pd.read_feather(path)


def _to_pandas(source: Any) -> pd.DataFrame:
    with needs_extra("parquet", f"Reading a {type(source).__name__}"):
        return pd.DataFrame(source.to_pandas())


def _hugging_face(dataset: Any) -> Table:
    table = MemoryTable(_to_pandas(dataset))
    features = (dataset.features or {}).items()
    is_class = _instance("datasets", "ClassLabel")
    table.class_names = {name: feature.names for name, feature in features if is_class(feature)}
    return table


def _refuse_splits(splits: Any) -> NoReturn:
    raise FairgateError(
        f"The data is a {type(splits).__name__} with the splits {listing(map(str, splits))}. Give "
        "the one to audit, as in data['test']."
    )


SOURCES = (
    Source(lambda x: isinstance(x, Table), lambda table, _: table),
    # A copy, so that later edits to the user's frame cannot disagree with cached decisions.
    Source(lambda x: isinstance(x, pd.DataFrame), lambda frame, _: frame.copy()),
    Source(lambda x: engine_of(x) is not None, lambda lazy, _: EngineTable(lazy)),
    Source(lambda x: isinstance(x, Path) and x.is_dir(), lambda path, _: ParquetFolder(path)),
    Source(_ending(".parquet", ".pq"), lambda path, _: ParquetFile(path)),
    Source(_ending(".feather", ".ftr", ".arrow", ".ipc"), lambda path, _: _read_feather(path)),
    Source(_ending(".xlsx", ".xlsm"), read_spreadsheet),
    Source(_ending(".jsonl", ".ndjson"), read_json_lines),
    Source(lambda x: isinstance(x, Path), read_delimited),
    Source(
        _instance("datasets", "DatasetDict", "IterableDatasetDict"),
        lambda splits, _: _refuse_splits(splits),
    ),
    Source(_instance("datasets", "Dataset", "IterableDataset"), lambda x, _: _hugging_face(x)),
    Source(_having("convert_to_dataframe"), lambda aif360, _: aif360.convert_to_dataframe()[0]),
    Source(_having("collect"), lambda lazy, names: open_table(lazy.collect(), names)),
    Source(_having("to_pandas"), lambda table, _: _to_pandas(table)),
    Source(_instance("torch.utils.data", "DataLoader"), lambda x, _: frame_of_loader(x)),
    Source(_instance("torch.utils.data", "Dataset"), lambda x, _: frame_of_dataset(x)),
    Source(lambda x: isinstance(x, Mapping), lambda arrays, _: frame_of_arrays(arrays)),
)


def open_table(source: Any, expected: Sequence[str] = ()) -> Table:
    """Open a table, a file or a folder of any kind in `SOURCES`.

    Args:
        source: The rows, their path, or a `functools.partial` that gives either.
        expected: Columns that the table should have. They tell a header from a title, and are
            matched to index levels and to columns in another letter case.

    Returns:
        A table of at least one row, whose columns have distinct names.

    Raises:
        FairgateError: If `source` is no table, or cannot be read safely.
    """
    if isinstance(source, partial):  # a configured loader, put off until the rows are needed
        source = source()
    if isinstance(source, str | os.PathLike):
        source = Path(source)
        if not source.exists():
            raise FairgateError(f"There is no data file at {source.absolute()}. Check the path.")
    kind = next((kind for kind in SOURCES if kind.accepts(source)), None)
    if kind is None:
        raise FairgateError(
            f"data must be a table with named columns, not {type(source).__name__}. Give a pandas, "
            "polars, Arrow, DuckDB, Dask or Spark table, a dict of arrays, an aif360, Hugging Face "
            "or torch dataset, or the path of a CSV, TSV, Excel, JSON Lines, Feather or Parquet "
            "file."
        )
    opened = kind.open(source, expected)
    table = opened if isinstance(opened, Table) else MemoryTable(opened)
    repeated = pd.Index(table.columns)[pd.Index(table.columns).duplicated()]
    if len(repeated):
        raise FairgateError(f"The data has two columns named {listing(repeated)}; rename one.")
    if not isinstance(table, EngineTable) and not len(table):  # that checks when it is first asked
        raise FairgateError(NO_ROWS)
    return table.answering_to(expected)
