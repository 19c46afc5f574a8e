"""Opening a text file, and reading one that holds JSON Lines."""

import csv
import io
import json
import lzma
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.io.common import get_handle

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.tables.base import MemoryTable, Table
from pytest_fairgate.data.tables.cells import NOT_A_NUMBER
from pytest_fairgate.data.tables.tidying import Tidying, as_text
from pytest_fairgate.errors import FairgateError, listing

# As JSON spells a number. "007" is a code, and so is a longer run of digits than a float holds.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_DATE_TO_PANDAS = re.compile(r"(?i)_(at|time)$|^timestamp|^(modified|date|datetime)$")
_UNREADABLE = (ValueError, OSError, EOFError, csv.Error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def reading_text(path: Path) -> Iterator[str]:
    """The text of a UTF-8 file, compressed or not. Any error in reading it names the file."""
    try:
        with get_handle(path, "r", encoding="utf-8-sig", compression="infer") as file:
            content = file.handle.read()
        yield content
    except UnicodeDecodeError:
        raise FairgateError(
            f"{path} is not UTF-8 text. If it is a table, save it as 'CSV UTF-8', or as a file "
            "whose name ends in .xlsx, .parquet or .feather."
        ) from None
    except (FairgateError, *_UNREADABLE) as error:
        raise FairgateError(f"Cannot read {path}: {error}") from None


def read_json_lines(path: Path, expected: Sequence[str]) -> Table:
    """One JSON object per line. A key that a line lacks is a missing value."""
    with reading_text(path) as content:
        lines = enumerate(io.StringIO(content, newline=None), 1)
        rows = pd.DataFrame([_row(number, line) for number, line in lines if line.strip()])
        # Such keys may be people's ids, which no later message may list as the columns.
        if rows.count().max() == 1 and not rows.columns.isin(expected).any():
            raise FairgateError(
                "no two of its lines share a key, so the keys are not columns. Write each row on a "
                'line of its own, as {"name": value, ...}.'
            )
        keys = rows.columns[rows.isna().any()]
        if len(twins := keys[keys.str.casefold().duplicated(keep=False)]):
            raise FairgateError(f"its lines spell one key as {listing(twins)}. Use one spelling.")
    values = pd.DataFrame({name: _unquoted(column) for name, column in rows.items()})
    table = MemoryTable(values)
    table.tidyings = [one for name in rows.columns for one in _tidyings(rows[name], values[name])]
    table.from_text = True
    return table


def _tidyings(written: Column, values: Column) -> Iterator[Tidying]:
    name = str(written.name)
    if written.dtype.kind == "O" and values.dtype.kind != "O":
        distinct = ~written.duplicated()
        yield from as_text(name, values[distinct], written[distinct].astype(str))
    elif values.dtype.kind in "if" and _DATE_TO_PANDAS.search(name):
        numbers = values.dropna().drop_duplicates()
        again = pd.read_json(io.StringIO(numbers.to_frame().to_json(orient="records")))
        if len(again) and again[name].dtype.kind == "M":
            yield Tidying(name, "dates", dict(zip(numbers.tolist(), again[name], strict=True)))


def _unquoted(column: Column) -> Column:
    """Numbers in quotes are numbers, as they are in a CSV file and to `pandas.read_json`."""
    if column.dtype.kind != "O":
        return column
    numbers = []
    for cell in map(str, column):
        if _NUMBER.fullmatch(cell):
            numbers.append(json.loads(cell))
        elif cell.lower() in NOT_A_NUMBER:
            numbers.append(None)
        else:
            return column
    return column if set(numbers) == {None} else pd.Series(numbers)


def _row(number: int, line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except json.JSONDecodeError:
        row = None
    if isinstance(row, dict) and row and all(isinstance(cell, dict) for cell in row.values()):
        raise FairgateError(
            f"line {number} holds only other objects, and no row's values. Write each row on a "
            'line of its own, as to_json(orient="records", lines=True) does.'
        )
    if not isinstance(row, dict):
        raise FairgateError(
            f"line {number} is not one whole JSON object. Write each row on a line of its own, "
            'as {"name": value, ...}.'
        )
    return row
