"""A table of counts that is taken for one of people. Each group then has each decision once."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from pytest_fairgate.data.columns import as_numbers, distinct, is_numeric
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.tables import Table
from pytest_fairgate.data.tables.engines import EngineTable
from pytest_fairgate.errors import FairgateError

if TYPE_CHECKING:
    from narwhals import LazyFrame

# Answers a question about the rows, whose columns it calls by their positions.
_Ask = Callable[[Callable[["LazyFrame[Any]"], "LazyFrame[Any]"]], pd.DataFrame]

_COUNT = re.compile(
    r"((row|head|total).?)?counts?|n|cnt|freq(uency)?|len|size|total|num(ber)?|0|count.*\(.*"
    r"|((n|num|number|no|total)(.of)?.)?(people|persons|applicants|applications|candidates|rows)",
    re.IGNORECASE,
)
_SHARE = re.compile(r"proportion|share|fraction|percent(age)?|pct", re.IGNORECASE)
# A group-by puts its count last, under any name. These keep a few people's ages or pay apart.
_MOST_UNNAMED_ROWS, _OVER_ANY_AGE, _ROUND = 500, 120, 5
_MOST_PAIRED = 0.5  # the share of rows with a twin that differs only in its decision
_MOST_ROWS, _MOST_COLUMNS = 20_000, 12


def require_rows_are_people(dataset: Dataset, table: Table, decision: str) -> None:
    """Raise if a column looks like a count, and no two rows agree in all the others.

    `table` is the dataset's own, or the engine's of which it holds the counts.
    """
    roles = (*dataset.attributes, decision, dataset.label)
    names = [name for name in table.columns if name not in roles and _may_count(name, table)]
    is_weighted = dataset.count in table.columns or dataset.weight is not None
    if not names or is_weighted or len(table) > _MOST_ROWS or len(table.columns) > _MOST_COLUMNS:
        return
    columns, numeric, ask = _in_engine(table) if isinstance(table, EngineTable) else _here(table)
    for name in (name for name in names if name in columns):
        at = {one: f"c{place}" for place, one in enumerate(columns)}
        count, decided = at.pop(name), at.pop(decision, "")
        if name in numeric:
            counts = _are_amounts(ask, count, str(name))
        else:  # one cell such as "<5" makes text of them all
            counts = bool(_COUNT.fullmatch(str(name))) and str(name).lower() != "size"
        if decided and counts and _is_grid(ask, decided, list(at.values())):
            option = "weight" if _SHARE.fullmatch(str(name)) else "count"
            raise FairgateError(
                f"Each row seems to stand for several people, as many as {name!r} says. Taken as "
                f"one person each, the groups would look alike. Give {option}={name!r}, or remove "
                "that column if each row is one person."
            )


def _may_count(name: str, table: Table) -> bool:
    is_named = _COUNT.fullmatch(str(name)) or _SHARE.fullmatch(str(name))
    return bool(is_named) or (name == table.columns[-1] and len(table) <= _MOST_UNNAMED_ROWS)


def _here(table: Table) -> tuple[list[str], list[str], _Ask]:
    """The columns that can be compared, the numeric ones, and a way to ask about them."""
    import narwhals as nw

    rows = table.read()
    numeric = [name for name in table.columns if is_numeric(rows[name])]
    plain = {
        f"c{at}": as_numbers(column) if name in numeric else distinct(column)[0]
        for at, (name, column) in enumerate(rows.items())
    }
    frame = nw.from_native(pd.DataFrame(plain)).lazy()
    return table.columns, numeric, lambda ask: ask(frame).collect().to_pandas()


def _in_engine(table: EngineTable) -> tuple[list[str], list[str], _Ask]:
    """As `_here`. Only totals come back."""
    columns = [name for name in table.columns if not table.type_of(name).is_nested()]
    plain = {f"c{at}": table.column(name) for at, name in enumerate(columns)}
    numeric = [name for name in columns if table.type_of(name).is_numeric()]
    return columns, numeric, lambda ask: table.ask(lambda rows: ask(rows.select(**plain)))


def _are_amounts(ask: _Ask, column: str, name: str) -> bool:
    import narwhals as nw

    number = nw.col(column).cast(nw.Float64).fill_null(-1)
    asked = {
        "least": number.min(),
        "most": number.max(),
        "odd": (number - number.round()).abs().max(),
        "unround": (number / _ROUND - (number / _ROUND).round()).abs().max(),
        "rows": nw.len(),
    }
    least, most, odd, unround, rows = map(float, ask(lambda table: table.select(**asked)).iloc[0])
    if _SHARE.fullmatch(name):
        return least >= 0
    if _COUNT.fullmatch(name):
        return least >= 0 and (most > 1 or odd > 0)
    is_numbering = most - least == rows - 1
    return least >= 0 and most > _OVER_ANY_AGE and not odd and unround > 0 and not is_numbering


def _is_grid(ask: _Ask, decision: str, others: Sequence[str]) -> bool:
    import narwhals as nw

    kinds = nw.col(decision, *others).n_unique()
    sizes = ask(lambda rows: rows.select(kinds, rows=nw.len())).iloc[0]
    # A column that differs in most rows, as an id does, would make any table's rows distinct.
    few = sizes <= sizes["rows"] / 2
    keys = [name for name in others if few[name]]
    if not keys or not few[decision]:
        return False

    def alone_in(names: list[str]) -> float:
        """The share of the rows that no other row agrees with in these columns."""
        is_alone = (nw.col("rows") == 1).cast(nw.Int32)
        found = ask(lambda rows: rows.group_by(names).agg(rows=nw.len()).select(is_alone.sum()))
        return float(found["rows"].item()) / int(sizes["rows"])

    return alone_in([*keys, decision]) == 1 and 1 - alone_in(keys) > _MOST_PAIRED
