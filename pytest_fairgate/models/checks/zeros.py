"""XGBoost reads what a sparse matrix leaves out as missing, and not as 0.

So trees that learnt from one form misread the other, and either way take a flag's 0 for its 1.
The trees show which form they learnt from: only those that have seen a 0 can tell it from 1.
"""

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Cells
from pytest_fairgate.models.checks.probe import Probe

_FEWEST_ROWS = 3  # fewer could be whole numbers by chance
_LIKE_ZERO = 0.49  # a split between 0 and 1 is at 0.5 or 1, and one among fractions is often lower


def require_zeros_as_trained(probe: Probe) -> None:
    """Raise if zeros arrive as missing values and were zeros in training, or the reverse."""
    found = (reader.cells(arguments) for reader, arguments in probe.calls)
    for cells in (one for one in found if one is not None):
        values = cells.values
        absent = np.isnan(values)
        whole = (absent | ((values >= 0) & (values % 1 == 0))).all(axis=0)
        counts = whole & ((values > 0).sum(axis=0) >= _FEWEST_ROWS)
        if cells.drops_zeros:
            gaps = counts & absent.any(axis=0)
            if _tells(cells, gaps, _LIKE_ZERO, 1):
                raise FairgateError(
                    "The model learnt from rows that held zeros, but is given a sparse matrix or "
                    "missing=0, so it reads each 0 as a missing value. It could look fairer than "
                    "it is. Give it dense rows, as toarray() makes them."
                )
            continue
        flags = counts & np.isin(values, [0, 1]).all(axis=0)
        knows_zero = _tells(cells, counts, _LIKE_ZERO, 1) or _tells(cells, flags, 1, 2)
        if not knows_zero and _tells(cells, flags, 1, np.nan):
            raise FairgateError(
                "The model tells 1 from a missing value, but never from 0. That is the sign of "
                "training on a sparse matrix, or with missing=0, which a model file does not "
                "keep. So it could look fairer than it is. Give it a sparse matrix too."
            )


def _tells(cells: Cells, columns: Array, one: float, other: float) -> bool:
    """Whether the outputs differ between all of `columns` being `one` and being `other`."""
    if not columns.any():
        return False
    first, second = (cells.outputs_for(np.where(columns, x, cells.values)) for x in (one, other))
    return bool((first != second).any())
