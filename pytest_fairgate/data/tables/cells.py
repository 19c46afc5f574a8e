"""What the text in a delimited file's cells means: numbers, truth values, text or nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column, a_row_of_each
from pytest_fairgate.data.tables.base import MemoryTable
from pytest_fairgate.data.tables.tidying import MISSING_TO_PANDAS, Tidying
from pytest_fairgate.errors import FairgateError

# These mean "missing" only among numbers. Among words, "NA" may be North America.
NOT_A_NUMBER = ["", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "?", "-"]
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_SPACE = "[ \u00a0\u202f'\u2019]"
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|[+-]?inf"
_POINT_STYLE = rf"{_PLAIN}|[+-]?[1-9][0-9]{{0,2}}(?:(?:,|{_SPACE})[0-9]{{3}})+(?:\.[0-9]+)?"
_COMMA_STYLE = (
    r"[+-]?[0-9]+(?:,[0-9]+)?(?:e[+-]?[0-9]+)?"
    rf"|[+-]?[1-9][0-9]{{0,2}}(?:(?:\.|{_SPACE})[0-9]{{3}})+(?:,[0-9]+)?"
)


class _Cells:
    """One column's distinct cells, and the ways in which they can all be read as numbers."""

    def __init__(self, name: str, column: Column, written: Column) -> None:
        self.name = name
        self.codes, found = pd.factorize(written)
        self.written = pd.Series(found)
        self.text = column.iloc[a_row_of_each(self.codes)].str.strip().reset_index(drop=True)
        self.folded = self.text.str.lower().str.replace("−", "-")
        self.marked = self.folded.isin(NOT_A_NUMBER)
        filled = self.folded[~self.marked]
        styles = {".": _POINT_STYLE, ",": _COMMA_STYLE}
        self.decimal_marks = [
            mark
            for mark, style in styles.items()
            if len(filled) and filled.str.fullmatch(style).all()
        ]

    def values(self, file_marks: set[str], separator: str) -> Column:
        read: Column
        if self.decimal_marks:
            mark = self._decimal_mark(file_marks, separator)
            grouping = f"{_SPACE}|{'[.]' if mark == ',' else ','}"
            digits = self.folded.str.replace(grouping, "", regex=True).str.replace(",", ".")
            whole = not self.marked.any() and digits.str.fullmatch("[+-]?[0-9]{1,18}").all()
            # Through Python's own parsers, which round correctly.
            read = pd.Series(
                [int(cell) for cell in digits] if whole else _floats(digits, self.marked)
            )
        else:
            read = self._words()
        return read.iloc[self.codes].reset_index(drop=True)

    def tidyings(self) -> Iterator[Tidying]:
        """Where `values` differs from pandas, which keeps padding and drops words like NA."""
        if self.decimal_marks:
            return
        padded = self.written != self.text
        if not (padded | self.written.isin(MISSING_TO_PANDAS)).any():
            return
        order = np.argsort(-np.bincount(self.codes), kind="stable")
        commonest = order[~self.text.iloc[order].duplicated().to_numpy()]
        spellings = dict(
            zip(self._words().iloc[commonest], self.written.iloc[commonest], strict=True)
        )
        trimmed = set(self.written[padded])
        if padding := {word: cell for word, cell in spellings.items() if cell in trimmed}:
            yield Tidying(self.name, "padding", padding)
        if missing := [word for word, cell in spellings.items() if cell in MISSING_TO_PANDAS]:
            yield Tidying(self.name, "missing", dict.fromkeys(missing, np.nan))

    def _words(self) -> Column:
        if self.folded[self.text != ""].isin(["true", "false"]).all() and (self.text != "").any():
            return self.folded.map({"true": True, "false": False})
        return self.text.mask(self.text == "")

    def _decimal_mark(self, file_marks: set[str], separator: str) -> str:
        if len(self.decimal_marks) == 1:
            return self.decimal_marks[0]
        doubtful = self.text[self.folded.str.contains("[.,]")]
        if doubtful.empty:
            return "."
        if len(file_marks) == 1:
            return next(iter(file_marks))
        # Where commas are not decimal marks, files are separated by commas or tabs.
        if separator != ";" and not file_marks and not doubtful.str.contains(",").any():
            return "."
        raise FairgateError(
            f"{doubtful.iloc[0]!r} in column {self.name!r} could have a decimal mark or a "
            "thousands separator. Save the file with commas between cells, a decimal point and "
            "no thousands separators."
        )


def _floats(digits: Column, missing: Column) -> list[float]:
    return [np.nan if gap else float(cell) for cell, gap in zip(digits, missing, strict=True)]


def clean_cells(frame: pd.DataFrame, written: pd.DataFrame, separator: str) -> MemoryTable:
    """Trim padding, drop empty rows and repeated headers, and give each column its type.

    `written` holds the same cells under the file's own names, as plain pandas splits them.
    """
    blank = np.ones(len(frame), dtype=bool)
    header = np.ones(len(frame), dtype=bool)
    for name in frame.columns:
        # After the first column hardly any row is still in question.
        rows = np.flatnonzero(blank | header)
        cells = frame[name].iloc[rows].str.strip()
        blank[rows] &= (cells == "").to_numpy()
        header[rows] &= (
            cells.str.lower()
            .isin([name.lower(), ""] if name.startswith("Unnamed: ") else [name.lower()])
            .to_numpy()
        )
    kept, written = frame[~(blank | header)], written[~(blank | header)]
    last = kept.iloc[-1].str.strip().str.rstrip(":").str.lower().tolist() if len(kept) else []
    if "" in last and next(filter(None, last), "") in _TOTALS:
        raise FairgateError("its last row holds totals, not a person. Remove that row.")
    columns = [_Cells(name, kept[name], written.iloc[:, at]) for at, name in enumerate(kept)]
    marks = {cells.decimal_marks[0] for cells in columns if len(cells.decimal_marks) == 1}
    renamed = [
        Tidying(name, "name", {name: spelt})
        for name, spelt in zip(kept.columns, written.columns, strict=True)
        if spelt not in (name, "")
    ]
    return MemoryTable(
        pd.DataFrame({cells.name: cells.values(marks, separator) for cells in columns}),
        [*renamed, *(tidying for cells in columns for tidying in cells.tidyings())],
    )
