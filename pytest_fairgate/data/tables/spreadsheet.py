"""An Excel workbook: the one sheet that holds the rows, tidied as a CSV file is."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.tables.base import Table
from pytest_fairgate.data.tables.cells import NOT_A_NUMBER
from pytest_fairgate.data.tables.grid import table_of_cells
from pytest_fairgate.data.tables.header import Header, find_header
from pytest_fairgate.errors import FairgateError, listing, needs_extra


def read_spreadsheet(path: Path, expected: Sequence[str]) -> Table:
    """Read the sheet whose header holds the most of the `expected` names."""
    with needs_extra("excel", f"Reading {path}"):
        from openpyxl import load_workbook
    try:
        with warnings.catch_warnings():  # of styles and drop-down lists, which hold no data
            warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
            sheets = pd.read_excel(
                path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
            # pandas reads a workbook in a mode that does not show which cells are merged.
            book = load_workbook(io.BytesIO(path.read_bytes()), keep_links=False)
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError):
        raise FairgateError(
            f"{path} is not a readable Excel workbook. Save it again as .xlsx, with no password."
        ) from None
    for name, sheet in sheets.items():
        _fill_merged(sheet, book[name].merged_cells.ranges)
    try:
        return _table(*_sheet_with_rows(sheets, expected))
    except FairgateError as error:
        raise FairgateError(f"Cannot read {path}: {error}") from None


def _fill_merged(sheet: pd.DataFrame, ranges: Iterable[Any]) -> None:
    """A cell that spans several rows is stored in the first alone, and is true of them all."""
    for cells in ranges:
        top, column = cells.min_row - 1, cells.min_col - 1
        if cells.min_col == cells.max_col and top < len(sheet) and column < sheet.shape[1]:
            sheet.iloc[top + 1 : cells.max_row, column] = sheet.iloc[top, column]


def _sheet_with_rows(
    sheets: dict[str, pd.DataFrame], expected: Sequence[str]
) -> tuple[pd.DataFrame, Header]:
    found = {}
    for name, sheet in sheets.items():
        filled = sheet.fillna("")  # a formula's error
        filled = filled.loc[:, (filled != "").any()]
        filled.columns = pd.RangeIndex(filled.shape[1])
        if header := find_header(partial(_records, filled), expected):
            found[name] = filled, header
    if not found:
        raise FairgateError("it has no header and no rows.")
    best = max(header.likeness[:2] for _, header in found.values())
    names = [name for name, (_, header) in found.items() if header.likeness[:2] == best]
    found[names[0]][1].require_usable()
    if len(names) > 1:
        raise FairgateError(
            f"the sheets {listing(names)} could each hold the rows. Save the right one as a file "
            "of its own, or load it with pandas.read_excel(path, sheet_name=...)."
        )
    return found[names[0]]


def _records(sheet: pd.DataFrame) -> Iterator[tuple[int, list[str]]]:
    for above, row in enumerate(sheet.itertuples(index=False, name=None)):
        cells = [str(cell).strip() for cell in row]
        if any(cells):
            yield above, cells


def _table(sheet: pd.DataFrame, header: Header) -> Table:
    sheet = sheet.iloc[header.lines_above :]
    text = sheet.astype(str)
    typed = {}
    for at, name in enumerate(header.names):
        if name and (values := _own_values(sheet[at], name)) is not None:
            typed[at] = values
    return table_of_cells(header, text, text, comma_may_be_decimal=False, typed=typed)


def _own_values(column: Column, name: str) -> "Column | None":
    """The column's numbers, dates or truth values, unless some of its cells hold other text."""
    is_text = column.map(lambda cell: isinstance(cell, str)).astype(bool)
    words = {cell.strip().lower() for cell in column[is_text]}
    if is_text.all() or not words <= {name.lower(), *NOT_A_NUMBER}:
        return None
    return column.mask(is_text, np.nan)
