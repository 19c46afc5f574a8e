"""What XGBoost takes for a missing value depends on how it is called, and no model keeps that.

It is whatever a sparse matrix leaves out, and any number given as `missing`. Trees that learnt
from one form misread the other, but show which it was: they never split on what was missing.
"""

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Cells
from pytest_fairgate.models.checks.probe import Probe

_CODES = (-999_999, -99_999, -9_999, -999, -99, -9, -1)
_FEWEST_ROWS = 3  # fewer could be whole numbers by chance
_LIKE_ZERO = 0.49  # a split between 0 and 1 is at 0.5 or 1, and one among fractions is often lower


def require_missing_as_trained(probe: Probe, dataset: Dataset) -> None:
    """Raise if what was missing in training arrives as a number, or the reverse."""
    found = (reader.cells(arguments) for reader, arguments in probe.calls)
    for cells in (one for one in found if one is not None):
        _check_zeros(cells)
        if _has_lost_its_code(cells):
            _, rows = next(dataset.table.chunks(probe.classifier.features))
            if not rows.isna().any(axis=None):
                raise FairgateError(
                    "The model learnt from missing values, and is given none, but a code such as "
                    "-999. It would read that as a number, and could look fairer than it is. A "
                    "model file does not keep XGBoost's missing=, so turn the code into NaN in "
                    "transform."
                )


def _check_zeros(cells: Cells) -> None:
    values = cells.values
    absent = np.isnan(values)
    whole = (absent | ((values >= 0) & (values % 1 == 0))).all(axis=0)
    counts = whole & ((values > 0).sum(axis=0) >= _FEWEST_ROWS)
    if cells.drops_zeros:
        if _tells(cells, counts & absent.any(axis=0), _LIKE_ZERO, 1):
            raise FairgateError(
                "The model learnt from rows that held zeros, but is given a sparse matrix or "
                "missing=0, so it reads each 0 as a missing value. It could look fairer than it "
                "is. Give it dense rows, as toarray() makes them."
            )
        return
    both = counts & (values == 0).any(axis=0) & (values == 1).any(axis=0) & ~absent.any(axis=0)
    if not _tells(cells, counts, _LIKE_ZERO, 1) and _has_met_gaps(cells, both):
        raise FairgateError(
            "The model tells 1 from a missing value, but never from 0. That is the sign of "
            "training on a sparse matrix, or with missing=0, which a model file does not keep. So "
            "it could look fairer than it is. Give it a sparse matrix too."
        )


def _has_lost_its_code(cells: Cells) -> bool:
    """Whether a column's code for a gap is just a low number to trees that have met real gaps."""
    values = cells.values
    coded = np.isin(values, _CODES)
    columns = (coded.sum(axis=0) >= _FEWEST_ROWS) & (coded | (values >= 0)).all(axis=0)
    columns &= ~coded.all(axis=0)
    lowest = np.where(coded, np.inf, values).min(axis=0)
    return _has_met_gaps(cells, columns) and not _tells(cells, columns, _CODES[0], lowest)


def _has_met_gaps(cells: Cells, columns: Array) -> bool:
    """Trees that have met none send a gap the way of the lowest values, or of the highest."""
    # A split that only parts gaps from values lies just past twice the highest.
    ends = cells.values.min(axis=0), 2 * cells.values.max(axis=0)
    return all(_tells(cells, columns, np.nan, end) for end in ends)


def _tells(cells: Cells, columns: Array, one: float | Array, other: float | Array) -> bool:
    """Whether the outputs differ between all of `columns` being `one` and being `other`."""
    if not columns.any():
        return False
    first, second = (cells.outputs_for(np.where(columns, x, cells.values)) for x in (one, other))
    return bool((first != second).any())
