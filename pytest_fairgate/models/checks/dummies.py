"""`get_dummies(rows).reindex(columns=...)` turns a value that it does not know into zeros."""

import re
from collections import defaultdict
from typing import Any

import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.models.names import NO_VALUE, squeezed

_Block = dict[str, str]  # the dummy columns of one feature, each with the value that it is for


def require_dummies_set(probe: Probe, dataset: Dataset) -> None:
    """Raise if a feature reaches a reader as dummies that its values do not set."""
    rows = probe.respelt(probe.rows)
    protected = {one.name for one in dataset.protected if one.cuts is None}
    text = rows.select_dtypes(["object", "string", "category"]).columns
    for _, table in probe.whole_tables:
        if not any("_" in str(name) for name in table.columns if name not in rows):
            continue
        for feature in (name for name in rows if name in protected or name in text):
            if feature in table and table[feature].nunique() > 1:
                continue  # it arrives itself, and columns named after it are something else
            values = [str(value) for value in _values(rows[feature])]
            for block in _blocks(table, rows, feature, values, feature in protected):
                idle = [name for name in block if table[name].eq(0).all()]
                _check_block(feature, values, block, idle, feature in protected)


def _check_block(
    feature: Any, values: list[str], block: _Block, idle: list[str], is_protected: bool
) -> None:
    exact = {f"{feature}_{value}".replace(" ", "_") for value in values}
    absent = [name for name in idle if name.replace(" ", "_") not in exact]
    if is_protected:
        misspelt = _hiding_a_group(values, block, idle, absent)
    else:  # a single column that is always 0 may be a rare flag
        misspelt = absent if len(absent) == len(block) > 1 else []
    if misspelt and len(values) > 1:
        raise FairgateError(
            f"The model has the columns {listing(misspelt)}, which are 0 in every row because "
            f"{feature!r} is spelt in another way. It would be blind to that column. Give it the "
            "name, the values and the type that it had in training."
        )
    # The dummies of a protected column may be blanked on purpose, which gets a note.
    if not is_protected and len(absent) < len(idle) == len(block):
        raise FairgateError(
            f"The model has the columns {listing(idle)}, which are 0 in every row although "
            f"{feature!r} has those values. The usual cause is get_dummies with other options "
            "than in training, or on one row at a time. If it is hidden on purpose, leave it out "
            "of features and add it in transform."
        )


def _hiding_a_group(
    values: list[str], block: _Block, idle: list[str], absent: list[str]
) -> list[str]:
    """Of the `idle` columns, those that a group should set. `absent` ones name no value exactly."""
    groups = set(map(squeezed, values))
    # One group may have no column, as `drop_first` leaves it.
    lacking = groups - set(map(squeezed, block.values()))
    if len(absent) == len(block) or (absent and len(lacking) > 1):
        return absent
    unset = groups - {squeezed(value) for name, value in block.items() if name not in idle}
    nearly = [name for name in idle if squeezed(block[name]) in unset]
    return nearly if absent or len(idle) < len(block) else []


def _blocks(
    table: pd.DataFrame, rows: pd.DataFrame, feature: Any, values: list[str], by_value: bool
) -> list[_Block]:
    """The sets of columns named like dummies of `feature`."""
    words = {squeezed(value) for value in values if value[:1].isalpha() and value[1:]}
    own = re.compile(rf"({re.escape(str(feature))})_(.+)", re.IGNORECASE)
    blocks: dict[str, _Block] = defaultdict(dict)
    for name in table.columns:
        if isinstance(name, str) and name not in rows:
            parts = own.fullmatch(name) or (re.fullmatch("(.+)_(.+)", name) if by_value else None)
            if parts and squeezed(parts[2]) not in NO_VALUE:
                blocks[parts[1]][name] = parts[2]
    return [
        block
        for prefix, block in blocks.items()
        if squeezed(prefix) == squeezed(feature)
        or (prefix not in rows and words.issuperset(map(squeezed, block.values())))
    ]


def _values(column: Column) -> list[Any]:
    return list(dict.fromkeys(filter(pd.api.types.is_scalar, column.dropna().tolist())))
