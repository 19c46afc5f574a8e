"""Training rows that are the audit's own would let a method grade its own work."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.row_hash import coins
from pytest_fairgate.errors import FairgateError

_MOST_SHARED = 0.2  # of the audit's rows that coincidence does not explain
_TELLING_ROWS = 200  # fewer may be a list of distinct cases, whose lack of twins says nothing
_TELLING_CHANGES = 30  # two tables do not agree by chance on so many changes from row to row


def require_other_rows(audited: Dataset, train: Dataset, features: Sequence[str]) -> None:
    """Raise if many of the audit's rows are in `train`, beyond those that are equal by chance."""
    shared = [name for name in train.table.columns if name in audited.table.columns]
    # A column that the model does not read, such as a row number, may differ between copies.
    learnt = [name for name in shared if name in (*features, train.label)]
    ways = [shared] if learnt == shared or not features else [shared, learnt]
    if any(_share_rows(audited, train, columns) for columns in ways):
        raise FairgateError(
            "train holds the audit's own rows, so a method would grade its own work. Give rows "
            "that the audit does not have, such as those that the model was trained on."
        )


def _share_rows(audited: Dataset, train: Dataset, columns: list[str]) -> bool:
    own, theirs = (
        np.concatenate([coins(rows, 0) for _, rows in one.table.chunks(columns)])
        for one in (audited, train)
    )
    # A new row has a twin in train about as often as a training row has one there.
    by_chance = _twins(theirs) / len(theirs)
    if len(own) >= _TELLING_ROWS:
        # Oversampling makes twins too. A table k times the audit's size gives a row a twin at most
        # k times as often as the audit does.
        most = _twins(own) + 5 * np.sqrt(2 * _twins(own)) + 10
        by_chance = min(by_chance, most / len(own) * np.ceil(len(theirs) / len(own)))
    excess = np.isin(own, theirs).mean() - by_chance
    error = np.sqrt(by_chance * (1 - by_chance) * (1 / len(own) + 2 / len(theirs)))
    allowed = max(_MOST_SHARED * (1 - by_chance), 5 * error, 5 / len(own))
    return bool(excess > allowed) or _runs_in(own, theirs)


def _twins(rows: Array) -> int:
    return int(pd.Series(rows).duplicated(keep=False).sum())


def _runs_in(own: Array, theirs: Array) -> bool:
    """Rows of a few columns all have twins, and then only their order shows a copy."""
    if np.count_nonzero(np.diff(own)) < _TELLING_CHANGES:
        return False
    same_rows = len(own) == len(theirs) and (np.sort(own) == np.sort(theirs)).all()
    return bool(same_rows) or own.tobytes() in theirs.tobytes()
