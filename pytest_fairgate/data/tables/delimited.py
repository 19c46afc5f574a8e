"""CSV and TSV files as people save them: find the separator and the header, then read."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from pytest_fairgate.data.tables.base import Table
from pytest_fairgate.data.tables.grid import table_of_cells
from pytest_fairgate.data.tables.header import Header, find_header
from pytest_fairgate.data.tables.text import reading_text
from pytest_fairgate.errors import FairgateError, counted

SEPARATORS = ",;\t|"
_JSON = re.compile(r'\s*(\{\s*["\']|\[\s*[\[{"\d])')


def read_delimited(path: Path, expected: Sequence[str]) -> Table:
    """Read a file whose header should hold the `expected` names."""
    with reading_text(path) as content:
        if _JSON.match(content):
            raise FairgateError(
                "it holds JSON. Save one object per line, in a file whose name ends in .jsonl."
            )
        text = io.StringIO(content, newline=None)
        separator, header = _find_layout(text, expected)
        header.require_usable()
        cells, written = _read_cells(text, separator, header)
        return table_of_cells(header, cells, written, comma_may_be_decimal=separator == ";")


def _records(text: io.StringIO, separator: str) -> Iterator[tuple[int, list[str]]]:
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    above = 0
    for record in reader:
        cells = [cell.strip() for cell in record]
        if any(cells):
            yield above, cells
        above = reader.line_num


def _find_layout(text: io.StringIO, expected: Sequence[str]) -> tuple[str, Header]:
    headers = {}
    for separator in SEPARATORS:
        with suppress(csv.Error):  # with the wrong separator a quote can swallow the whole file
            if header := find_header(partial(_records, text, separator), expected):
                headers[separator] = header
    if not headers:
        raise FairgateError("it has no header and no rows.")
    separator, header = max(headers.items(), key=lambda pair: pair[1].likeness)
    if len(header.names) == 1 and len(header.names[0].split()) > 2:
        raise FairgateError(
            "its lines hold no commas, semicolons, tabs or bars. Save it as CSV, with a header."
        )
    return separator, header


def _read_cells(
    text: io.StringIO, separator: str, header: Header
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells from the header down, and the same cells as plain pandas splits them."""
    content = text.getvalue()
    # To plain pandas, a quote that follows padding is part of the cell.
    padded_quotes = ' "' in content and re.search(f'(?m)(^|{re.escape(separator)}) +"', content)
    split = partial(_split, text, separator, header.lines_above)
    try:
        cells = written = split(skip_padding=bool(padded_quotes))
    except pd.errors.ParserError:
        _refuse_ragged_rows(header, separator)
        raise
    if padded_quotes:
        with suppress(pd.errors.ParserError):  # then no model was trained on the plain reading
            plain = split(skip_padding=False)
            written = plain if plain.shape == cells.shape else cells
    # pandas pads a short row in silence, which leaves its last cell empty.
    if (cells.iloc[1:, -1] == "").any():
        _refuse_ragged_rows(header, separator)
    return cells, written


def _split(text: io.StringIO, separator: str, above: int, *, skip_padding: bool) -> pd.DataFrame:
    text.seek(0)
    for _ in range(above):
        text.readline()
    return pd.read_csv(
        text,
        sep=separator,
        header=None,
        dtype=str,  # `Cells` decides what is a number and what is missing
        na_filter=False,
        skipinitialspace=skip_padding,
    ).fillna("")


def _refuse_ragged_rows(header: Header, separator: str) -> None:
    named = max(position for position, name in enumerate(header.names, 1) if name)
    for above, cells in header.records():
        if above > header.lines_above and not named <= len(cells) <= len(header.names):
            raise FairgateError(
                f"line {above + 1} has {counted(len(cells), 'cell')} and the header has "
                f"{len(header.names)}. Complete or remove that line, and quote any cell that "
                f"holds {separator!r}."
            )
