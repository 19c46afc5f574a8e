"""Strata: the parts into which the values of one column divide the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pytest_fairgate.data.attributes import MAX_GROUPS, MISSING, refuse_twins
from pytest_fairgate.data.columns import Array, Column, distinct_with_missing, rows_by_code
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME


@dataclass(frozen=True)
class Strata:
    """Every row's stratum.

    Attributes:
        codes: Per row, a position in `names`; −1 for a row that is left out.
        names: What a message calls each stratum, such as "department 'A'".
    """

    name: str  # the column's
    codes: Array
    names: list[str]

    @cached_property
    def members(self) -> dict[str, Array]:
        """The positions of the rows of each stratum that has any."""
        found = zip(self.names, rows_by_code(self.codes, len(self.names)), strict=True)
        return {name: rows for name, rows in found if len(rows)}


def read_strata(option: str, column: Column, people: Array, *, drop_missing: bool) -> Strata:
    """The strata of `column`, which the setting `option` names. Each row stands for `people`."""
    name = str(column.name)
    codes, found = distinct_with_missing(column)
    if len(found) > MAX_GROUPS:
        raise FairgateError(
            f"{option} names {name!r}, which has {len(found):,} distinct values, and the limit is "
            f"{MAX_GROUPS:,} strata. Name a column that puts the rows in a few bands."
        )
    absent = found.isna().tolist()
    values = [MISSING if lacks else one for one, lacks in zip(found.tolist(), absent, strict=True)]
    sizes = np.bincount(codes, people)
    firsts = np.unique(codes, return_index=True)[1]
    is_common = (sizes >= FEWEST_ROWS_TO_NAME) | absent
    refuse_twins(name, [one for one, common in zip(values, is_common, strict=True) if common])
    names = [
        f"{name} {value!r}" if common else f"the {name} of row {first + 1:,}"
        for value, common, first in zip(values, is_common, firsts, strict=True)
    ]
    left_out = (people == 0) | (column.isna().to_numpy() & drop_missing)
    return Strata(name, np.where(left_out, -1, codes), names)
