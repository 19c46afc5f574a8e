"""How the rows read from a file differ from what plain pandas reads from it.

A model may have been trained on either reading, so whoever runs it needs to know both.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pytest_fairgate.data.columns import Column

# What `pandas.read_csv` and `pandas.read_excel` take for a missing value, beside an empty cell.
MISSING_TO_PANDAS = frozenset(
    {"NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "None", "NULL", "null"}
    | {"NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
_MOST_CODES = 2_000
_MOST_DIGIT_CODES = 50_000  # as many as a country has postcodes


@dataclass(frozen=True)
class Tidying:
    """One way in which a column differs from pandas' reading of the same file.

    Attributes:
        column: The column's name in the table.
        kind: "padding" for trimmed cells, "missing" for words that pandas reads as missing and
            the table keeps as text, "dates" for numbers that pandas reads as dates, and "name" for
            the column's own name. "text" is for numbers and truth values that may be codes, which
            pandas keeps as text when it is told to.
        as_written: From what the table has to what pandas has, only where the two differ. A
            trimmed value maps to its commonest spelling in the file, and a word to NaN.
    """

    column: str
    kind: Literal["padding", "missing", "dates", "name", "text"]
    as_written: Mapping[Any, Any]


def as_text(name: str, values: Column, written: Column) -> Iterator[Tidying]:
    """For a column's distinct `values`, read from the `written` cells, if they may be codes."""
    many = len(values) > _MOST_CODES
    if not many or (len(values) <= _MOST_DIGIT_CODES and written.str.isdigit().all()):
        known = values.notna().to_numpy()
        yield Tidying(
            name, "text", dict(zip(values[known].tolist(), written[known].tolist(), strict=True))
        )
