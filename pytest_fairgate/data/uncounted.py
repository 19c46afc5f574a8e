"""A table of counts that is taken for one of people. Each group then has each decision once."""

import re

from pytest_fairgate.data.columns import as_numbers, distinct, is_numeric
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError

_COUNT = re.compile(
    r"((row|head|total).?)?counts?|n|cnt|freq(uency)?|len|size|total|num(ber)?|0|count.*\(.*"
    r"|((n|num|number|no|total)(.of)?.)?(people|persons|applicants|applications|candidates|rows)",
    re.IGNORECASE,
)
_MOST_PAIRED = 0.5  # the share of rows with a twin that differs only in its decision
_MOST_ROWS, _MOST_COLUMNS = 20_000, 12


def require_rows_are_people(dataset: Dataset, decision: str) -> None:
    """Raise if a column is named as a count, and no two rows agree in all the others."""
    table = dataset.table
    is_small = len(table) <= _MOST_ROWS and len(table.columns) <= _MOST_COLUMNS
    if dataset.count is not None or dataset.weight is not None or not is_small:
        return
    for name in (name for name in table.columns if _COUNT.fullmatch(str(name))):
        rows = table.read()
        counts = rows.pop(name)
        if name in (*dataset.attributes, decision, dataset.label) or not is_numeric(counts):
            continue
        numbers, cells = as_numbers(counts), rows.apply(lambda column: distinct(column)[0])
        # A column that differs in most rows, as an id does, would make any table's rows distinct.
        cells = cells.loc[:, cells.nunique() <= len(cells) / 2]
        are_counts = (numbers >= 0).all() and (numbers % 1 == 0).all() and numbers.max() > 1
        others = cells.drop(columns=decision, errors="ignore")
        is_grid = not others.empty and others.duplicated(keep=False).mean() > _MOST_PAIRED
        if are_counts and is_grid and not cells.duplicated().any():
            raise FairgateError(
                f"Each row seems to stand for several people, as many as {name!r} says. Taken as "
                f"one person each, the groups would look alike. Give count={name!r}, or remove "
                "that column if each row is one person."
            )
