"""Code that asks for a column's value in another form than the table has it in.

In `rows.race == "Black"`, the table's "black" is overlooked, though the other groups are not.
"""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.controlled import is_moved_only_by
from pytest_fairgate.models.checks.other_codes import NONSENSE
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, try_on
from pytest_fairgate.models.checks.twins import Twins, twins_of

_MOST_TRIED, _ROWS_IN_ALL = 4, 64


def require_own_words(
    probe: Probe, dataset: Dataset, stated: Collection[str], most_rows: int = PROBE_ROWS
) -> None:
    """Raise if some values are mere nonsense to the model, which heeds their twins."""
    names = [name for name in probe.rows.columns if name not in stated]
    if not names:
        return
    rows = next(dataset.table.chunks(probe.classifier.features))[1]
    found: list[Twins] = [
        one
        for name in names
        for one in twins_of(rows[name], probe.texts, is_protected=name in dataset.attributes)
        if one.is_spelling or name not in probe.passed_on  # a fitted model knows its own types
    ]
    tried = sorted(found, key=lambda one: (one.rank, one.described))[:_MOST_TRIED]
    for one in tried:
        having = np.flatnonzero(rows[one.column].isin(one.forms))
        size = min(most_rows, _ROWS_IN_ALL // len(tried))
        ask = partial(_outputs, probe, rows.iloc[having[at_random(len(having), size)]], one.column)
        nonsense = dict.fromkeys(one.forms, NONSENSE)
        if is_moved_only_by(*(partial(ask, forms) for forms in (one.forms, {}, nonsense))):
            raise FairgateError(
                f"The model is blind to {one.column!r}: it {one.described}. So it could look "
                "fairer than it is. Spell the column as in training. If the two mean different "
                "things, give a transform that raises an error for values that it cannot have."
            )


def _outputs(probe: Probe, rows: pd.DataFrame, name: str, forms: Mapping[Any, Any]) -> Array | None:
    if forms:
        rows = with_values(rows, {name: pd.Series([forms[one] for one in rows[name].tolist()])})
    return try_on(probe.classifier, rows)
