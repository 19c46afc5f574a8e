"""CSV and TSV files as people save them: find the header and the separator, then read."""

import csv
import io
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
from pandas.io.common import get_handle

from pytest_fairgate.data.tables.base import MemoryTable
from pytest_fairgate.data.tables.cells import clean_cells
from pytest_fairgate.errors import FairgateError, counted, listing

SEPARATORS = ",;\t|"
RECORDS_SEARCHED = 100


@dataclass(frozen=True)
class _Layout:
    separator: str
    lines_above: int
    header: list[str]


def read_delimited(path: Path, expected: Sequence[str] = ()) -> MemoryTable:
    """Read a UTF-8 file, compressed or not, whose header should hold the `expected` names."""
    try:
        with get_handle(path, "r", encoding="utf-8-sig", compression="infer") as file:
            text = io.StringIO(file.handle.read(), newline=None)
        layout = _find_layout(text, expected)
        return clean_cells(*_read_rows(text, layout), layout.separator)
    except UnicodeDecodeError as error:
        raise FairgateError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as Parquet."
        ) from error
    except (
        FairgateError,
        ValueError,
        OSError,
        EOFError,
        csv.Error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise FairgateError(f"Cannot read {path}: {error}") from error


def _records(text: io.StringIO, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The records that are not blank, each with the number of lines before it."""
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    above = 0
    for record in reader:
        cells = [cell.strip() for cell in record]
        if any(cells):
            yield above, cells
        above = reader.line_num


def _find_layout(text: io.StringIO, expected: Sequence[str]) -> _Layout:
    """The header is the first record that has the most expected names and looks like one."""
    wanted = {str(name).casefold() for name in expected}
    best: tuple[tuple[int, bool, int], _Layout] | None = None
    for separator in SEPARATORS:
        try:
            records = list(islice(_records(text, separator), RECORDS_SEARCHED))
        except csv.Error:  # with the wrong separator a quote can swallow the rest of the file
            continue
        widths = Counter(len(cells) for _, cells in records)
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        for above, cells in records:
            named = len(wanted & {cell.casefold() for cell in cells})
            full = len(cells) == usual and 2 * sum(map(bool, cells)) > usual
            score = (named, full and usual > 1, len(cells) if full else 0)
            if best is None or score > best[0]:
                best = score, _Layout(separator, above, _respelt(cells, expected))
    if best is None:
        raise FairgateError("it has no header and no rows.")
    if len(best[1].header) == 1 and len(best[1].header[0].split()) > 2:
        raise FairgateError(
            "its lines hold no commas, semicolons, tabs or bars. Save it as CSV, with a header."
        )
    return best[1]


def _respelt(header: list[str], expected: Sequence[str]) -> list[str]:
    """A name that differs from an expected one only in letter case is that one."""
    absent = {str(name).casefold(): name for name in expected if name not in header}
    return [name if name in expected else absent.get(name.casefold(), name) for name in header]


def _read_rows(text: io.StringIO, layout: _Layout) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells below the header, and the same cells as plain pandas splits and names them."""
    header = layout.header
    repeated = [name for name, count in Counter(filter(None, header)).items() if count > 1]
    if repeated:
        raise FairgateError(f"two columns are named {listing(repeated)}; rename one.")
    content = text.getvalue()
    # To plain pandas, a quote that follows padding is part of the cell.
    padded_quotes = ' "' in content and bool(
        re.search(f'(?m)(?:^|{re.escape(layout.separator)}) +"', content)
    )
    try:
        frame = written = _split(text, layout, skip_padding=padded_quotes)
    except pd.errors.ParserError:
        _refuse_ragged_rows(text, layout)
        raise
    if padded_quotes:
        with suppress(pd.errors.ParserError):  # then no model was trained on the plain reading
            plain = _split(text, layout, skip_padding=False)
            written = plain if plain.shape == frame.shape else frame
    frame, written = frame.iloc[1:], written.iloc[1:].set_axis(written.iloc[0].tolist(), axis=1)
    # pandas pads a short row in silence, which leaves its last cell empty.
    if (frame.iloc[:, -1] == "").any():
        _refuse_ragged_rows(text, layout)
    names = [name or f"Unnamed: {position}" for position, name in enumerate(header)]
    used = [bool(name or (frame[at].str.strip() != "").any()) for at, name in enumerate(header)]
    return frame.set_axis(names, axis=1).loc[:, used], written.loc[:, used]


def _split(text: io.StringIO, layout: _Layout, *, skip_padding: bool) -> pd.DataFrame:
    text.seek(0)
    for _ in range(layout.lines_above):
        text.readline()
    return pd.read_csv(
        text,
        sep=layout.separator,
        header=None,
        dtype=str,  # `clean_cells` decides what is a number and what is missing
        na_filter=False,
        skipinitialspace=skip_padding,
    ).fillna("")


def _refuse_ragged_rows(text: io.StringIO, layout: _Layout) -> None:
    named = max(position for position, name in enumerate(layout.header, 1) if name)
    for above, cells in _records(text, layout.separator):
        if above > layout.lines_above and not named <= len(cells) <= len(layout.header):
            raise FairgateError(
                f"line {above + 1} has {counted(len(cells), 'cell')} and the header has "
                f"{len(layout.header)}. Complete or remove that line, and quote any cell that "
                f"holds {layout.separator!r}."
            )
