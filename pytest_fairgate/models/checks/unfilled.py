"""Missing values that were filled in for training, and that reach the model as they are."""

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, counted
from pytest_fairgate.models.checks.probe import Probe

_MOST_MISSING = 0.5  # of all rows
_MOST_UNEVEN = 0.1  # how much more of one group's rows may lack the value than of the others'
_STANDARD_ERRORS = 4


def unfilled_notes(probe: Probe, dataset: Dataset) -> list[str]:
    """A note for each such feature. Raises if it is missing for most rows, or for one group's."""
    features: dict[str | None, None] = {}
    for one, table in probe.whole_tables:
        gaps = np.flatnonzero(table.isna().any().to_numpy()).tolist()
        for at in one.reader.never_missing.intersection(gaps) if gaps else ():
            name = table.columns[at]
            features[name if name in probe.rows else probe.source_of(table.iloc[:, at])] = None
    notes = []
    for name in (name for name in features if name is not None):
        missing = dataset.table.read([name])[name].isna().to_numpy()
        rows = counted(int(missing.sum()), "row")
        uneven = (_is_uneven(missing, one.codes) for one in dataset.attributes.values())
        if missing.mean() > _MOST_MISSING or (name not in dataset.attributes and any(uneven)):
            raise FairgateError(
                f"{name!r} is missing in {rows} ({missing.mean():.1%}), and the model met no "
                "missing value there in training. It would guess for those rows, and could look "
                "fairer than it is. Fill them in with a transform, as for the training rows, or "
                "train it on rows with such gaps."
            )
        if missing.any():
            notes.append(f"{name} is missing in {rows}, but never was in the model's training")
    return notes


def _is_uneven(missing: Array, groups: Array) -> bool:
    sizes, lacking = np.bincount(groups + 1), np.bincount(groups + 1, missing)
    own, others = np.maximum(sizes, 1), np.maximum(len(groups) - sizes, 1)
    excess = lacking / own - (missing.sum() - lacking) / others
    error = np.sqrt(missing.var() * (1 / own + 1 / others))
    return bool(((excess > _MOST_UNEVEN) & (excess > _STANDARD_ERRORS * error)).any())
