"""Columns and index levels that restate a protected attribute.

A counterfactual that left one of them as it was would let the model see the old value still.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute, IndexLevel
from pytest_fairgate.data.columns import Array, Column, distinct, distinct_with_missing
from pytest_fairgate.data.dataset import Dataset

_EXCEPTIONS = 0.02  # the share of a copy's telling rows that may be slips
_BY_CHANCE = np.log(1e-6)
_SCREENED_ROWS = 2_000


def with_copies(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> Attribute:
    """`attribute`, with counterfactuals that also set each feature and index level that it fixes.

    A feature that is `named_after` the attribute is left alone, for `is_tied_to` to refuse.
    """
    table, own = dataset.table, list(attribute.targets.columns)
    rows = table.read(own)
    keys, target_keys = _keys(rows, attribute.targets)
    candidates = [name for name in features if name not in own and not named_after(attribute, name)]
    _, start = next(table.chunks(candidates)) if candidates else (None, rows[[]])
    # Nearly every feature is ruled out by its first rows, which saves reading the rest.
    start = start.iloc[:_SCREENED_ROWS]
    likely = [
        name
        for name in candidates
        if _commonest(keys[: len(start)], distinct(start[name])[0]) is not None
    ]
    columns: dict[Any, Column] = {name: table.read([name])[name] for name in likely}
    if not isinstance(rows.index, pd.RangeIndex):
        for at in range(rows.index.nlevels):
            columns[IndexLevel(at)] = rows.index.get_level_values(at).to_series()
    copies = {}
    for name, column in columns.items():
        akin = bool(_words(column.name) & _words(attribute.name, *attribute.groups))
        if (mapped := fixed_by(keys, distinct(column)[0], surely=akin)) is not None:
            values = distinct_with_missing(column)[1]
            copies[name] = values.iloc[mapped[target_keys]].set_axis(attribute.targets.index)
    if not copies:
        return attribute
    added = pd.DataFrame(dict(enumerate(copies.values()))).set_axis(list(copies), axis=1)
    return replace(attribute, targets=pd.concat([attribute.targets, added], axis=1))


def named_after(attribute: Attribute, feature: str) -> bool:
    """Whether `feature` has all the words of the attribute's name, as `sex_Male` has of `sex`."""
    return _words(attribute.name) <= _words(feature)


def is_tied_to(attribute: Attribute, dataset: Dataset, feature: str) -> bool:
    """Whether `feature`, going by its name and its values, cannot keep its value in a swap.

    That is so of `sex_Male` and of `sex_by_age` beside `sex`, and of `race_White` beside
    `race_Black`.
    """
    own = list(attribute.targets.columns)
    sibling = len(own) == 1 and _prefix(feature) is not None and _prefix(feature) == _prefix(own[0])
    finer = _words(feature) < _words(attribute.name)  # `age` beside `age_band`
    if not (sibling or finer or named_after(attribute, feature)):
        return False
    rows = dataset.table.read([feature, *own])
    keys, codes = _keys(rows[own], attribute.targets)[0], distinct(rows[feature])[0]
    if sibling and rows.isin([0, 1]).to_numpy().all():
        ones = rows.eq(1).to_numpy(dtype=bool)
        together = ones.mean(axis=0).prod() * len(ones)  # how often both would be 1 by chance
        return not ones.all(axis=1).any() and together > 5 and fixed_by(keys, codes) is None
    if named_after(attribute, feature) and fixed_by(keys, codes, surely=True) is not None:
        return True
    return not sibling and fixed_by(codes, attribute.codes) is not None


def fixed_by(keys: Array, codes: Array, *, surely: bool = False) -> Array | None:
    """The code that each key goes with, if the keys fix the codes; −1 stands for missing.

    Unless `surely`, it must also be too much for a coincidence, as it is in a few rows.
    """
    if codes.min() < 0:  # being missing may itself be what a copy says of one group
        as_value = fixed_by(keys, codes % (codes.max() + 2), surely=surely)
        if as_value is not None:
            return as_value
    found = _commonest(keys, codes)
    if found is None or len(np.unique(found[found >= 0])) < 2:
        return None
    present = (keys >= 0) & (codes >= 0)
    shares = np.bincount(codes[present]) / present.sum()
    repeats = np.bincount(keys[present], minlength=len(found)) - 1
    chance = (repeats * np.log(shares[found], where=found >= 0, out=np.zeros(len(found)))).sum()
    return found if surely or chance < _BY_CHANCE else None


def _commonest(keys: Array, codes: Array) -> Array | None:
    """Each key's commonest code; None if more than a few rows have another."""
    present = (keys >= 0) & (codes >= 0)
    width = int(codes.max(initial=0)) + 1
    pairs = pd.Series(keys[present].astype(np.int64) * width + codes[present]).value_counts()
    pair_keys, pair_codes = np.divmod(pairs.index.to_numpy(), width)
    distinct_keys, first = np.unique(pair_keys, return_index=True)  # the counts are falling
    exceptions = present.sum() - pairs.to_numpy()[first].sum()
    telling = present.sum() - np.bincount(codes[present]).max(initial=0)
    if exceptions > _EXCEPTIONS * telling:
        return None
    found = np.full(int(keys.max(initial=0)) + 1, -1)
    found[distinct_keys] = pair_codes[first]
    return found


def _keys(rows: pd.DataFrame, targets: pd.DataFrame) -> tuple[Array, Array]:
    """A number for each distinct value of an attribute, for its rows and for its targets."""
    both = pd.concat([rows, targets[list(rows.columns)]], ignore_index=True)
    keys = both.groupby(list(rows.columns), sort=False, observed=True).ngroup()
    numbers = keys.fillna(-1).to_numpy(dtype=np.int64)
    return numbers[: len(rows)], numbers[len(rows) :]


def _prefix(name: Any) -> str | None:
    parts = re.fullmatch(r"(.+)[_=].+", str(name))
    return parts[1] if parts and parts[1] not in ("is", "has") else None


def _words(*names: Any) -> set[str]:
    """'sex_Male', 'sexMale' and 'sex=Male' all give 'sex' and 'male'."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(map(str, names)))
    return set(re.findall(r"[^\W_]+", text.casefold()))
