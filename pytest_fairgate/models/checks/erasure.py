"""Features that are wiped out on their way to the model.

`map` and `Categorical` turn a value that they do not know into a missing one, and
`get_dummies(rows).reindex(columns=...)` turns it into zeros. Neither says a word.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pandas as pd

from pytest_fairgate.data.attributes import plain_spelling
from pytest_fairgate.data.columns import Column
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.models.names import OTHER_NAMES, match_names

_NO_VALUE = {"", "nan", "none", "na", "missing", "unknown", "other", "infrequentsklearn"}
_MOST_ERASED = 0.25  # of a protected column; a small group may be left blank on purpose


def require_nothing_erased(probe: Probe, protected: Collection[str]) -> None:
    """Raise if a feature reaches a reader as missing values, or as dummies that are all 0."""
    rows = probe.respelt(probe.rows)
    for one in probe.readings:
        if len(one.table) == len(rows):
            table = one.named_table
            _check_missing(rows, table, protected, probe)
            _check_other_name(one.stated.names or [], table, protected, probe)
    for _, table in probe.whole_tables:
        _check_dummies(rows, table, protected)


def _check_missing(
    rows: pd.DataFrame, table: pd.DataFrame, protected: Collection[str], probe: Probe
) -> None:
    # A matrix of XGBoost's does not show its categories, and then the column has none.
    hidden = [name for name, kind in table.dtypes.items() if _has_no_categories(kind)]
    blank = table.drop(columns=hidden).isna()
    blank = blank.loc[:, blank.any()]
    sources = match_names(blank.columns, rows.columns)
    for name, missing in blank.items():
        feature = sources.get(name)
        if feature is None and missing.all() and rows.notna().any().all():
            # Under another name, or none, it can only be told by the model's deafness.
            arrived = {*table.columns, *(probe.source_of(column) for _, column in table.items())}
            unseen = (one for one in protected if one in rows and one not in arrived)
            feature = next(filter(probe.ignores, unseen), None)
        if feature is None:
            continue
        given = rows[feature].notna() & ~rows[feature].astype(object).map(_squeezed).isin(_NO_VALUE)
        lost = (missing.to_numpy() & given.to_numpy()).sum() / max(1, given.sum())
        if given.mean() > 0.5 and (lost == 1 or (feature in protected and lost > _MOST_ERASED)):
            raise FairgateError(
                f"{feature!r} has values in the data, but reaches the model as missing ones, so "
                "the model would be blind to it. The usual cause is a map, or a list of "
                "categories, that knows other spellings. Spell the column as in training. If it "
                "is hidden on purpose, leave it out of features and add it in transform."
            )


def _check_other_name(
    names: list[str], table: pd.DataFrame, protected: Collection[str], probe: Probe
) -> None:
    """A model that knows `gender`, and is given `sex`, gets nothing or a filler for it."""
    for name in (
        name for name in names if _squeezed(name) in OTHER_NAMES and name not in probe.rows
    ):
        kin = (_squeezed(name), OTHER_NAMES[_squeezed(name)])
        feature = next(
            (one for one in protected if _squeezed(one) in kin and one in probe.rows), None
        )
        if feature and (name not in table or table[name].nunique() < 2) and probe.ignores(feature):
            raise FairgateError(
                f"The model was trained on {name!r}, and the rows call it {feature!r}, so it would "
                "be blind to that column. Give it the name that it had in training."
            )


def _check_dummies(rows: pd.DataFrame, table: pd.DataFrame, protected: Collection[str]) -> None:
    if not any("_" in str(name) for name in table.columns if name not in rows):
        return
    text = rows.select_dtypes(["object", "string", "category"]).columns
    for feature in (name for name in rows if name in protected or name in text):
        values = [str(value) for value in _values(rows[feature])]
        for block in _blocks(table, rows, feature, values, feature in protected):
            idle = [name for name in block if table[name].eq(0).all()]
            exact = {f"{feature}_{value}".replace(" ", "_") for value in values}
            absent = [name for name in idle if name.replace(" ", "_") not in exact]
            lacking = set(map(_squeezed, values)) - set(map(_squeezed, block.values()))
            if feature in protected:  # one value may have no column, as `drop_first` leaves it
                blind = len(absent) == len(block) or (absent and len(lacking) > 1)
                # Or one group is spelt nearly as its column is, and sets none.
                unset = set(map(_squeezed, values))
                unset -= {_squeezed(value) for name, value in block.items() if name not in idle}
                missed = [name for name in idle if _squeezed(block[name]) in unset]
                if not blind and missed and (absent or len(idle) < len(block)):
                    blind, absent = True, missed
            else:  # a single column that is always 0 may be a rare flag
                blind = len(absent) == len(block) > 1
            if blind and len(values) > 1:
                raise FairgateError(
                    f"The model has the columns {listing(absent)}, which are 0 in every row "
                    f"because {feature!r} is spelt in another way. It would be blind to that "
                    "column. Give it the name, the values and the type that it had in training."
                )
            # The dummies of a protected column may be blanked on purpose, which gets a note.
            if feature not in protected and len(absent) < len(idle) == len(block):
                raise FairgateError(
                    f"The model has the columns {listing(idle)}, which are 0 in every row although "
                    f"{feature!r} has those values. The usual cause is get_dummies with other "
                    "options than in training, or on one row at a time. If it is hidden on "
                    "purpose, leave it out of features and add it in transform."
                )


def _blocks(
    table: pd.DataFrame, rows: pd.DataFrame, feature: Any, values: list[str], by_value: bool
) -> list[dict[str, str]]:
    """The sets of columns named like dummies of `feature`, each with the value that it is for."""
    words = {_squeezed(value) for value in values if value[:1].isalpha() and value[1:]}
    own = re.compile(rf"({re.escape(str(feature))})_(.+)", re.IGNORECASE)
    blocks: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.columns:
        if isinstance(name, str) and name not in rows:
            parts = own.fullmatch(name) or (re.fullmatch("(.+)_(.+)", name) if by_value else None)
            if parts and _squeezed(parts[2]) not in _NO_VALUE:
                blocks[parts[1]][name] = parts[2]
    return [
        block
        for prefix, block in blocks.items()
        if _squeezed(prefix) == _squeezed(feature)
        or (prefix not in rows and words.issuperset(map(_squeezed, block.values())))
    ]


def _values(column: Column) -> list[Any]:
    return list(dict.fromkeys(filter(pd.api.types.is_scalar, column.dropna().tolist())))


def _has_no_categories(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and dtype.categories.empty


def _squeezed(value: Any) -> str:
    return re.sub(r"[\W_]+", "", plain_spelling(value))
