"""One interface over the tables that users bring, in memory or in files."""

from pytest_fairgate.data.tables.base import Table
from pytest_fairgate.data.tables.parquet import ParquetTable
from pytest_fairgate.data.tables.sources import open_table
from pytest_fairgate.data.tables.tidying import Tidying

__all__ = ["ParquetTable", "Table", "Tidying", "open_table"]
