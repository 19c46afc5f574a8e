"""What the text in a file's cells means: numbers, truth values, text or nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column, a_row_of_each
from pytest_fairgate.data.tables.tidying import MISSING_TO_PANDAS, Tidying, as_text

# These mean "missing" only among numbers. Among words, "NA" may be North America.
NOT_A_NUMBER = ["", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "?", "-"]
_SPACE = "[ \u00a0\u202f'\u2019]"
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|[+-]?inf"
_POINT_STYLE = rf"{_PLAIN}|[+-]?[1-9][0-9]{{0,2}}(?:(?:,|{_SPACE})[0-9]{{3}})+(?:\.[0-9]+)?"
_COMMA_STYLE = (
    r"[+-]?[0-9]+(?:,[0-9]+)?(?:e[+-]?[0-9]+)?"
    rf"|[+-]?[1-9][0-9]{{0,2}}(?:(?:\.|{_SPACE})[0-9]{{3}})+(?:,[0-9]+)?"
)


class Cells:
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

    def doubtful(self) -> Column:
        """The cells whose number depends on which decimal mark is meant."""
        if len(self.decimal_marks) < 2:
            return self.text.iloc[:0]
        return self.text[self.folded.str.contains("[.,]")]

    def values(self, file_mark: str) -> Column:
        """Each row's value, taking `file_mark` as the decimal mark where the cells allow either."""
        read: Column
        if self.decimal_marks:
            mark = file_mark if file_mark in self.decimal_marks else self.decimal_marks[0]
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

    def tidyings(self, values: Column) -> Iterator[Tidying]:
        """Where the rows' `values` differ from the cells, or from what pandas makes of them."""
        if self.decimal_marks or self._holds_truth_values():
            yield from as_text(self.name, values.iloc[a_row_of_each(self.codes)], self.text)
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

    def _holds_truth_values(self) -> bool:
        filled = self.folded[self.text != ""]
        return bool(len(filled) and filled.isin(["true", "false"]).all())

    def _words(self) -> Column:
        if self._holds_truth_values():
            return self.folded.map({"true": True, "false": False})
        return self.text.mask(self.text == "")


def _floats(digits: Column, missing: Column) -> list[float]:
    return [np.nan if gap else float(cell) for cell, gap in zip(digits, missing, strict=True)]
