"""Training rows that are the audit's own would let a method grade its own work."""

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.row_hash import coins
from pytest_fairgate.errors import FairgateError

_MOST_SHARED = 0.2  # of the audit's rows that coincidence does not explain
_TELLING_CHANGES = 30  # two tables do not agree by chance on so many changes from row to row


def require_other_rows(audited: Dataset, train: Dataset) -> None:
    """Raise if many of the audit's rows are in `train`, beyond those that are equal by chance."""
    columns = [name for name in train.table.columns if name in audited.table.columns]
    own, theirs = (
        np.concatenate([coins(rows, 0) for _, rows in one.table.chunks(columns)])
        for one in (audited, train)
    )
    # A new row has a twin in train about as often as a training row has one there.
    by_chance = pd.Series(theirs).duplicated(keep=False).mean()
    excess = np.isin(own, theirs).mean() - by_chance
    error = np.sqrt(by_chance * (1 - by_chance) * (1 / len(own) + 2 / len(theirs)))
    if excess > max(_MOST_SHARED * (1 - by_chance), 5 * error, 5 / len(own)) or _runs_in(
        own, theirs
    ):
        raise FairgateError(
            "train holds the audit's own rows, so a method would grade its own work. Give rows "
            "that the audit does not have, such as those that the model was trained on."
        )


def _runs_in(own: Array, theirs: Array) -> bool:
    """Rows of a few columns all have twins, and then only their order shows a copy."""
    if np.count_nonzero(np.diff(own)) < _TELLING_CHANGES:
        return False
    same_rows = len(own) == len(theirs) and (np.sort(own) == np.sort(theirs)).all()
    return bool(same_rows) or own.tobytes() in theirs.tobytes()
