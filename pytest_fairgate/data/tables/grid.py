"""From the grid of cells in a text file or a sheet to a table of people."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.data.tables.base import MemoryTable, Table
from pytest_fairgate.data.tables.cells import Cells
from pytest_fairgate.data.tables.header import Header
from pytest_fairgate.data.tables.tidying import Tidying
from pytest_fairgate.errors import FairgateError

_TOTALS = ("total", "totals", "grand total", "sum", "average")
_UNIT = re.compile(r"-*|\([^,]+\)|\[[^,]+\]")


def table_of_cells(
    header: Header,
    cells: pd.DataFrame,
    written: pd.DataFrame,
    *,
    comma_may_be_decimal: bool,
    typed: Mapping[int, Column] | None = None,
) -> Table:
    """Trim padding, drop empty rows and repeated headers, and give each column its type.

    Args:
        header: The first row of `cells`.
        cells: Text, in columns that are numbered from 0.
        written: The same cells as plain pandas has them.
        comma_may_be_decimal: Whether such files are common where 1.200 means twelve hundred.
        typed: Columns whose values are known already, by number.
    """
    typed, people = typed or {}, _rows_of_people(cells, header)
    names = {
        at: name or f"Unnamed: {at}"
        for at, name in enumerate(header.names)
        if name or (cells[at].str.strip() != "").any()
    }
    _refuse_units(cells.iloc[people[:1], list(names)])
    _refuse_totals(cells.iloc[people[-1:], list(names)])
    text = {
        at: Cells(name, cells[at].iloc[people], written[at].iloc[people])
        for at, name in names.items()
        if at not in typed
    }
    mark = _decimal_mark(text, header, comma_may_be_decimal)
    values = {at: column.values(mark) for at, column in text.items()}
    values |= {at: pd.Series(column.iloc[people].tolist()) for at, column in typed.items()}
    table = MemoryTable(pd.DataFrame({name: values[at] for at, name in names.items()}))
    spelt = {name: written[at].iloc[0] or name for at, name in names.items()}
    table.tidyings = [
        *(Tidying(name, "name", {name: spelt[name]}) for name in spelt if spelt[name] != name),
        *(tidying for at, column in text.items() for tidying in column.tidyings(values[at])),
    ]
    table.from_text, table.has_sure_header = True, header.is_sure
    return table


def _rows_of_people(cells: pd.DataFrame, header: Header) -> Array:
    blank = np.ones(len(cells), dtype=bool)
    repeat = np.ones(len(cells), dtype=bool)
    for at, name in enumerate(header.names):
        # After the first column hardly any row is still in question.
        rows = np.flatnonzero(blank | repeat)
        text = cells[at].iloc[rows].str.strip()
        blank[rows] &= (text == "").to_numpy()
        repeat[rows] &= text.str.lower().isin([name.lower() or f"unnamed: {at}", name]).to_numpy()
    repeat[0] = True
    return np.flatnonzero(~(blank | repeat))


def _refuse_units(first_row: pd.DataFrame) -> None:
    first = [cell.strip() for cell in first_row.to_numpy().flat]
    if "" in first and all(map(_UNIT.fullmatch, first)):
        raise FairgateError("the row under its header holds units, not a person. Remove that row.")


def _refuse_totals(last_row: pd.DataFrame) -> None:
    last = [cell.strip().rstrip(":").lower() for cell in last_row.to_numpy().flat]
    if "" in last and next(filter(None, last), "") in _TOTALS:
        raise FairgateError("its last row holds totals, not a person. Remove that row.")


def _decimal_mark(columns: Mapping[int, Cells], header: Header, comma_may_be_decimal: bool) -> str:
    """The mark for cells such as 1,200: the one that the file's other numbers show."""
    shown = {one.decimal_marks[0] for one in columns.values() if len(one.decimal_marks) == 1}
    if len(shown) == 1:
        return shown.pop()
    for at, column in columns.items():
        doubtful = column.doubtful()
        if len(doubtful) and (shown or comma_may_be_decimal or doubtful.str.contains(",").any()):
            raise FairgateError(
                f"the number in {header.place_of(doubtful.iloc[0], at)} could have a decimal mark "
                "or a thousands separator. Save the file with commas between cells, a decimal "
                "point and no thousands separators."
            )
    return "."
