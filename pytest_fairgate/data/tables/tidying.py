"""How the rows read from a file differ from what plain pandas reads from it.

A model may have been trained on either reading, so whoever runs it needs to know both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

# What `pandas.read_csv` and `pandas.read_excel` take for a missing value, beside an empty cell.
MISSING_TO_PANDAS = frozenset(
    {"NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "None", "NULL", "null"}
    | {"NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)


@dataclass(frozen=True)
class Tidying:
    """One way in which a column differs from pandas' reading of the same file.

    Attributes:
        column: The column's name in the table.
        kind: "padding" for trimmed cells, "missing" for words that pandas reads as missing and
            the table keeps as text, "name" for the column's own name, and "zeros" for codes such
            as 007, which are numbers here and text to pandas only when it is told so.
        as_written: From what the table has to what pandas has, only where the two differ. A
            trimmed value maps to its commonest spelling in the file, and a word to NaN.
    """

    column: str
    kind: Literal["padding", "missing", "name", "zeros"]
    as_written: Mapping[Any, Any]
