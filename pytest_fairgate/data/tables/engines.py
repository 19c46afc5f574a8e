"""Tables that live in an engine, which is asked only when something is needed of them."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from pytest_fairgate.data.tables.base import MemoryTable, Table
from pytest_fairgate.errors import FairgateError, counted, needs_extra
from pytest_fairgate.privacy import blaming

if TYPE_CHECKING:
    import narwhals as nw

MOST_VALUES = 50_000_000  # rows times columns, that are fetched without the user's own doing
NO_ROWS = "The data has no rows, so nothing can be measured. Check its source."


class Engine(NamedTuple):
    """One kind of lazy table.

    Attributes:
        types: Its classes, by their modules.
        collecting: What a user adds to a table to get all of its rows.
        is_local: Whether it runs in this process.
        is_held: Whether its tables are usually in memory anyway. They are then read without
            notice or limit wherever rows are the plain thing to give, as for a model.
        renaming: Gives a table's columns these names, in order, where the engine cannot be trusted
            with their own. Spark takes a dot for a path into a column. DuckDB ignores letter case,
            and of two columns with one name, as a join leaves them, reads the first.
    """

    name: str
    types: dict[str, str]
    collecting: str
    is_local: bool = False
    is_held: bool = False
    renaming: Callable[[Any, list[str]], Any] | None = None


def _by_position(relation: Any, names: list[str]) -> Any:
    return relation.project(", ".join(f"#{at} AS {name}" for at, name in enumerate(names, 1)))


ENGINES = (
    Engine("polars", {"polars": "LazyFrame"}, ".collect()", is_local=True, is_held=True),
    Engine("DuckDB", {"duckdb": "DuckDBPyRelation"}, ".df()", is_local=True, renaming=_by_position),
    Engine("Dask", {"dask.dataframe": "DataFrame"}, ".compute()"),
    Engine(
        "Spark",
        {"pyspark.sql": "DataFrame", "pyspark.sql.connect.dataframe": "DataFrame"},
        ".toPandas()",
        renaming=lambda table, names: table.toDF(*names),
    ),
)


def engine_of(source: Any) -> Engine | None:
    """An object's library has been imported already, so this never imports one."""
    for engine in ENGINES:
        for module, name in engine.types.items():
            if isinstance(source, getattr(sys.modules.get(module), name, ())):
                return engine
    return None


class EngineTable(MemoryTable):
    """Its rows are fetched at most once and all together, since no engine keeps them in order."""

    def __init__(self, source: Any) -> None:
        import narwhals as nw

        engine = engine_of(source)
        assert engine is not None
        self.engine = engine
        with blaming(engine.name, None, self._advice):
            names = None
            if engine.renaming:
                names = source.columns
                source = engine.renaming(source, [f"column_{at}" for at in range(len(names))])
            self._lazy: nw.LazyFrame[Any] = nw.from_native(source)
            self._schema = self._lazy.collect_schema()
        decimals = [name for name, kind in self._schema.items() if kind == nw.Decimal]
        Table.__init__(self, names or self._schema.names(), (), decimals)
        self._stored_names = dict(zip(self.columns, self._schema, strict=True))
        self._known: dict[str, Any] = {}  # shared with the copies that have other columns' names

    def __len__(self) -> int:
        if "size" not in self._known:
            import narwhals as nw

            self.note_size(self.ask(lambda rows: rows.select(nw.len())).to_numpy().item())
        return int(self._known["size"])

    @property
    def _frame(self) -> pd.DataFrame:  # type: ignore[override]
        if "rows" not in self._known:
            self.fetch("This use of the table", as_usual=True)
        rows: pd.DataFrame = self._known["rows"]
        return rows

    def column(self, name: str) -> "nw.Expr":
        """A column, for a question to `ask`."""
        import narwhals as nw

        return nw.col(self._stored_names[name])

    def type_of(self, name: str) -> "nw.dtypes.DType":
        kind: nw.dtypes.DType = self._schema[self._stored_names[name]]
        return kind

    def ask(self, question: Callable[["nw.LazyFrame[Any]"], "nw.LazyFrame[Any]"]) -> pd.DataFrame:
        """What the engine makes of the rows."""
        with needs_extra("parquet", f"Reading a {self.engine.name} table"):
            import pyarrow  # noqa: F401
        with blaming(self.engine.name, None, self._advice):
            answer: pd.DataFrame = question(self._lazy).collect().to_pandas()
        return answer

    def peek(self, columns: Sequence[str]) -> pd.DataFrame:
        """Some columns of a table that is known to be small and in this process. Not kept."""
        return self._named(self.ask(lambda rows: rows.select(self._stored(columns))), columns)

    def note_size(self, rows: int) -> None:
        """Keep how many rows an answer was of."""
        if not rows:
            raise FairgateError(NO_ROWS)
        self._known["size"] = rows

    def note_counts(self, still_hold: Callable[[], bool]) -> None:
        """Keep a way to tell whether rows that are fetched later are those that were counted."""
        self._known["counts_hold"] = still_hold

    def fetch(self, subject: str, *, as_usual: bool = False) -> None:
        """Bring the rows into this process for `subject`, such as "smd", after saying so.

        Args:
            as_usual: Whether rows are the plain thing to give for it; see `Engine.is_held`.

        Raises:
            FairgateError: The table is too large, or has changed since it was counted.
        """
        if "rows" in self._known:
            return
        if not (as_usual and self.engine.is_held):
            name, size = self.engine.name, counted(len(self), "row")
            need = f"{subject} needs the rows themselves, and not only their counts"
            if len(self) * len(self.columns) > MOST_VALUES:
                raise FairgateError(
                    f"{need}, and the {name} table is too large to collect: it has {size} of "
                    f"{counted(len(self.columns), 'column')}, and the limit is {MOST_VALUES:,} "
                    "values. Give fewer columns or a sample of the rows or, if they fit in "
                    f"memory, table{self.engine.collecting}."
                )
            warnings.warn(f"{need}, so {size} will be collected from {name}.", stacklevel=1)
        rows = self.ask(lambda rows: rows)
        if self._known.get("size", len(rows)) != len(rows):
            raise FairgateError(
                f"The {self.engine.name} table had {counted(len(self), 'row')} when it was "
                f"counted, and has {len(rows):,} now. Audit rows that stay as they are."
            )
        if "counts_hold" in self._known and not self._known["counts_hold"]():
            raise FairgateError(
                f"The {self.engine.name} table holds other values now than when it was counted. "
                "Audit rows that stay as they are; if its query draws a sample, store that first."
            )
        self.note_size(len(rows))
        self._known["rows"] = rows.reset_index(drop=True)

    def _advice(self) -> str:
        return f"Check that {self.engine.name} can run the table's own query."
