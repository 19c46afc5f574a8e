"""Features that are wiped out on their way to the model.

`map` and `Categorical` turn a value that they do not know into a missing one, and say nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.synonyms import OTHER_NAMES
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.adapters.base import Reader
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.models.names import NO_VALUE, match_names, squeezed

_FEWEST_TEXTS = 20


def require_nothing_erased(probe: Probe, dataset: Dataset) -> None:
    """Raise if a feature, or a group of a protected one, reaches a reader as missing values."""
    rows = probe.respelt(probe.rows)
    protected = [one.name for one in dataset.protected if one.cuts is None]
    for one, table in probe.whole_tables:
        for feature, missing in _gaps(rows, table, protected, probe):
            given = rows[feature].notna() & ~rows[feature].astype(object).map(squeezed).isin(
                NO_VALUE
            )
            if given.mean() > 0.5 and missing.all():
                raise _erased(repr(feature))
            if len(one.table) == len(rows):  # batches may have come in any order
                _check_lost_rows(probe.rows[feature], given, missing, protected, dataset)
        _check_other_name(one.stated.names or [], table, protected, probe)
    _check_empty(probe, dataset)
    _check_words(probe)


def _check_empty(probe: Probe, dataset: Dataset) -> None:
    """A failed join or export leaves a column with nothing in it."""
    empty = list(probe.rows.columns[probe.rows.isna().all()])
    if not empty or not any(one.is_fitted for one in probe.readings):
        return
    known = {column.name: stated.known for _, column, _, stated in probe.statements}
    filled = dataset.table.read(empty).notna().any()
    for name in (name for name in empty if not filled[name]):
        # An encoder behind an imputer no longer has the column's name.
        choices = [known[name]] if known.get(name) else [[-1e9, 0.0, 1e9], *known.values()]
        tried = (pd.Series(list(islice(cycle(some), len(probe.rows)))) for some in choices if some)
        if any(probe.moved_in(probe.outputs_with({name: values})) for values in tried):
            raise FairgateError(
                f"{name!r} is empty in every row, and the model learnt from values there. It could "
                "look fairer than it is. Fill the column in. If it is empty on purpose, leave it "
                "out of features and add it in transform."
            )


def _check_words(probe: Probe) -> None:
    recognised: dict[Reader, list[bool]] = defaultdict(list)
    for reader, arguments in probe.calls:
        recognised[reader] += reader.recognised(arguments)
    for reader, found in recognised.items():
        if len(found) >= _FEWEST_TEXTS and not any(found):
            raise FairgateError(
                f"The {type(reader.original).__name__} knows none of the words that it is given, "
                "so the model would be blind to them, and could look fairer than it is. Spell "
                "them as in training."
            )


def _gaps(
    rows: pd.DataFrame, table: pd.DataFrame, protected: Collection[str], probe: Probe
) -> Iterable[tuple[Any, Column]]:
    """Each feature that reaches a reader with missing values, and where those are."""
    # A matrix of XGBoost's does not show its categories, and then the column has none.
    hidden = [name for name, kind in table.dtypes.items() if _has_no_categories(kind)]
    blank = table.drop(columns=hidden).isna().set_axis(rows.index)
    blank = blank.loc[:, blank.any()]
    sources = match_names(blank.columns, rows.columns)
    yield from ((feature, blank[name]) for name, feature in sources.items())
    unnamed = [name for name in blank if name not in sources and blank[name].all()]
    if unnamed and rows.notna().any().all():
        # Under another name, or none, it can only be told by the model's deafness.
        arrived = {*table.columns, *(probe.source_of(column) for _, column in table.items())}
        unseen = sorted(
            (one for one in rows.columns if one not in arrived), key=lambda x: x not in protected
        )
        yield from ((feature, blank[unnamed[0]]) for feature in unseen if probe.ignores(feature))


def _check_lost_rows(
    column: Column, given: Column, missing: Column, protected: Collection[str], dataset: Dataset
) -> None:
    lost = given.to_numpy() & missing.to_numpy()
    if lost.any() and given.mean() > 0.5 and lost.sum() == given.sum():
        raise _erased(repr(column.name))
    if lost.any() and column.name in protected:
        name = str(column.name)
        values = dataset.table.read([name])[name]
        people = np.ones(len(values)) if dataset.counts is None else dataset.counts
        sizes = pd.Series(people).groupby(values.to_numpy()).sum()
        groups = [
            one for one in column[lost].unique().tolist() if sizes[one] >= dataset.min_group_size
        ]
        if groups:
            raise _erased(
                f"{name!r}, where it is {listing(groups)},",
                " A small group can be left out with min_group_size.",
            )


def _erased(what: str, advice: str = "") -> FairgateError:
    return FairgateError(
        f"{what} has values in the data, but reaches the model as missing ones, so the model "
        "would be blind to it. The usual cause is a map, or a list of categories, that knows "
        "other spellings. Spell the column as in training. If it is hidden on purpose, leave it "
        f"out of features and add it in transform.{advice}"
    )


def _check_other_name(
    names: list[str], table: pd.DataFrame, protected: Collection[str], probe: Probe
) -> None:
    """A model that knows `gender`, and is given `sex`, gets nothing or a filler for it."""
    for name in (
        name for name in names if squeezed(name) in OTHER_NAMES and name not in probe.rows
    ):
        kin = (squeezed(name), OTHER_NAMES[squeezed(name)])
        feature = next(
            (one for one in protected if squeezed(one) in kin and one in probe.rows), None
        )
        if feature and (name not in table or table[name].nunique() < 2) and probe.ignores(feature):
            raise FairgateError(
                f"The model was trained on {name!r}, and the rows call it {feature!r}, so it would "
                "be blind to that column. Give it the name that it had in training."
            )


def _has_no_categories(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and dtype.categories.empty
