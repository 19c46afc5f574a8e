"""Code that looks for None or an empty text, where pandas marks a missing value with NaN."""

from functools import partial

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, is_numeric, with_values
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.controlled import is_moved_only_by
from pytest_fairgate.models.checks.other_codes import NONSENSE
from pytest_fairgate.models.checks.probe import Probe, try_on

_LEAST_MISSING = 0.02  # of the rows
_MOST_COLUMNS, _ROWS_IN_ALL = 4, 32


def require_known_blanks(probe: Probe, dataset: Dataset) -> None:
    """Raise if the model overlooks a feature's missing values, but not in another form."""
    names = probe.rows.columns[probe.rows.isna().any()].tolist()
    names = [name for name in names if name not in probe.passed_on]
    if not names:
        return
    rows = next(dataset.table.chunks(probe.classifier.features))[1]
    shares = rows[names].isna().mean().nlargest(_MOST_COLUMNS)
    tried = shares.index[shares >= _LEAST_MISSING]
    for name in tried:
        gaps = np.flatnonzero(rows[name].isna())
        some = rows.iloc[gaps[at_random(len(gaps), _ROWS_IN_ALL // len(tried))]]
        if form := _overlooked_form(probe, some, name, is_numeric(rows[name])):
            raise FairgateError(
                f"The model takes no notice of the missing values of {name!r}, but it does if they "
                f"are {form}. So it could look fairer than it is. Give a transform that marks them "
                "as they are marked when the model is in use, or have it ask pandas.isna."
            )


def _overlooked_form(probe: Probe, rows: pd.DataFrame, name: str, numeric: bool) -> str | None:
    def outputs(blank: object) -> Array | None:
        column = pd.Series([blank] * len(rows), dtype=object)
        return try_on(probe.classifier, with_values(rows, {name: column}))

    # A missing text must be no more to it than nonsense; for numbers, the type must not matter.
    asks = (
        partial(try_on, probe.classifier, rows),
        partial(outputs, np.nan if numeric else NONSENSE),
    )
    forms = {"None": None} if numeric else {"None": None, "empty texts": ""}
    found = (form for form, one in forms.items() if is_moved_only_by(partial(outputs, one), *asks))
    return next(found, None)
