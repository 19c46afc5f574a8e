"""Columns and index levels that restate a protected attribute.

A counterfactual that left one of them as it was would let the model see the old value still.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute, IndexLevel
from pytest_fairgate.data.columns import Array, Column, distinct, distinct_with_missing
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.data.tables import Table

_EXCEPTIONS = 0.02  # the share of a copy's telling rows that may be slips
_BY_CHANCE = np.log(1e-6)
_SCREENED_ROWS = 2_000
_MOST_STEPS = 12
_OF_BIRTH = {"birth", "birthday", "birthdate", "born", "dob", "yob"}

_screened_codes: WeakKeyDictionary[Table, dict[str, Array]] = WeakKeyDictionary()


def with_copies(attribute: Attribute, dataset: Dataset, features: Sequence[str]) -> Attribute:
    """`attribute`, with counterfactuals that also set each feature and index level that it fixes.

    A feature that is `named_after` the attribute is left alone, for `tied_features` to refuse.
    """
    table, own = dataset.table, list(attribute.targets.columns)
    rows = table.read(own)
    keys, target_keys = value_keys(rows, attribute.targets)
    candidates = [name for name in features if name not in own and not named_after(attribute, name)]
    screened = screened_rows(table)
    likely = [
        name
        for name, codes in screened_codes(table, candidates).items()
        if _commonest(keys[screened], codes) is not None
    ]
    columns: dict[Any, Column] = {name: table.read([name])[name] for name in likely}
    if not isinstance(rows.index, pd.RangeIndex):
        for at in range(rows.index.nlevels):
            columns[IndexLevel(at)] = rows.index.get_level_values(at).to_series()
    copies = {}
    for name, column in columns.items():
        akin = bool(words_of(column.name) & words_of(attribute.name, *attribute.groups))
        codes = distinct(column)[0]
        # In a table that is sorted by age an id rises with it too, so many steps prove nothing.
        may_step = codes.max() < _MOST_STEPS or bool(words_of(name) & _OF_BIRTH)
        has_numbers = attribute.observed is not None
        surely = akin or (has_numbers and may_step and in_steps(rows[own[0]], codes))
        if name in dataset.attributes and not akin and fixed_by(codes, keys) is None:
            continue  # another protected attribute, and not just this one under another name
        if (mapped := fixed_by(keys, codes, surely=surely)) is not None:
            values = distinct_with_missing(column)[1]
            copies[name] = values.iloc[mapped[target_keys]].set_axis(attribute.targets.index)
    if not copies:
        return attribute
    added = pd.DataFrame(dict(enumerate(copies.values()))).set_axis(list(copies), axis=1)
    return replace(attribute, targets=pd.concat([attribute.targets, added], axis=1))


def screened_rows(table: Table) -> Array:
    """Positions from all over the table, since it may be sorted by the attribute."""
    return np.sort(at_random(len(table), _SCREENED_ROWS))


def screened_codes(table: Table, names: Sequence[str]) -> dict[str, Array]:
    """Each column's `screened_rows` as codes. They rule out nearly every feature, and cheaply."""
    known = _screened_codes.setdefault(table, {})
    if new := [name for name in names if name not in known]:
        at = screened_rows(table)
        sample = pd.concat(
            rows.iloc[at[(at >= span.start) & (at < span.stop)] - span.start]
            for span, rows in table.chunks(new)
        )
        known |= {name: distinct(sample[name])[0] for name in new}
    return {name: known[name] for name in names}


def named_after(attribute: Attribute, feature: str) -> bool:
    """Whether `feature` has all the words of the attribute's name, as `sex_Male` has of `sex`."""
    return words_of(attribute.name) <= words_of(feature)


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


def in_steps(numbers: Column, codes: Array) -> bool:
    """Whether the codes only rise or fall with the numbers, or change at just a few of them.

    That shows a copy even where no two rows have the same number.
    """
    ranks = distinct(numbers)[0]
    present = (ranks >= 0) & (codes >= 0)
    steps = np.sign(np.diff(codes[present][np.argsort(ranks[present])]))
    changes, rows = np.count_nonzero(steps), len(steps) + 1
    by_chance = np.log(np.bincount(codes[present])[codes[present]] / rows).sum()
    choices = 1 if abs(steps.sum()) == changes else changes * np.log(rows * len(np.unique(codes)))
    return bool(by_chance + choices < _BY_CHANCE)


def _commonest(keys: Array, codes: Array) -> Array | None:
    """Each key's commonest code; None if more than a few rows have another."""
    present = (keys >= 0) & (codes >= 0)
    width = int(codes.max(initial=0)) + 1
    pairs, counts = np.unique(
        keys[present].astype(np.int64) * width + codes[present], return_counts=True
    )
    by_count = np.argsort(-counts, kind="stable")
    pair_keys, pair_codes = np.divmod(pairs[by_count], width)
    distinct_keys, first = np.unique(pair_keys, return_index=True)
    exceptions = present.sum() - counts[by_count][first].sum()
    telling = present.sum() - np.bincount(codes[present]).max(initial=0)
    if exceptions > _EXCEPTIONS * telling:
        return None
    found = np.full(int(keys.max(initial=0)) + 1, -1)
    found[distinct_keys] = pair_codes[first]
    return found


def value_keys(rows: pd.DataFrame, targets: pd.DataFrame) -> tuple[Array, Array]:
    """A number for each distinct value of an attribute, for its rows and for its targets."""
    both = pd.concat([rows, targets[list(rows.columns)]], ignore_index=True)
    keys = both.groupby(list(rows.columns), sort=False, observed=True).ngroup()
    numbers = keys.fillna(-1).to_numpy(dtype=np.int64)
    return numbers[: len(rows)], numbers[len(rows) :]


def words_of(*names: Any) -> set[str]:
    """'sex_Male', 'sexMale' and 'sex=Male' all give 'sex' and 'male'."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(map(str, names)))
    return set(re.findall(r"[^\W_]+", text.casefold()))
